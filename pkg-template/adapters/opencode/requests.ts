import type { MarkerOptions } from "../../core/request.ts";
import type { Exchange } from "../../host/exchange.ts";
import { Catalogue } from "./catalogue.ts";
import { choicesIn } from "./command/choices.ts";
import { historyOf, newestUserInfo } from "./history.ts";
import { type Client, type Config, dataOf, type Message, modelNamed, type Session, type UserInfo } from "./host.ts";
import { optionsFor, takesOurMarkers, windowOf } from "./model.ts";
import { announce } from "./notices.ts";
import type { PruningContext, PruningOptions } from "./options.ts";
import { Orders } from "./orders.ts";
import type { SessionRequest, Steering } from "./steering.ts";
import { askForNote, type Order } from "./writer.ts";

interface Request {
	exchange: Exchange<Message, PruningContext>;
	session: Session;
	user: UserInfo;
	/** opencode builds these after the messages, so they can only tell of the next request. */
	system?: string[];
	cachesAutomatically?: boolean;
}

/** Prunes opencode's requests, and keeps the newest of each session for as long as that session is busy. */
export class Requests {
	config: Config = {};
	/** The sessions whose next messages are for opencode's summariser, and not for the agent. */
	readonly compacting = new Set<string>();
	readonly orders = new Orders<Order>();
	readonly #catalogue: Catalogue;
	readonly #newest = new Map<string, Request>();

	constructor(
		private readonly client: Client,
		readonly steering: Steering<Message>,
		private readonly options: PruningOptions,
	) {
		this.#catalogue = new Catalogue(client);
	}

	newestOf(sessionId: string | undefined): Request | undefined {
		return this.#newest.get(sessionId ?? "");
	}

	forget(sessionId: string): void {
		this.#newest.delete(sessionId);
		this.compacting.delete(sessionId);
	}

	/** Gives the messages to send. */
	async begin(sessionId: string, messages: Message[]): Promise<Message[]> {
		const { client, steering } = this;
		const [previous, isCompacting] = [this.newestOf(sessionId), this.compacting.has(sessionId)];
		this.forget(sessionId);
		const user = isCompacting ? await this.#askToCompact(sessionId) : newestUserInfo(messages);
		if (!user) throw new Error("the request has no message from the user");
		const session = await dataOf(client.session.get({ path: { id: sessionId } }));
		const request = await this.requestFor(session, user, messages);
		if (isCompacting) request.context.agent = "compaction";
		const canMark = previous?.user.id === user.id && takesOurMarkers(await this.#catalogue.model(user.model));
		if (canMark) request.observed.markers = markersAfter(previous);

		const { exchange, isOff } = await steering.begin(request);
		this.#newest.set(sessionId, { exchange, session, user });
		if (!isOff) announce(client, exchange.report, steering.pruner.isShadow);
		return exchange.pruned?.messages ?? messages;
	}

	/** The request in reply to the `user`'s message. */
	async requestFor(session: Session, user: UserInfo, messages: Message[]): Promise<SessionRequest<Message>> {
		const model = await this.#catalogue.model(user.model);
		const { recallName } = this.steering.pruner;
		const offersRecall = recallName !== undefined && (await this.#catalogue.offers(recallName, user, session));
		return {
			messages: historyOf(messages),
			context: {
				model: model.api.id,
				provider: user.model.providerID,
				conversationId: session.id,
				parentId: session.parentID,
				agent: user.agent,
			},
			observed: { toolNames: offersRecall ? [recallName] : [] },
			overrides: optionsFor(model, this.config, this.options),
			choices: choicesIn(session.metadata),
			window: windowOf(model),
		};
	}

	/** Asks for a note once the provider's options are known, which can rule it out. */
	writeNote({ exchange, session, user }: Request, providerOptions: unknown): void {
		const model = modelNamed(this.steering.pruner.noteModel);
		exchange.writeNote(async () => ({
			settings: { modelId: (await this.#catalogue.model(model ?? user.model)).api.id, providerOptions },
			write: ({ messages }, _, signal) =>
				askForNote(this.client, this.orders, { session, user, model, messages, requests: 0 }, signal),
		}));
	}

	/** The summariser is not shown the message that asked for it, which names the model. */
	async #askToCompact(id: string): Promise<UserInfo | undefined> {
		const newest = await dataOf(this.client.session.messages({ path: { id }, query: { limit: 10 } }));
		const user = newestUserInfo(newest);
		return user && { ...user, model: modelNamed(this.config.agent?.compaction?.model) ?? user.model };
	}
}

/** opencode marks the last two messages and the first two parts of the system prompt. That usually leaves us one. */
function markersAfter({ system, cachesAutomatically }: Request): MarkerOptions | undefined {
	// The request's own marker may live an hour, and none that is shorter-lived may come before it.
	if (!system || cachesAutomatically) return undefined;
	return { provider: "anthropic", isEndMarked: true, addedLater: 2 + Math.min(2, system.length) };
}
