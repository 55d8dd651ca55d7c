// Tells the core what pi holds and why it asks, and carries out the answer. `src/compaction/` decides.
import {
	decideCompaction,
	type HostState,
	isCommitDue,
	type Occasion,
	type SummaryAttempt,
} from "../core/compaction.ts";
import { lastReply, messagesOf, sinceForeignSummary, stored, tokensOf, wasPruned } from "./branch.ts";
import { fold } from "./command/fold.ts";
import {
	type BeforeCompact,
	blocksOf,
	errorOf,
	hasBoundaries,
	hasFailed,
	isOhMyPi,
	isSystem,
	keyOf,
	type PiMessage,
} from "./host.ts";
import { compactionDetails, compactionKind, lastAnswered, markOf, record, recordFailedTurns } from "./ledger.ts";
import { changesOn, unread, withChanges } from "./reading.ts";
import { announce, COMMIT_LINE, show } from "./screen.ts";
import type { Session, Subscribe } from "./session.ts";
import { holdsUnread, prunePreparation, restorePreparation } from "./summariser.ts";

const PI_RESERVE_TOKENS = 16_384;
/** By the host's reason. Any other, such as oh-my-pi's "idle", counts as the threshold. */
const OCCASIONS: Record<string, Occasion> = { manual: "manual", overflow: "overflow", incomplete: "overflow" };
const RESUME = "The last request was too long, so older steps were set aside. Continue the task.";
const NO_SUMMARY_YET =
	"secateur: it has not seen this history in a request, so it cannot tell what other extensions would hide from a " +
	"summary. It folds instead, and /compact works again after your next prompt.";

export function registerCompaction(on: Subscribe): void {
	on("before_agent_start", (_event, { compaction }) => void compaction.attempts.splice(0));
	on("message_end", ({ message }, { compaction }) => compaction.sawEnd(message, on));
	on("auto_compaction_start", ({ reason }, { compaction }) => void Object.assign(compaction, { announced: reason }));
	on("auto_compaction_end", (_event, { compaction }) => void Object.assign(compaction, { announced: "manual" }));
	on("session_before_compact", (event, { compaction }) => compaction.answer(event));
	on("session_compact", ({ compactionEntry }, session) => {
		if (session.compaction.open) session.compaction.open.tokensAfter = session.preview().effect.tokens ?? 0;
		if (compactionKind(compactionEntry) !== "commit") return;
		if (session.host.registerEntryRenderer) record(session.host, "secateur_commit", {});
		// The host clears its screen after this hook.
		setTimeout(() => session.pruner.listeners.attempt("a notice", () => announce(session, COMMIT_LINE)));
	});
	// pi ends the run when the summary after an overflow fails, though the lowered limit has made room.
	on("session_compact_failed", ({ reason, aborted }, { compaction, isPruning, host }) => {
		if (!compaction.open || !isPruning || reason !== "overflow" || aborted) return;
		host.sendMessage({ customType: "secateur_resume", content: RESUME, display: true }, { deliverAs: "steer" });
	});
}

export const decide = (session: Session, history: PiMessage[], state: HostState) =>
	decideCompaction(history, session.digestOptions(), { ...stateOf(session), ...state });

function stateOf(session: Session, settings = session.settings.compaction): HostState {
	const reserve = settings.modelOverrides?.[keyOf(session.model)]?.reserveTokens ?? settings.reserveTokens;
	return {
		window: session.profile.contextWindow,
		reserveTokens: reserve ?? PI_RESERVE_TOKENS,
		limit: session.limits.tokens,
		lastAnswered: lastAnswered(session.branch),
		isOff: !session.isPruning,
		prefersSummary: session.settings.ours.compaction === "model",
	};
}

export class Compaction {
	/** The summaries that pi's model was asked for since the last prompt. */
	readonly attempts: (SummaryAttempt & { signal: AbortSignal })[] = [];
	/** The one that the host's last compaction asked for, if it did. */
	open: SummaryAttempt | undefined;
	/** oh-my-pi takes a refused reply off the branch before it compacts. */
	reply: PiMessage | undefined;
	/** oh-my-pi announces why it compacts in an event of its own. */
	announced = "manual";

	constructor(private readonly session: Session) {}

