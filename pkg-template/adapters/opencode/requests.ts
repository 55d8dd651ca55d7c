import type { MarkerOptions } from "../../core/request.ts";
import type { Exchange } from "../../host/exchange.ts";
import type { Pruner } from "../../host/pruner.ts";
import { Catalogue } from "./catalogue.ts";
import { historyOf, newestUserInfo } from "./history.ts";
import { type Client, type Config, dataOf, type Message, modelNamed, type Session, type UserInfo } from "./host.ts";
import { type Figures, optionsFor, takesOurMarkers } from "./model.ts";
import type { PruningContext } from "./options.ts";
import type { Writers } from "./writers.ts";

export interface Request {
	exchange: Exchange<Message, PruningContext>;
	session: Session;
	user: UserInfo;
	/** opencode builds these after the messages, so they can only tell of the next request. */
	system?: string[];
	cachesAutomatically?: boolean;
}

interface Parts {
	client: Client;
	pruner: Pruner<Message, PruningContext, string>;
	writers: Writers;
	figures: Figures;
}

/** Prunes opencode's requests, and keeps the newest of each session for as long as that session is busy. */
export class Requests {
	config: Config = {};
	/** The sessions whose next messages are for opencode's summariser, and not for the agent. */
	readonly compacting = new Set<string>();
	readonly #parts: Parts;
	readonly #catalogue: Catalogue;
	readonly #newest = new Map<string, Request>();

	constructor(parts: Parts) {
		this.#parts = parts;
		this.#catalogue = new Catalogue(parts.client);
	}

	newestOf(sessionId: string | undefined): Request | undefined {
		return this.#newest.get(sessionId ?? "");
	}

	forget(sessionId: string): void {
		this.#newest.delete(sessionId);
		this.compacting.delete(sessionId);
	}

	async begin(sessionId: string, messages: Message[]): Promise<Exchange<Message, PruningContext>> {
		const { client, pruner, figures } = this.#parts;
		const [previous, isCompacting] = [this.newestOf(sessionId), this.compacting.has(sessionId)];
		this.forget(sessionId);
		const user = isCompacting ? await this.#askToCompact(sessionId) : newestUserInfo(messages);
		if (!user) throw new Error("the request has no message from the user");
		const session = await dataOf(client.session.get({ path: { id: sessionId } }));
		const model = await this.#catalogue.model(user.model);
		const { recallName } = pruner;
		const offersRecall = recallName !== undefined && (await this.#catalogue.offers(recallName, user, session));

		const exchange = await pruner.begin({
			messages: historyOf(messages),
			context: {
				model: model.api.id,
				provider: user.model.providerID,
				conversationId: sessionId,
				parentId: session.parentID,
				agent: isCompacting ? "compaction" : user.agent,
			},
			observed: {
				toolNames: offersRecall ? [recallName] : [],
				markers: previous?.user.id === user.id && takesOurMarkers(model) ? markersAfter(previous) : undefined,
			},
			defaults: optionsFor(model, this.config, figures),
		});
		this.#newest.set(sessionId, { exchange, session, user });
		return exchange;
	}

	/** Asks for a note once the provider's options are known, which can rule it out. */
	writeNote({ exchange, session, user }: Request, providerOptions: unknown): void {
		const { pruner, writers } = this.#parts;
		const model = pruner.noteModel === undefined ? undefined : modelNamed(pruner.noteModel);
		exchange.writeNote(async () => ({
			settings: { modelId: (await this.#catalogue.model(model ?? user.model)).api.id, providerOptions },
			write: ({ messages }, _, signal) => writers.write({ session, user, model, messages }, signal),
		}));
	}

	/** The summariser is not shown the message that asked for it, which names the model. */
	async #askToCompact(id: string): Promise<UserInfo | undefined> {
		const newest = await dataOf(this.#parts.client.session.messages({ path: { id }, query: { limit: 10 } }));
		const [user, ownModel] = [newestUserInfo(newest), this.config.agent?.compaction?.model];
		return user && ownModel ? { ...user, model: modelNamed(ownModel) } : user;
	}
}

/** opencode marks the last two messages and the first two parts of the system prompt. That usually leaves us one. */
function markersAfter({ system, cachesAutomatically }: Request): MarkerOptions | undefined {
	// The request's own marker may live an hour, and none that is shorter-lived may come before it.
	if (!system || cachesAutomatically) return undefined;
	return { provider: "anthropic", isEndMarked: true, addedLater: 2 + Math.min(2, system.length) };
}
