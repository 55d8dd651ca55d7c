// Reads histories out of the session's branch, which keeps every original whatever was compacted.
// All but `stored` give the messages as pruning last read them, after other extensions' hooks.
import { countMessage } from "../core/index.ts";
import { blocksOf, type Entry, isSystem, type PiMessage, type StoredMessage } from "./host.ts";
import { compactionKind, isSummary, read } from "./ledger.ts";
import { changesOn, withChanges } from "./reading.ts";

/** The history as the host holds it, before any hook. It is for sizes and places, and none of its text may be sent. */
export function stored(branch: Entry[]): StoredMessage[] {
	const entries = sinceReset(branch);
	return itemsFrom(entries, latestCompaction(entries));
}

/** Every message, as if nothing had ever been compacted. */
export function originals(branch: Entry[]): StoredMessage[] {
	return withChanges(itemsFrom(sinceReset(branch), undefined), changesOn(branch));
}

/** The history as it would be had we never committed. */
export function uncommitted(branch: Entry[]): StoredMessage[] {
	const [entries, changes] = [sinceReset(branch), changesOn(branch)];
	const latest = latestCompaction(entries);
	// A commit that another extension changes stands like a summary. oh-my-pi keeps some summaries in a form that only
	// it can send, and the originals stand in for such a one.
	const stands = (entry: Entry) =>
		entry === latest ? isSummary(entry) || changes.has(entry.id) : isSummary(entry) && !entry.preserveData;
	return withChanges(itemsFrom(entries, entries.findLast(stands)), changes);
}

/** The last summary that a model or another extension wrote, and the originals that it does not cover. */
export function sinceForeignSummary(branch: Entry[]): StoredMessage[] {
	const entries = sinceReset(branch);
	const isForeign = (entry: Entry) => entry.type === "compaction" && !compactionKind(entry) && !entry.preserveData;
	return withChanges(itemsFrom(entries, entries.findLast(isForeign)), changesOn(branch));
}

/** The originals that the summary at the head of the model's history stands for. */
export function behindSummary(branch: Entry[]): StoredMessage[] {
	const summary = uncommitted(branch).find(({ message }) => message.role === "compactionSummary")?.entry;
	if (!summary) return [];
	const keepsAny = branch.some(({ id }) => id === summary.firstKeptEntryId);
	return before(keepsAny ? summary.firstKeptEntryId : summary.id, originals(branch), branch);
}

/** The items whose entries come before the one with this id. */
export function before(entryId: string | undefined, items: StoredMessage[], branch: Entry[]): StoredMessage[] {
	const end = branch.findIndex(({ id }) => id === entryId);
	const earlier = new Set(branch.slice(0, Math.max(end, 0)));
	return items.filter(({ entry }) => earlier.has(entry));
}

/** Whether we have pruned or committed since the last summary. If not, the host's history is as it would be alone. */
export function wasPruned(branch: Entry[]): boolean {
	const latest = sinceReset(branch).findLast((entry) => entry.type === "compaction" || read(entry, "secateur_batch"));
	return latest !== undefined && !isSummary(latest);
}

/** What the latest compaction took out of the stored history, if it is a commit. */
export function behindCommit(branch: Entry[]): StoredMessage[] | undefined {
	const commit = latestCompaction(branch);
	if (!commit || compactionKind(commit) !== "commit") return undefined;
	const items = uncommitted(branch);
	const cut = branch.findIndex(({ id }) => id === commit.firstKeptEntryId);
	if (cut < 0 || items.some(({ entry }) => entry === commit)) return undefined;
	const kept = new Set(branch.slice(cut));
	return items.filter(({ entry }) => !kept.has(entry) || entry.type === "compaction");
}

/**
 * Swaps our commit in a hook's messages for what it replaced, so that a commit never shows on the wire.
 * The hook's own messages are kept, with whatever an earlier extension did to them.
 */
