// Answers the host when it wants to compact: with a digest, by letting its model summarise, or with "no need".
import { tokenScale } from "../core/cost.ts";
import { CompactionGovernor } from "../core/index.ts";
import { lastReply, messagesOf, stored, wasPruned } from "./branch.ts";
import { type Digested, digestBefore, findCut, isReadBefore } from "./digested.ts";
import { type BeforeCompact, type Context, isOhMyPi, type Message, usageOf } from "./host.ts";
import { type CompactionKind, record } from "./ledger.ts";
import { show } from "./notices.ts";
import { acceptedTokens, inferReason } from "./overflow.ts";
import { modelKey, type Session, type Subscribe } from "./session.ts";
import { storedRoom, thresholdOf, tokensOf } from "./sizes.ts";
import { prunePreparation, restorePreparation } from "./summariser.ts";
import type { View } from "./view.ts";

/** A learned limit stays this far under the size that caused trouble, which leaves room for a reply. */
const HEADROOM = 0.8;
/** No learned limit leaves less than this beside the system prompt and the tools. */
const MIN_WORKING_TOKENS = 4_000;

type Answer = { cancel: true } | { compaction: Digested & { tokensBefore: number } } | undefined;

/** A summary that the host's model has been asked for. Sizes are in the provider's tokens. */
interface Attempt {
	tokens: number;
	threshold: number;
	signal: AbortSignal;
}

export function registerCompaction(on: Subscribe): void {
	on("before_agent_start", (_event, _ctx, { compaction }) => compaction.beginTask());
	on("message_end", ({ message }, _ctx, session) => {
		if (message.role === "assistant") session.compaction.reply = message;
		const [usage, sent] = [usageOf(message), session.lastSent?.tokens];
		if (usage && sent) session.scale = tokenScale(usage, sent);
	});
	on("session_tree", (_event, _ctx, { compaction }) => {
		compaction.reply = undefined;
	});
	on("auto_compaction_start", ({ reason }, _ctx, { compaction }) => {
		compaction.announced = reason;
	});
	on("auto_compaction_end", (_event, _ctx, { compaction }) => {
		compaction.announced = undefined;
	});
	on("session_before_compact", (event, ctx, { compaction }) => compaction.answer(event, ctx));
	on("session_compact", (_event, ctx, { compaction }) => compaction.succeeded(ctx));
	on("session_compact_failed", ({ reason, aborted }, _ctx, { compaction }) =>
		compaction.failed(reason === "overflow" && !aborted),
	);
}

export class Compaction {
	readonly #session: Session;
	readonly #governor = new CompactionGovernor();
	#attempt: Attempt | undefined;
	/** The governor sets no floor after a summary that frees nothing, and the host would ask again on every round. */
	#summaryFellShort = false;
	/** oh-my-pi takes a refused reply off the branch before it compacts. */
	reply: Message | undefined;
	/** oh-my-pi announces why it compacts in an event of its own. */
	announced: string | undefined;

	constructor(session: Session) {
		this.#session = session;
	}

	get #scale(): number {
		return this.#session.scale ?? 1;
	}

	beginTask(): void {
		this.#governor.reset();
		this.#attempt = undefined;
		this.#summaryFellShort = false;
	}

	/** With `resumes`, a run that the failure of our attempt would end goes on. */
	failed(resumes = false): void {
		const attempt = this.#attempt;
		this.#attempt = undefined;
		if (attempt && !attempt.signal.aborted) this.#governor.recordFailure();
		if (attempt && resumes) this.#resume();
	}

	answer(event: BeforeCompact, ctx: Context): Answer {
		const session = this.#session;
		// Older hosts report no failure, so an attempt that is still open has failed.
		this.failed();
		const { preparation, signal } = event;
		const window = session.profile(ctx).contextWindow;
		const room = storedRoom(session, ctx, preparation.settings);
		const reply = this.reply ?? lastReply(ctx.sessionManager.getBranch());
		const reason = this.#reasonFor(event, ctx, reply);
		const forced = reason === "manual" || reason === "overflow" || reason === "incomplete";
		const digested = (kind: CompactionKind): Answer => {
			// Only a compaction makes the host retry an overflow, so a forced one is never cancelled.
			const cut = findCut(ctx, room) ?? (forced ? preparation.firstKeptEntryId : undefined);
			if (!cut || !isReadBefore(cut, ctx)) return { cancel: true };
			return { compaction: { ...digestBefore(session, ctx, cut, room, kind), tokensBefore: preparation.tokensBefore } };
		};

		if (session.mode(ctx) === "off") {
			// The host is on its own, unless our pruning let its history grow past what its summariser can read.
			const branch = ctx.sessionManager.getBranch();
			if (tokensOf(messagesOf(stored(branch))) > window) return digested("cut");
			restorePreparation(session, preparation, ctx);
			if (wasPruned(branch)) prunePreparation(session, preparation, ctx);
			return undefined;
		}
		const view = session.view(ctx);
		const tokens = Math.round(view.tokens * this.#scale);
		// The host judged its stored history, but what we send fits.
		if (!forced && tokens <= room) return digested("commit");
		if (reason === "overflow") this.#lowerLimit(ctx, view, acceptedTokens(reply, tokens, window), reason);
		if (reason !== "manual" && session.settings(ctx).ours.compaction !== "model") {
			if (!forced) this.#lowerLimit(ctx, view, room, "threshold");
			return digested("commit");
		}
		const { compact } = this.#governor.check({ tokens, threshold: room, forced });
		if (!compact || (this.#summaryFellShort && !forced)) return digested("cut");
		restorePreparation(session, preparation, ctx);
		prunePreparation(session, preparation, ctx);
		this.#attempt = { tokens, threshold: room, signal };
		return undefined;
	}

	#reasonFor(event: BeforeCompact, ctx: Context, reply: Message | undefined): string {
		if (event.reason !== undefined) return event.reason;
		if (isOhMyPi(this.#session.host)) return this.announced ?? "manual";
		return inferReason(event, reply, thresholdOf(this.#session, ctx, event.preparation.settings));
	}

	/** Makes `prune` stay well under `tokens` from now on: a commit alone would leave the next request as it was. */
	#lowerLimit(ctx: Context, view: View, tokens: number, reason: "overflow" | "threshold"): void {
		const { limits } = this.#session.pruneOptions(ctx);
		const fixed = view.overheadTokens + tokensOf(view.history.filter(({ role }) => role === "system"));
		const limit = Math.round(Math.max(tokens * HEADROOM, (fixed + MIN_WORKING_TOKENS) * this.#scale));
		if (limit >= Math.min(view.tokens * this.#scale, limits?.tokens ?? Infinity)) return;
		record(this.#session.host, "secateur_limit", { model: modelKey(ctx), tokens: limit, reason });
		show(ctx, `secateur: requests now stay under ${limit} tokens. Choosing a preset with /secateur lifts that limit.`);
	}

	succeeded(ctx: Context): void {
		const attempt = this.#attempt;
		this.#attempt = undefined;
		if (!attempt) return;
		const after = Math.round(this.#session.view(ctx).tokens * this.#scale);
		this.#governor.recordSuccess({ tokensBefore: attempt.tokens, freed: Math.max(0, attempt.tokens - after) });
		this.#summaryFellShort = after > attempt.threshold;
	}

	/** pi ends the run when the summary after an overflow fails, though the lowered limit has made room. */
	#resume(): void {
		const content = "The last request was too long, so older steps were set aside. Continue the task.";
		this.#session.host.sendMessage({ customType: "secateur_resume", content, display: true }, { deliverAs: "steer" });
	}
}
