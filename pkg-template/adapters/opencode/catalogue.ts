import { type Client, dataOf, type HostModel, type ModelName, type Rule, type Session, type UserInfo } from "./host.ts";

/** opencode's models and agents. Each list is asked for again only when it lacks a name. */
export class Catalogue {
	readonly #client: Client;
	readonly #models = new Map<string, HostModel>();
	readonly #rules = new Map<string, Rule[]>();

	constructor(client: Client) {
		this.#client = client;
	}

	async model({ providerID, modelID }: ModelName): Promise<HostModel> {
		const name = `${providerID}/${modelID}`;
		if (!this.#models.has(name)) {
			const { providers } = await dataOf(this.#client.config.providers());
			const model = providers.find(({ id }) => id === providerID)?.models[modelID];
			if (!model) throw new Error(`opencode does not list the model ${name}`);
			this.#models.set(name, model);
		}
		return this.#models.get(name) as HostModel;
	}

	/** Whether opencode will offer the tool in reply to this message. Of the rules that name a tool, the last decides. */
	async offers(tool: string, user: UserInfo, session: Session): Promise<boolean> {
		if (!this.#rules.has(user.agent)) {
			for (const { name, permission } of await dataOf(this.#client.app.agents())) this.#rules.set(name, permission);
		}
		const rules = [...(this.#rules.get(user.agent) ?? []), ...(session.permission ?? [])];
		const rule = rules.findLast(({ permission }) => matches(permission, tool));
		return user.tools?.[tool] !== false && !(rule?.pattern === "*" && rule.action === "deny");
	}
}

function matches(wildcard: string, name: string): boolean {
	const escaped = wildcard.replace(/[.+^${}()|[\]\\]/g, "\\$&");
	return new RegExp(`^${escaped.replaceAll("*", ".*").replaceAll("?", ".")}$`).test(name);
}