export function undoCommit(messages: PiMessage[], branch: Entry[]): PiMessage[] {
	const commit = latestCompaction(branch);
	const replaced = behindCommit(branch);
	const at = messages.findIndex(({ role, summary }) => role === "compactionSummary" && summary === commit?.summary);
	if (!commit || !replaced || at < 0) return messages;

	const head = messages.slice(0, at);
	const tail = messages.slice(at + 1);
	// pi merged the system messages into one head. If another extension has changed that head, its version stands.
	if (!commit.systemMessage || JSON.stringify(head[0]) !== JSON.stringify(commit.systemMessage)) {
		return [...head, ...messagesOf(replaced.filter((item) => !isSystem(item.message))), ...tail];
	}
	const sinceCommit = new Set(branch.slice(branch.indexOf(commit)));
	for (const [index, item] of uncommitted(branch).slice(replaced.length).entries()) {
		if (isSystem(item.message) && !sinceCommit.has(item.entry)) tail.splice(index, 0, item.message);
	}
	return [...head.slice(1), ...messagesOf(replaced), ...tail];
}

/** A `!` command can come before pi's system prompt, which has to lead the request once anything is compacted. */
export function promptFirst(messages: PiMessage[]): PiMessage[] {
	const prompt = messages.find(({ role }) => role === "system");
	return prompt ? [prompt, ...messages.filter((message) => message !== prompt)] : messages;
}

export const lastReply = (branch: Entry[]): PiMessage | undefined =>
	branch.findLast(({ message }) => message?.role === "assistant")?.message;

export const messagesOf = (items: StoredMessage[]): PiMessage[] => items.map((item) => item.message);

const counts = new WeakMap<PiMessage, number>();

/** For the session's own messages, which stay the same objects from one request to the next. */
export function tokensOf(messages: PiMessage[]): number {
	for (const it of messages) if (!counts.has(it)) counts.set(it, countMessage(it, { format: "pi" }));
	return messages.reduce((total, message) => total + (counts.get(message) ?? 0), 0);
}

const latestCompaction = (entries: Entry[]) => entries.findLast((entry) => entry.type === "compaction");

/** oh-my-pi's `/clear` leaves a marker that nothing may reach past. */
const sinceReset = (branch: Entry[]) => branch.slice(branch.findLastIndex(({ type }) => type === "reset_boundary") + 1);

function itemsFrom(entries: Entry[], compaction: Entry | undefined): StoredMessage[] {
	const edits = new Map(entries.filter(({ type }) => type === "context_edit").map((edit) => [edit.targetId, edit]));
	const itemsIn = (span: Entry[]) =>
		span.flatMap((entry) => {
			const message = edited(messageIn(entry), edits.get(entry.id));
			return message ? [{ entry, message }] : [];
		});
	if (!compaction) return itemsIn(entries);

	const at = entries.indexOf(compaction);
	const firstKept = entries.findIndex(({ id }) => id === compaction.firstKeptEntryId);
	const { summary = "", systemMessage } = compaction;
	const note = { role: "compactionSummary", summary, tokensBefore: 0, timestamp: Date.parse(compaction.timestamp) };
	return [
		...(systemMessage ? [systemMessage, note] : [note]).map((message) => ({ entry: compaction, message })),
		...itemsIn(entries.slice(firstKept < 0 ? at : firstKept, at)).filter((item) => !isSystem(item.message)),
		...itemsIn(entries.slice(at + 1)),
	];
}

function messageIn(entry: Entry): PiMessage | undefined {
	const { type, message, customType, content = [], summary } = entry;
	// The user kept `!!` commands from the model, and oh-my-pi marks the attempts that it retried.
	if (type === "message") return message?.excludeFromContext || message?.retryRecovery ? undefined : message;
	if (type === "custom_message") return { role: "custom", customType, content, timestamp: Date.parse(entry.timestamp) };
	if (type === "branch_summary" && summary) {
		return { role: "branchSummary", summary, timestamp: Date.parse(entry.timestamp) };
	}
	return undefined;
}

function edited(message: PiMessage | undefined, edit: Entry | undefined): PiMessage | undefined {
	if (!message || !edit) return message;
	if (!edit.replacement) return undefined;
	const needsBlocks = message.role === "assistant" || message.role === "toolResult";
	return { ...message, content: needsBlocks ? blocksOf(edit.replacement) : edit.replacement.content };
}
