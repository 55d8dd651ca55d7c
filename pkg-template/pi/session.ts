import { withLongCache } from "../core/cost.ts";
import {
	type ModelProfile,
	modelProfile,
	type PruneOptions,
	type PruneReport,
	type PruneResult,
} from "../core/index.ts";
import { prepare, type Request } from "../core/request.ts";
import { lastReply, messagesOf, promptFirst, uncommitted } from "./branch.ts";
import { type Context, type Host, type HostModel, hasBoundaries, type Message } from "./host.ts";
import { sessionChoices } from "./ledger.ts";
import { Notices } from "./notices.ts";
import { type LoadedSettings, loadSettings, type Mode } from "./settings.ts";

export interface SessionOptions extends PruneOptions<Message> {
	onReport?: ((report: PruneReport) => void) | undefined;
}

/** A history and what is sent for it. */
export interface View extends PruneResult<Message> {
	history: Message[];
	/** Our count of the whole request, system prompt and tools included. */
	tokens: number;
	/** The share of that which stands outside the messages. */
	overheadTokens: number;
	/** The largest page of a recall that the next request can hold whole. */
	recallTokens: number;
}

/** A virtual model has no prices or window of its own, so the one that it last routed to stands for it. */
export function modelInUse({ model, modelRegistry, sessionManager }: Context): HostModel | undefined {
	const reply = model?.api === "pi-virtual" ? lastReply(sessionManager.getBranch()) : undefined;
	return (reply && modelRegistry.find(reply.provider, reply.model)) ?? model;
}

export function modelKey(ctx: Context): string {
	const model = modelInUse(ctx);
	return `${model?.provider}/${model?.id}`;
}

/** Joins the caller's options, the settings and the ledger into the one set of options that every hook prunes with. */
export class Session {
	readonly host: Host;
	readonly options: SessionOptions;
	readonly notices = new Notices();
	/** The last request that was pruned. */
	lastSent: View | undefined;
	#settings: LoadedSettings | undefined;

	constructor(host: Host, options: SessionOptions) {
		this.host = host;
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
		if (given !== undefined) return modelProfile(given);
		const model = modelInUse(ctx);
		const profile = modelProfile(model);
		const ttlSeconds = process.env.PI_CACHE_RETENTION === "long" ? model?.promptCache?.long : undefined;
		if (ttlSeconds === undefined) return profile;
		if (model?.api === "anthropic-messages") return withLongCache(profile, ttlSeconds);
		return modelProfile(profile, { cache: { ttlSeconds } });
	}

	pruneOptions(ctx: Context): PruneOptions<Message> {
		const { onReport: _, ...given } = this.options;
		const { ours } = this.settings(ctx);
		const branch = ctx.sessionManager.getBranch();
		const mode = this.mode(ctx);
		const limits = { ...given.limits, ...ours.limits };
		const { limit } = sessionChoices(branch, modelKey(ctx));
		if (limit !== undefined) limits.tokens = Math.min(limit, limits.tokens ?? limit);
		const refreshes = branch.filter(({ type, kind }) => type === "usage" && kind === "cache_warm");
		return {
			...given,
			format: "pi",
			model: this.profile(ctx),
			preset: mode === "off" ? undefined : mode,
			recall: this.#offeredRecall(),
			protect: { ...given.protect, ...ours.protect },
			tools: { ...given.tools, ...ours.tools },
			limits,
			transient: ours.transient ?? given.transient,
			warmedAt: [...(given.warmedAt ?? []), ...refreshes.map(({ timestamp }) => Date.parse(timestamp))],
		};
	}

	/** Prunes the hook's messages, or else what the next request would start from. */
	view(ctx: Context, fromHook?: Message[]): View {
		const history = fromHook ?? promptFirst(messagesOf(uncommitted(ctx.sessionManager.getBranch())));
		const options = this.pruneOptions(ctx);
		// The session's own entries hold no transient message.
		if (!fromHook && options.transient) options.transient = 0;
		const request = { ...this.#besideMessages(ctx), messages: history };
		const { messages, report, overheadTokens, recallTokens } = prepare(request, options);
		return { history, messages, report, tokens: report.tokensAfter + overheadTokens, overheadTokens, recallTokens };
	}

	get recallName(): string | false {
		const { recall = true } = this.options;
		return recall === true ? "recall_history" : recall;
	}

	/** `pi --tools` can leave our tool out, and then no stub may point to it. */
	#offeredRecall(): string | false {
		const name = this.recallName;
		return name !== false && this.host.getActiveTools().includes(name) && name;
	}

	/** Older hosts keep the system prompt and the tools out of the messages. */
	#besideMessages(ctx: Context): Omit<Request<Message>, "messages"> {
		if (hasBoundaries(ctx) || this.options.overhead) return {};
		const active = new Set(this.host.getActiveTools());
		const tools = this.host.getAllTools().filter(({ name }) => active.has(name));
		return {
			system: [ctx.getSystemPrompt()].flat().join("\n"),
			tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
		};
	}
}
