// Pruning leaves the host's own history to grow, and pi alone cannot recover one that is several windows long.
// A commit stores a digest in place of its older part. `undoCommit` hides that from the wire, so it costs no cache.
import { countMessage, digest, dropFailedErrorOnlyTurns } from "../core/index.ts";
import { commitCut } from "../core/request.ts";
import { before, messagesOf, sinceForeignSummary, stored } from "./branch.ts";
import { blocksOf, type Context, hasBoundaries, type Message, type Subscribe, textOf } from "./host.ts";
import { COMMIT_MARK, type CompactionKind, compactionDetails, compactionKind, record, recordDrops } from "./ledger.ts";
import { modelKey, type Session } from "./session.ts";
import { thresholdOf } from "./settings.ts";
import { announce, COMMIT_LINE } from "./transcript.ts";

// Shares of the room that the stored history has. A commit comes early because providers count more tokens than we do.
const COMMIT_AT = 0.7;
const KEPT_SHARE = 0.3;
const DIGEST_SHARE = 0.15;
/** More than pi keeps by default: with less, it would refuse a `/compact` as having nothing to do. */
const MAX_KEPT_TOKENS = 32_000;
/** A commit clears the user's screen, so it has to remove at least this share of the history. */
const LEAST_GAIN = 0.25;
const MAX_DIGEST_TOKENS = 28_000;

export interface Digested {
	summary: string;
	firstKeptEntryId: string;
	details: object;
}

const counted = new WeakMap<Message, number>();

/** For the session's own messages, which stay the same objects from one request to the next. */
export function tokensOf(messages: Message[]): number {
	let total = 0;
	for (const message of messages) {
		const tokens = counted.get(message) ?? countMessage(message, { format: "pi" });
		counted.set(message, tokens);
		total += tokens;
	}
	return total;
}

/** On a small window pi's fixed reserve leaves a threshold near or under zero, which no history could meet. */
export const roomUnder = (threshold: number, window: number): number =>
	Math.max(threshold, Math.min(window / 2, 8_000));

/** How long the host lets a history grow before it compacts. */
export function storedRoom(session: Session, ctx: Context): number {
	const window = session.profile(ctx).contextWindow;
	return roomUnder(thresholdOf(session.settings(ctx).hostCompaction, window, modelKey(ctx)), window);
}

export const digestTokensIn = (room: number): number => Math.round(Math.min(room * DIGEST_SHARE, MAX_DIGEST_TOKENS));

/** The entry at which to cut so that the newest steps stay, or undefined if too little would go. */
export function findCut(ctx: Context, room: number): string | undefined {
	const items = stored(ctx.sessionManager.getBranch());
	const cut = commitCut(messagesOf(items), Math.min(room * KEPT_SHARE, MAX_KEPT_TOKENS), LEAST_GAIN);
	return cut === undefined ? undefined : items[cut]?.entry.id;
}

const isCompleteReply = ({ role, stopReason }: Message): boolean =>
	role === "assistant" && stopReason !== "error" && stopReason !== "aborted";

/** A compaction that needs no model. */
export function digestBefore(
	session: Session,
	ctx: Context,
	cutId: string,
	room: number,
	kind: CompactionKind,
): Digested {
	const summary = summaryBefore(session, ctx, cutId, room, kind);
	return { summary, firstKeptEntryId: cutId, details: compactionDetails(kind) };
}

/** An earlier summary stays whole, and a digest covers what came after it. */
export function summaryBefore(
	session: Session,
	ctx: Context,
	cutId: string,
	room: number,
	kind: CompactionKind,
): string {
	const branch = ctx.sessionManager.getBranch();
	const items = sinceForeignSummary(branch).filter(({ message }) => message.role !== "system");
	const span = messagesOf(before(cutId, items, branch).filter(({ entry }) => entry.type !== "compaction"));
	const { messages, dropped } = dropFailedErrorOnlyTurns(span);
	const failed = dropped.flatMap(({ messageIndex }) => span[messageIndex] ?? []);
	recordDrops(session.host, branch, "compaction", failed);

	const maxTokens = digestTokensIn(room);
	const request = messagesOf(items).findLast(({ role }) => role === "user");
	const { recall, tools, notes } = session.pruneOptions(ctx);
	const protect = session.protectInPart(ctx);
	const parts = [
		items.find(({ entry }) => entry.type === "compaction")?.message.summary,
		// A commit is read only once the extension is gone, and its tool with it.
		digest(messages, { format: "pi", maxTokens, tools, protect, notes, recall: kind === "cut" && recall }),
		request && span.includes(request) && tokensOf([request]) <= maxTokens ? quoteRequest(request) : undefined,
	];
	return parts.filter(Boolean).join("\n\n");
}

function quoteRequest(request: Message): string {
	return `The steps after this summary continue the work on this request from the user:\n${textOf(request)}`;
}

/** Commits at the end of a turn, in hosts that allow it. */
export function registerCommits(session: Session, on: Subscribe): void {
	let disarm: (() => void) | undefined;
	on("message_end", ({ message }, ctx) => {
		if (disarm || !isCompleteReply(message) || !hasBoundaries(ctx)) return;
		const { hostCompaction, ours } = session.settings(ctx);
		if (session.mode(ctx) === "off" || hostCompaction.enabled === false) return;
		const window = session.profile(ctx).contextWindow;
		const room = storedRoom(session, ctx);
		// A commit waits until the window is full on a run's last turn, where it stops pi's idle cache refresh,
		// and where the user would rather have the model's summary.
		const runGoesOn = blocksOf(message).some(({ type }) => type === "toolCall");
		const dueAt = runGoesOn && ours.compaction !== "model" ? room * COMMIT_AT : window;
		if (tokensOf(messagesOf(stored(ctx.sessionManager.getBranch()))) < dueAt || !findCut(ctx, room)) return;

		// A standing `turn_end` handler would stop that refresh for good, so this one removes itself.
		disarm = on("turn_end", ({ entries }, ctx) => {
			disarm?.();
			disarm = undefined;
			const cut = findCut(ctx, room);
			if (!cut || entries.some(({ type }) => type === "compaction")) return undefined;
			const commit = { type: "compaction", ...digestBefore(session, ctx, cut, room, "commit") };
			announce(session.host, ctx, COMMIT_LINE);
			return { entries: [...entries, commit, COMMIT_MARK] };
		});
	});
	on("session_compact", ({ compactionEntry }, ctx) => {
		if (compactionKind(compactionEntry) !== "commit") return;
		if (session.host.registerEntryRenderer) record(session.host, "secateur_commit", {});
		// The host clears its screen after this hook.
		setTimeout(() => session.notices.guard(ctx, "a notice", () => announce(session.host, ctx, COMMIT_LINE)));
	});
}
