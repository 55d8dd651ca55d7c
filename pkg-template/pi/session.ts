import { overriding } from "../adapters/overriding.ts";
import { withLongCache } from "../core/cost.ts";
import { type ModelProfile, modelProfile, type PruneOptions, type PruneReport } from "../core/index.ts";
import { type PreparedRequest, prepare, type Request } from "../core/request.ts";
import { lastReply, messagesOf, promptFirst, uncommitted } from "./branch.ts";
import { Compaction } from "./compaction.ts";
import {
	activeTools,
	type Context,
	type Events,
	type Host,
	type HostModel,
	hasBoundaries,
	identityOf,
	isCacheRefresh,
	keyOf,
	type Message,
} from "./host.ts";
import { notesIn, pinsOn, sessionChoices } from "./ledger.ts";
import { Notes } from "./notes/index.ts";
import { Notices } from "./notices.ts";
import { PinnedMessages } from "./pins.ts";
import { type LoadedSettings, loadSettings, type Mode, type NotesSetting } from "./settings.ts";
import { Standing, withStanding } from "./standing.ts";
import { Unpruned } from "./unpruned.ts";
import { type View, viewOf } from "./view.ts";

export interface SessionOptions extends Omit<PruneOptions<Message>, "notes"> {
	notes?: boolean | NotesSetting | undefined;
	onReport?: ((report: PruneReport) => void) | undefined;
}

/** A virtual model has no prices or window of its own, so the one that it last routed to stands for it. */
export function modelInUse({ model, modelRegistry, sessionManager }: Context): HostModel | undefined {
	const reply = model?.api === "pi-virtual" ? lastReply(sessionManager.getBranch()) : undefined;
	return (reply && modelRegistry.find(reply.provider, reply.model)) ?? model;
}

export const modelKey = (ctx: Context): string => keyOf(modelInUse(ctx));

export const recallNameIn = ({ recall = true }: SessionOptions): string | false =>
	recall === true ? "recall_history" : recall;

export type SessionOf = (ctx: Context) => Session;

/** Subscribes a hook that gets its own conversation's session. Nothing that it throws reaches the host. */
export type Subscribe = <Name extends keyof Events>(
	name: Name,
	hook: (event: Events[Name], ctx: Context, session: Session) => unknown,
) => (() => void) | undefined;

/** One loaded extension can serve many conversations: in turn in oh-my-pi, and at once in a server on pi's SDK. */
export function sessionsOf(host: Host, options: SessionOptions): SessionOf {
	const sessions = new WeakMap<object, Session>();
	return (ctx) => {
		const known = sessions.get(ctx.sessionManager);
		if (known?.id === ctx.sessionManager.getSessionId()) return known;
		known?.notes.close();
		const session = new Session(host, options, ctx);
		sessions.set(ctx.sessionManager, session);
		return session;
	};
}

/** All that is kept of one conversation, and the one set of options that every hook prunes it with. */
export class Session {
	readonly id: string;
	readonly host: Host;
	readonly options: SessionOptions;
	readonly notices = new Notices();
	/** The history of the last request, as pruning read it. */
	lastRead: Message[] | undefined;
	/** The last request that was pruned. */
	lastSent: View | undefined;
	/** The provider's count of that request over ours. */
	scale: number | undefined;
	readonly notes = new Notes(this);
	readonly compaction = new Compaction(this);
	readonly unpruned = new Unpruned(this);
	readonly #pinned = new PinnedMessages();
	readonly #standing = new Standing();
	#settings: LoadedSettings | undefined;

	constructor(host: Host, options: SessionOptions, { sessionManager, mode }: Context) {
		this.id = sessionManager.getSessionId();
		// Where sessions share an extension, the host's `appendEntry` writes to the newest. The terminal has only one,
		// and draws no entry that came another way.
		const appendEntry = (type: string, data: object) => void sessionManager.appendCustomEntry(type, data);
		this.host = mode === "tui" ? host : overriding(host, { appendEntry });
		this.options = options;
	}

