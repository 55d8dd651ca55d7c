import { overriding } from "../adapters/overriding.ts";
import { type DigestOptions, type ModelProfile, modelProfile, type PruneOptions } from "../core/index.ts";
import type { PreparedRequest } from "../core/request.ts";
import { foldPoints, NEXT_ASK } from "../host/command/fold.ts";
import type { Mode } from "../host/command/index.ts";
import type { Exchange } from "../host/exchange.ts";
import { causeOf } from "../host/fields.ts";
import { joinedTools } from "../host/options.ts";
import { type HostRequest, Pruner } from "../host/pruner.ts";
import { lastReply, messagesOf, promptFirst, uncommitted } from "./branch.ts";
import { Compaction } from "./compaction.ts";
import {
	activeTools,
	type Entry,
	type Events,
	hasBoundaries,
	identityOf,
	isCacheRefresh,
	keyOf,
	type PiContext,
	type PiHost,
	type PiMessage,
	type RegisteredModel,
} from "./host.ts";
import { notesIn, repliesBeforeFolds, sessionChoices } from "./ledger.ts";
import { notesOptions } from "./notes/index.ts";
import type { ExtensionOptions } from "./options.ts";
import { pinnedIn } from "./pins.ts";
import { warn } from "./screen.ts";
import { type LoadedSettings, loadSettings } from "./settings.ts";
import { Standing, withStanding } from "./standing.ts";
import type { Shortening } from "./unpruned.ts";

/** Subscribes a hook that gets its own conversation's session. Nothing that it throws reaches the host. */
export type Subscribe = <Name extends keyof Events>(
	name: Name,
	hook: (event: Events[Name], session: Session) => unknown,
) => (() => void) | undefined;

export type SessionOf = (ctx: PiContext) => Session;

/** One loaded extension can serve many conversations: in turn in oh-my-pi, and at once in a server on pi's SDK. */
export function sessionsOf(host: PiHost, options: ExtensionOptions<PiMessage>): SessionOf {
	const sessions = new WeakMap<object, Session>();
	return (ctx) => {
		const known = sessions.get(ctx.sessionManager);
		if (known?.id === ctx.sessionManager.getSessionId()) return Object.assign(known, { ctx });
		known?.closing.abort();
		const session = new Session(host, options, ctx);
		sessions.set(ctx.sessionManager, session);
		return session;
	};
}

/** One conversation. It joins the caller's options, the settings and the ledger into what the pruner is given. */
export class Session {
	readonly id: string;
	readonly host: PiHost;
	readonly options: ExtensionOptions<PiMessage>;
	/** Read once: options that moved between requests would break the cache. */
	readonly settings: LoadedSettings;
	readonly pruner: Pruner<PiMessage>;
	readonly closing = new AbortController();
	readonly compaction = new Compaction(this);
	readonly standing = new Standing(this);
	/** That of the newest hook or command. */
	ctx: PiContext;
	/**
	 * The newest request: its exchange, the messages that we sent, and the payload that the host made of them.
	 * While the extension is off, the exchange is only for recall.
	 */
	last: { exchange: Exchange<PiMessage>; messages: PiMessage[]; payload?: unknown; wasOff?: boolean } | undefined;
	/** How requests are shortened while nothing is pruned. */
	shortening: Shortening | undefined;

	constructor(host: PiHost, options: ExtensionOptions<PiMessage>, ctx: PiContext) {
		const { sessionManager, mode } = ctx;
		const appendEntry = (type: string, data: object): void => {
			if (this.closing.signal.aborted) return;
			// Where sessions share an extension, the host's `appendEntry` writes to the newest. The terminal has only one,
			// and draws no entry that came another way.
			if (mode === "tui") host.appendEntry(type, data);
			else sessionManager.appendCustomEntry(type, data);
		};
		this.id = sessionManager.getSessionId();
		this.host = overriding(host, { appendEntry });
		this.options = options;
		this.ctx = ctx;
		this.settings = loadSettings(host, ctx);
		this.pruner = new Pruner("pi", { ...options, notes: notesOptions(this) }, (what, error) => {
			if (!this.closing.signal.aborted) warn(this.ctx, `${what}: ${causeOf(error)}`);
		});
	}

	get branch(): Entry[] {
		return this.ctx.sessionManager.getBranch();
	}

	/** What the next request would start from. */
	get history(): PiMessage[] {
		return promptFirst(messagesOf(uncommitted(this.branch)));
	}

	/** A virtual model has no prices or window of its own, so the one that it last routed to stands for it. */
	get model(): RegisteredModel | undefined {
		const { model, modelRegistry } = this.ctx;
		const reply = model?.api === "pi-virtual" ? lastReply(this.branch) : undefined;
		return (reply && modelRegistry.find(reply.provider, reply.model)) ?? model;
	}

	get profile(): ModelProfile {
		const { model } = this.options;
		const changesFigures = typeof model === "object" && !("id" in model);
		return changesFigures ? modelProfile(this.model, model) : modelProfile(model ?? this.model);
	}

	get mode(): Mode {
		const { mode } = sessionChoices(this.branch, keyOf(this.model));
		return mode ?? this.settings.ours.preset ?? this.options.preset ?? "balanced";
	}

	/** If not, pi is left to send and to compact as it would alone. */
	get isPruning(): boolean {
		return this.mode !== "off" && !this.pruner.isShadow;
	}

