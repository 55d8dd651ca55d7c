// A compaction that needs no model: where to cut the stored history, and the digest of what comes before.
import { digest, dropFailedErrorOnlyTurns } from "../core/index.ts";
import { commitCut } from "../core/request.ts";
import { before, messagesOf, sinceForeignSummary, stored } from "./branch.ts";
import { type Context, isSummaryMessage, type Message, textOf } from "./host.ts";
import { type CompactionKind, compactionDetails, recordDrops } from "./ledger.ts";
import { unread } from "./reading.ts";
import type { Session } from "./session.ts";
import { tokensOf } from "./sizes.ts";

// Shares of the room that the stored history has.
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

export const digestTokensIn = (room: number): number => Math.round(Math.min(room * DIGEST_SHARE, MAX_DIGEST_TOKENS));

/** The entry at which to cut so that the newest steps stay, or undefined if too little would go. */
export function findCut(ctx: Context, room: number): string | undefined {
	const items = stored(ctx.sessionManager.getBranch());
	const cut = commitCut(messagesOf(items), Math.min(room * KEPT_SHARE, MAX_KEPT_TOKENS), LEAST_GAIN);
	return cut === undefined ? undefined : items[cut]?.entry.id;
}

/** Whether pruning has read all that a digest up to this entry would hold. */
export function isReadBefore(cutId: string, ctx: Context): boolean {
	const branch = ctx.sessionManager.getBranch();
	const items = unread(stored(branch), branch);
	return before(cutId, items, branch).length === 0 && !messagesOf(items).some(isSummaryMessage);
}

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