	/** Read once: options that moved between requests would break the cache. */
	settings(ctx: Context): LoadedSettings {
		if (this.#settings) return this.#settings;
		const defaults = { ours: {}, hostCompaction: {}, problems: [] };
		this.#settings = this.notices.guard(ctx, "reading the settings", () => loadSettings(this.host, ctx)) ?? defaults;
		const { problems } = this.#settings;
		if (problems.length > 0) {
			this.notices.warn(ctx, "settings", `using the default in place of a bad setting: ${problems.join("; ")}`);
		}
		return this.#settings;
	}

	mode(ctx: Context): Mode {
		const { mode } = sessionChoices(ctx.sessionManager.getBranch(), modelKey(ctx));
		return mode ?? this.settings(ctx).ours.preset ?? this.options.preset ?? "balanced";
	}

	profile(ctx: Context): ModelProfile {
		const given = this.options.model;
		return given === undefined ? this.profileOf(modelInUse(ctx)) : modelProfile(given);
	}

	/** A name stands for a model that pi no longer has. */
	profileOf(model: HostModel | string | undefined): ModelProfile {
		if (typeof model === "string") return modelProfile(model);
		const profile = modelProfile(model);
		const ttlSeconds = process.env.PI_CACHE_RETENTION === "long" ? model?.promptCache?.long : undefined;
		if (ttlSeconds === undefined) return profile;
		if (model?.api === "anthropic-messages") return withLongCache(profile, ttlSeconds);
		return modelProfile(profile, { cache: { ttlSeconds } });
	}

	pruneOptions(ctx: Context): PruneOptions<Message> {
		const { onReport, notes, ...given } = this.options;
		const { ours } = this.settings(ctx);
		const branch = ctx.sessionManager.getBranch();
		const mode = this.mode(ctx);
		const limits = { ...given.limits, ...ours.limits };
		const { limit } = sessionChoices(branch, modelKey(ctx));
		if (limit !== undefined) limits.tokens = Math.min(limit, limits.tokens ?? limit);
		const refreshes = branch.filter(isCacheRefresh);
		const tools = { ...given.tools, ...ours.tools };
		const pinned = this.#pinned.identities(pinsOn(branch), ctx, tools);
		const protect = { ...given.protect, ...ours.protect };
		if (pinned.size > 0) {
			protect.messages = (message, index) =>
				pinned.has(identityOf(message)) || Boolean(given.protect?.messages?.(message, index));
		}
		return {
			...given,
			format: "pi",
			model: this.profile(ctx),
			preset: mode === "off" ? undefined : mode,
			recall: this.#offeredRecall(),
			protect,
			tools,
			limits,
			// Notes that were written stay, also once the setting is off.
			notes: notesIn(ctx.sessionManager.getEntries()),
			transient: ours.transient ?? given.transient,
			warmedAt: [...(given.warmedAt ?? []), ...refreshes.map(({ timestamp }) => Date.parse(timestamp))],
		};
	}

	/** `protect` for some of the stored messages. A caller's function knows a message by its index in the whole history. */
	protectInPart(ctx: Context): NonNullable<PruneOptions<Message>["protect"]> {
		const { protect } = this.pruneOptions(ctx);
		const history = promptFirst(messagesOf(uncommitted(ctx.sessionManager.getBranch())));
		const pinned = new Set(history.filter((message, index) => protect?.messages?.(message, index)));
		return { ...protect, messages: (message) => pinned.has(message) };
	}

	/** What the next request would start from while the extension is off. */
	unprunedView(ctx: Context): Message[] {
		return this.unpruned.messages(promptFirst(messagesOf(uncommitted(ctx.sessionManager.getBranch()))), ctx);
	}

	/** Prunes some of the session's own messages, by default those that the next request would start from. */
	view(ctx: Context, items = uncommitted(ctx.sessionManager.getBranch())): View {
		const history = promptFirst(messagesOf(items));
		const options = this.pruneOptions(ctx);
		// The session's own entries hold no transient message.
		if (options.transient) options.transient = 0;
		return viewOf(history, this.prepare(ctx, history, options, false));
	}

	/** The size of what the host sends beside the messages. */
	overheadTokens(ctx: Context): number {
		return this.view(ctx, []).overheadTokens;
	}

	prepare(
		ctx: Context,
		history: Message[],
		options: PruneOptions<Message>,
		listsMissingNotes: boolean,
	): PreparedRequest<Message> {
		// The standing text is only weighed here, and added afterwards. In the history it would change the notes' keys.
		const standing = this.#standingText(history, ctx, options);
		const { system, tools } = this.#besideMessages(ctx);
		const request = { system: [system, standing].filter(Boolean).join("\n") || undefined, tools, messages: history };
		const { messages, noteRequest, ...rest } = prepare(request, options, { listsMissingNotes });
		return {
			...rest,
			messages: withStanding(messages, standing),
			noteRequest: noteRequest && { ...noteRequest, messages: withStanding(noteRequest.messages, standing) },
		};
	}

	#standingText(history: Message[], ctx: Context, options: PruneOptions<Message>): string {
		const branch = ctx.sessionManager.getBranch();
		const limit = Math.min(this.profile(ctx).contextWindow, options.limits?.tokens ?? Infinity);
		const pinned = this.#pinned.identities(pinsOn(branch), ctx, options.tools);
		const isPinned = (message: Message) => pinned.size > 0 && pinned.has(identityOf(message));
		const write = () => this.#standing.text(history, branch, options, limit, isPinned);
		return this.notices.guard(ctx, "keeping the rules beside the summary", write) ?? "";
	}

	/** `pi --tools` can leave our tool out, and then no stub may point to it. */
	#offeredRecall(): string | false {
		const name = recallNameIn(this.options);
		return name !== false && this.host.getActiveTools().includes(name) && name;
	}

	/** Older hosts keep the system prompt and the tools out of the messages. */
	#besideMessages(ctx: Context): Omit<Request<Message>, "messages"> {
		if (hasBoundaries(ctx) || this.options.overhead) return {};
		return { system: [ctx.getSystemPrompt()].flat().join("\n"), tools: activeTools(this.host) };
	}
}
