// What the host's model is given when it writes a summary.
import { prune, pruneCompactionPreparation } from "../core/index.ts";
import { before, behindCommit, messagesOf, originals, stored, uncommitted } from "./branch.ts";
import { filesIn } from "./file-lists.ts";
import { type Context, identityOf, isOhMyPi, isSummaryMessage, isSystem, type Preparation } from "./host.ts";
import { recordDrops } from "./ledger.ts";
import { changesOn } from "./reading.ts";
import type { Session } from "./session.ts";

/** The summariser's prompt also holds the previous summary, and needs room for the new one. */
const SUMMARISER_SHARE = 0.5;

/** Gives the host's preparation the messages as pruning read them, and puts back what our commits took out. */
export function restorePreparation(session: Session, preparation: Preparation, ctx: Context): void {
	const branch = ctx.sessionManager.getBranch();
	const [held, changes] = [stored(branch), changesOn(branch)];
	const changed = held.filter(({ entry, message }) => changes.has(entry.id) && !isSystem(message));
	const versions = new Map(changed.map(({ entry, message }) => [identityOf(message), changes.get(entry.id) ?? []]));
	for (const part of ["messagesToSummarize", "turnPrefixMessages", "recentMessages"] as const) {
		preparation[part] &&= preparation[part].flatMap((message) => versions.get(identityOf(message)) ?? message);
	}
	const committed = messagesOf(behindCommit(branch) ?? []).filter((it) => !isSystem(it) && !isSummaryMessage(it));
	preparation.messagesToSummarize = [...committed, ...preparation.messagesToSummarize];
	preparation.previousSummary &&= messagesOf(uncommitted(branch)).find(isSummaryMessage)?.summary;

	const { fileOps, firstKeptEntryId } = preparation;
	const choosesLines = isOhMyPi(session.host);
	for (const [list, path] of filesIn(messagesOf(changed), choosesLines)) fileOps[list].delete(path);
	const going = messagesOf(before(firstKeptEntryId, originals(branch), branch));
	for (const [list, path] of filesIn(going, choosesLines)) fileOps[list].add(path);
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