	/** Commits at the end of the reply's turn, in hosts that allow it. */
	sawEnd(message: PiMessage, on: Subscribe): void {
		const { session } = this;
		if (message.role !== "assistant") return;
		this.reply = message;
		if (hasFailed(message) || !hasBoundaries(session.ctx) || session.settings.compaction.enabled === false) return;
		const occasion = blocksOf(message).some(({ type }) => type === "toolCall") ? "step" : "rest";
		const heldTokens = tokensOf(messagesOf(stored(session.branch)));
		if (!isCommitDue({ ...stateOf(session), occasion }, heldTokens) || !this.#decide({ occasion }).compaction) return;

		// A standing `turn_end` handler would stop pi's idle cache refresh for good, so this one removes itself.
		const disarm = on("turn_end", ({ entries }, ending) => {
			if (ending !== session) return undefined;
			disarm?.();
			// Another extension's edits are not on the branch yet, so a digest would miss them.
			if (entries.some(({ type }) => type === "compaction" || type === "context_edit")) return undefined;
			const { compaction, going } = this.#decide({ occasion });
			if (!compaction) return undefined;
			recordFailedTurns(session, going);
			announce(session, COMMIT_LINE);
			return { entries: [...entries, { type: "compaction", ...compaction }, markOf("secateur_commit")] };
		});
	}

	answer(event: BeforeCompact): object | undefined {
		const { session } = this;
		const { preparation, signal } = event;
		const { effect, overheadTokens } = session.preview();
		const attempts = this.attempts.filter((it) => it.tokensAfter !== undefined || !it.signal.aborted);
		const state = {
			...stateOf(session, preparation.settings),
			occasion: this.#occasionOf(event),
			requestTokens: effect.tokens ?? 0,
			overheadTokens,
			hostTokens: preparation.tokensBefore,
			error: errorOf(this.reply ?? lastReply(session.branch)),
			attempts: attempts.map(({ tokensBefore, tokensAfter }) => ({ tokensBefore, tokensAfter })),
		};
		const { action, limit, compaction, going } = this.#decide(state);
		this.open = undefined;
		if (limit) {
			record(session.host, "secateur_limit", { model: keyOf(session.model), ...limit });
			const lifting = "Choosing a preset with /secateur lifts that limit.";
			show(session.ctx, `secateur: requests now stay under ${limit.tokens} tokens. ${lifting}`);
		}
		if (action.kind !== "summarise") {
			recordFailedTurns(session, going);
			return compaction ? { compaction: { ...compaction, tokensBefore: preparation.tokensBefore } } : { cancel: true };
		}
		if (session.isPruning && holdsUnread(preparation, session.branch)) {
			if (state.occasion === "manual") show(session.ctx, `${NO_SUMMARY_YET}\n${fold(session)}`);
			return { cancel: true };
		}
		restorePreparation(session, preparation);
		if (session.isPruning || wasPruned(session.branch)) prunePreparation(session, preparation, action.tokens);
		this.attempts.push({ tokensBefore: state.requestTokens, signal });
		this.open = this.attempts.at(-1);
		return undefined;
	}

	#occasionOf({ reason, customInstructions }: BeforeCompact): Occasion {
		const given = reason ?? (isOhMyPi(this.session.host) ? this.announced : undefined);
		if (given !== undefined) return OCCASIONS[given] ?? "threshold";
		return customInstructions === undefined ? "unexplained" : "manual";
	}

	/** The decision on the working copy, with the entry for a commit or a cut and the messages that it replaces. */
	#decide(state: HostState) {
		const { branch } = this.session;
		const [items, held] = [sinceForeignSummary(branch), stored(branch)];
		const heldEntries = new Set(held.flatMap(({ entry }) => (entry.type === "compaction" ? [] : entry)));
		const workingCopy = {
			start: items.findLastIndex(({ entry, message }) => !heldEntries.has(entry) && !isSystem(message)) + 1,
			tokens: tokensOf(messagesOf(held)),
			maskedTokens: tokensOf(messagesOf(withChanges(held, changesOn(branch)))),
		};
		const [unseen] = unread(items, branch);
		const firstUnread = unseen && items.indexOf(unseen);
		const { action, limit } = decide(this.session, messagesOf(items), { ...state, workingCopy, firstUnread });
		if (!("summary" in action)) return { action, limit, going: [] };
		const { kind, summary, firstKept } = action;
		const compaction = { summary, firstKeptEntryId: items[firstKept]?.entry.id, details: compactionDetails(kind) };
		return { action, limit, compaction, going: messagesOf(items.slice(0, firstKept)) };
	}
}
