// What the host's model is given when it writes a summary.
import { pruneCompactionPreparation } from "../core/index.ts";
import { before, behindCommit, messagesOf, originals, stored, uncommitted } from "./branch.ts";
import { filesIn } from "./file-lists.ts";
import {
	type Entry,
	identityOf,
	isOhMyPi,
	isSummaryMessage,
	isSystem,
	type PiMessage,
	type Preparation,
} from "./host.ts";
import { recordFailedTurns } from "./ledger.ts";
import { changesOn, unread } from "./reading.ts";
import type { Session } from "./session.ts";

/** Whether a summary would replace input that no request has held, and so no other extension's hook has masked. */
export function holdsUnread({ firstKeptEntryId }: Preparation, branch: Entry[]): boolean {
	return before(firstKeptEntryId, unread(originals(branch), branch), branch).some(
		({ message }) => message.role !== "assistant",
	);
}

/** Gives the host's preparation the messages as pruning read them, and puts back what our commits took out. */
export function restorePreparation({ branch, host }: Session, preparation: Preparation): void {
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
	const choosesLines = isOhMyPi(host);
	for (const [list, path] of filesIn(messagesOf(changed), choosesLines)) fileOps[list].delete(path);
	const going = messagesOf(before(firstKeptEntryId, originals(branch), branch));
	for (const [list, path] of filesIn(going, choosesLines)) fileOps[list].add(path);
}

/** Drops the failed turns, and prunes the rest so that the summariser can read it. */
export function prunePreparation(session: Session, preparation: Preparation, tokens: number): void {
	const parts = ["messagesToSummarize", "turnPrefixMessages"] as const;
	for (const part of parts) recordFailedTurns(session, preparation[part]);
	pruneCompactionPreparation(preparation);

	const { history } = session;
	const { overrides } = session.requestFor(history);
	const options = {
		...overrides,
		...session.digestOptions(),
		timeOf: askingByIndexIn(history, session.options.timeOf),
		usageOf: askingByIndexIn(history, session.options.usageOf),
		// A fold saves on later requests, and the summariser makes only one. So it reads all that fits.
		foldBefore: undefined,
		limits: { ...session.limits, tokens },
		overhead: {},
		transient: undefined,
	};
	// A note is found by all that came before it, the last summary included.
	const summary = history.filter(isSummaryMessage);
	for (const part of parts) {
		const request = { messages: [...summary, ...preparation[part]], context: { model: undefined }, observed: {} };
		const { messages } = session.pruner.preview({ ...request, overrides: options });
		preparation[part] = messages.filter((message) => !summary.includes(message));
	}
}

/** The caller's functions know a message by its index in the whole history, and the summariser gets only parts of it. */
function askingByIndexIn<T>(history: PiMessage[], ask: ((message: PiMessage, index: number) => T) | undefined) {
	if (!ask) return undefined;
	const indexes = new Map(history.map((message, index) => [identityOf(message), index]));
	return (message: PiMessage) => {
		const index = indexes.get(identityOf(message));
		return index === undefined ? undefined : ask(message, index);
	};
}
