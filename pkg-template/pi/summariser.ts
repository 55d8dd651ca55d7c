// What the host's model is given when it writes a summary.
import { prune, pruneCompactionPreparation } from "../core/index.ts";
import { before, behindCommit, messagesOf, originals, uncommitted } from "./branch.ts";
import { addToFileLists } from "./file-lists.ts";
import { type Context, isOhMyPi, isSummaryMessage, type Preparation } from "./host.ts";
import { recordDrops } from "./ledger.ts";
import type { Session } from "./session.ts";

/** The summariser's prompt also holds the previous summary, and needs room for the new one. */
const SUMMARISER_SHARE = 0.5;

/** Puts back what our commits took out of the host's preparation: the steps, and their part of the lists of files. */
export function restorePreparation(session: Session, preparation: Preparation, ctx: Context): void {
	const branch = ctx.sessionManager.getBranch();
	const committed = messagesOf(behindCommit(branch) ?? []).filter(({ role }) => role !== "system");
	if (committed.length > 0) {
		preparation.previousSummary = committed[0]?.role === "compactionSummary" ? committed.shift()?.summary : undefined;
		preparation.messagesToSummarize = [...committed, ...preparation.messagesToSummarize];
	}
	const going = before(preparation.firstKeptEntryId, originals(branch), branch);
	addToFileLists(preparation.fileOps, messagesOf(going), isOhMyPi(session.host));
}

/** Drops the failed turns, and prunes the rest so that the summariser can read it. */
export function prunePreparation(session: Session, preparation: Preparation, ctx: Context): void {
	const contents = () => [...preparation.messagesToSummarize, ...preparation.turnPrefixMessages];
	const all = contents();
	pruneCompactionPreparation(preparation);
	const left = new Set(contents());
	const dropped = all.filter((message) => !left.has(message));
	recordDrops(session.host, ctx.sessionManager.getBranch(), "compaction", dropped);

	const given = session.pruneOptions(ctx);
	const room = session.profile(ctx).contextWindow * SUMMARISER_SHARE;
	const tokens = Math.round(Math.min(room, given.limits?.tokens ?? Infinity));
	const options = { ...given, limits: { tokens }, overhead: undefined, protect: session.protectInPart(ctx) };
	// A note is found by all that came before it, the last summary included.
	const summary = messagesOf(uncommitted(ctx.sessionManager.getBranch())).filter(isSummaryMessage);
	for (const part of ["messagesToSummarize", "turnPrefixMessages"] as const) {
		const { messages } = prune([...summary, ...preparation[part]], options);
		preparation[part] = messages.filter((message) => !summary.includes(message));
	}
}
