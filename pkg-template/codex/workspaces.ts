import { fieldsOf } from "../host/fields.ts";
import { AppServer } from "./app-server.ts";
import { flagsFor } from "./arguments.ts";
import type { Workspace } from "./upstream.ts";

/** Codex gives its own look-up 15 seconds. */
const PATIENCE_SECONDS = 20;

/** Has Codex look up each ChatGPT account's server, once. It does not apply that to a proxy's address itself. */
export class Workspaces {
	readonly #flags: string[];
	readonly #known = new Map<string, Promise<Workspace | undefined>>();
	/** It stays until a look-up succeeds, since Codex tries a failed request many times. */
	#server: AppServer | undefined;

	constructor(accountsUrl: string | undefined) {
		this.#flags = flagsFor(accountsUrl ? { chatgpt_base_url: accountsUrl } : {});
	}

	of(account: string): Promise<Workspace | undefined> {
		const workspace = this.#known.get(account) ?? this.#lookUp(account);
		this.#known.set(account, workspace);
		workspace.catch(() => this.#known.delete(account));
		return workspace;
	}

	async close(): Promise<void> {
		const server = this.#server;
		this.#server = undefined;
		await server?.close();
	}

	async #lookUp(account: string): Promise<Workspace | undefined> {
		this.#server ??= new AppServer(this.#flags, PATIENCE_SECONDS);
		const [, { workspaceRouting }] = await Promise.all([this.#server.initialized, this.#server.ask("account/read")]);
		await this.close();
		if (!workspaceRouting) return undefined;
		if (fieldsOf(workspaceRouting).chatgptAccountId === account) return workspaceRouting as Workspace;
		throw new Error("the ChatGPT account has changed; start Codex again");
	}
}