	/** The replies after which the user has asked for a fold. */
	get foldedAfter(): PiMessage[] {
		return repliesBeforeFolds(this.branch);
	}

	get limits(): NonNullable<PruneOptions["limits"]> {
		const limits = { ...this.options.limits, ...this.settings.ours.limits };
		const { limit } = sessionChoices(this.branch, keyOf(this.model));
		return limit === undefined ? limits : { ...limits, tokens: Math.min(limit, limits.tokens ?? limit) };
	}

	get tools(): PruneOptions["tools"] {
		return joinedTools(this.options.tools, this.settings.ours.tools);
	}

	get sections(): PruneOptions["sections"] {
		return { ...this.options.sections, ...this.settings.ours.sections };
	}

	/** For any part of the stored messages. The caller's `protect.messages` is asked about `whole`, by default the history. */
	digestOptions(whole?: PiMessage[]): DigestOptions<PiMessage> {
		const { listeners, recallName: name } = this.pruner;
		const given = this.options.protect?.messages;
		const isGiven = (message: PiMessage, index: number) =>
			listeners.attempt("`protect.messages`", () => given?.(message, index));
		const pinned = pinnedIn(this, given ? (whole ?? this.history).filter(isGiven) : []);
		return {
			format: "pi",
			recall: name !== undefined && this.host.getActiveTools().includes(name) && name,
			tools: this.tools,
			sections: this.sections,
			protect: { ...this.options.protect, ...this.settings.ours.protect, messages: pinned },
			// Notes that were written stay, also once the setting is off.
			notes: notesIn(this.ctx.sessionManager.getEntries()),
		};
	}

	/** The standing text is only weighed here, and added afterwards. In the history it would change the notes' keys. */
	requestFor(messages: PiMessage[], foldedAfter = this.foldedAfter): HostRequest<PiMessage> {
		const { options, ctx, mode } = this;
		const { ours } = this.settings;
		// Older hosts keep the system prompt and the tools out of the messages.
		const isApart = !hasBoundaries(ctx) && !options.overhead;
		const standing = this.standing.after(messages);
		const system = [isApart && ctx.getSystemPrompt(), standing].flat().filter(Boolean).join("\n");
		const pinned = pinnedIn(this, []);
		const isPinned = (message: PiMessage, index: number) =>
			pinned(message) || (options.protect?.messages?.(message, index) ?? false);
		const folds = foldsIn(messages, foldedAfter);
		const foldBefore = (message: PiMessage, index: number) =>
			folds.has(index) || (options.foldBefore?.(message, index) ?? false);
		const refreshes = this.branch.filter(isCacheRefresh).map(({ timestamp }) => Date.parse(timestamp));
		return {
			system: system || undefined,
			tools: isApart ? activeTools(this.host) : undefined,
			messages,
			context: { model: this.model?.id, conversationId: this.id },
			observed: { toolNames: this.host.getActiveTools(), cacheSeconds: cacheSecondsOf(this.model) },
			overrides: {
				// A name that the table lacks has to reach the core, which warns of it.
				model: typeof options.model === "string" ? options.model : this.profile,
				preset: mode === "off" ? undefined : mode,
				protect: { ...options.protect, ...ours.protect, messages: isPinned },
				tools: this.tools,
				// The standing text has them, so no chapter need repeat them.
				sections: standing ? {} : this.sections,
				foldBefore,
				limits: this.limits,
				notes: notesIn(ctx.sessionManager.getEntries()),
				transient: ours.transient ?? options.transient,
				warmedAt: [...(options.warmedAt ?? []), ...refreshes],
			},
			signal: ctx.signal,
		};
	}

	/** What would be sent for some of the stored messages. Those hold no transient. */
	preview(history = this.history, foldedAfter = this.foldedAfter): PreparedRequest<PiMessage> {
		const ask = { role: "user", content: NEXT_ASK, timestamp: Date.now() };
		const isFoldWaiting = foldsIn(history, foldedAfter).has(history.length);
		const request = this.requestFor(isFoldWaiting ? [...history, ask] : history, foldedAfter);
		const transient = request.overrides?.transient && 0;
		const prepared = this.pruner.preview({ ...request, overrides: { ...request.overrides, transient } });
		const messages = prepared.messages.filter((message) => message !== ask);
		return { ...prepared, messages: withStanding(messages, this.standing.after(history)) };
	}

	/** A model's prices, with the cache that pi asks of it. A name stands for a model that pi no longer has. */
	pricesOf(model: RegisteredModel | string): ModelProfile {
		const observed = { cacheSeconds: typeof model === "string" ? undefined : cacheSecondsOf(model) };
		const overrides = { model: modelProfile(model) };
		return this.pruner.preview({ messages: [], context: { model: undefined }, observed, overrides }).profile;
	}
}

function foldsIn(history: PiMessage[], replies: PiMessage[]): Set<number> {
	if (replies.length === 0) return new Set();
	const identities = new Set(replies.map(identityOf));
	const isLast = (message: PiMessage) => message.role === "assistant" && identities.has(identityOf(message));
	return foldPoints(history, isLast, ({ role }) => role === "toolResult");
}

const cacheSecondsOf = (model: RegisteredModel | undefined): number | undefined =>
	process.env.PI_CACHE_RETENTION === "long" ? model?.promptCache?.long : undefined;
