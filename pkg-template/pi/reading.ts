// Other extensions' `context` hooks may mask or remove messages before pruning reads them. They do so anew for each
// request, and only in the host's working copy. So each request records what they changed, and whatever reads the
// stored messages later, behind a compaction or after a resume, gets them as pruning last read them.
// A hook that rewrites old messages differently for each request therefore makes the session grow by a copy of each.

import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../host/fields.ts";
import { editedUnderMask } from "./edits.ts";
import { type Entry, identityOf, isSystem, type PiMessage, type StoredMessage } from "./host.ts";
import { compactionKind, markOf, read } from "./ledger.ts";

/** By entry id. Null stands for a message that pruning was not given. */
export type Changes = Map<string, PiMessage | null>;

/** The fields of a message that reach the model. */
const SAID = ["content", "summary", "command", "code", "output", "files"];

const isRequest = (entry: Entry): boolean => read(entry, "secateur_request") !== undefined;

export function changesOn(branch: Entry[]): Changes {
	const changes: Changes = new Map();
	const trustedEnd = endOfUnrecordedRequests(branch);
	let [firstUnread, firstHeld] = [0, 0];
	/** By entry id, the edits since the last request: where in the branch their targets stand. */
	const unreadEdits = new Map<string, number>();
	for (const [index, entry] of branch.entries()) {
		if (isRequest(entry)) {
			firstUnread = index;
			// The hooks have now seen each edit that is in the working copy, and the request says what they made of it.
			for (const [id, at] of unreadEdits) if (at >= firstHeld) changes.delete(id);
			unreadEdits.clear();
			for (const [id, message] of Object.entries(read(entry, "secateur_request")?.changed ?? {})) {
				changes.set(id, isRecord(message) ? message : null);
			}
		} else if (entry.type === "context_edit" && entry.targetId && changes.has(entry.targetId)) {
			const at = branch.findIndex(({ id }) => id === entry.targetId);
			const [stored, masked] = [branch[at]?.message, changes.get(entry.targetId)];
			const { replacement } = entry;
			changes.set(
				entry.targetId,
				stored && masked && replacement ? editedUnderMask(stored, masked, replacement) : null,
			);
			unreadEdits.set(entry.targetId, at);
		} else if (entry.type === "compaction") {
			const firstKept = branch.findIndex(({ id }) => id === entry.firstKeptEntryId);
			firstHeld = firstKept < 0 ? index : firstKept;
			// What leaves the working copy unread has passed no hook, and never will.
			if (index >= trustedEnd) for (const { id } of branch.slice(firstUnread, firstHeld)) changes.set(id, null);
		}
	}
	return changes;
}

/** Version 0.1.0 recorded no requests. What was compacted in its sessions is taken as it is stored. */
function endOfUnrecordedRequests(branch: Entry[]): number {
	const first = branch.findIndex(isRequest);
	const older = first < 0 ? branch : branch.slice(0, first);
	const ours = older.findIndex((entry) => entry.customType?.startsWith("secateur_") || compactionKind(entry));
	const hasRun = ours >= 0 && older.slice(ours).some((it) => compactionKind(it) || it.message?.role === "assistant");
	return hasRun ? older.length : 0;
}

export function withChanges(items: StoredMessage[], changes: Changes): StoredMessage[] {
	return items.flatMap((item) => {
		const message = isSystem(item.message) ? undefined : changes.get(item.entry.id);
		return message === null ? [] : message ? [{ ...item, message }] : [item];
	});
}

/** The items that have come since the last request, which no hook has seen yet. */
export function unread(items: StoredMessage[], branch: Entry[]): StoredMessage[] {
	const entries = new Set(branch.slice(branch.findLastIndex(isRequest) + 1));
	return items.filter(({ entry, message }) => entries.has(entry) && !isSystem(message));
}

/** Where a hook's messages differ from the stored ones, and the ledger does not say so yet. */
export function newChanges(stored: StoredMessage[], fromHook: PiMessage[], branch: Entry[]) {
	// What the ledger would say if this request recorded nothing.
	const known = changesOn([...branch, { ...markOf("secateur_request"), id: "", timestamp: "" }]);
	const items = stored.filter(({ message }) => !isSystem(message));
	const given = counterparts(
		items.map(({ message }) => message),
		fromHook.filter((message) => !isSystem(message)),
	);
	const changes: Changes = new Map();
	// The command's reader takes the newest change of a message, so what is left of an edit behind a commit is recorded.
	for (const { targetId = "", type } of branch.slice(branch.findLastIndex(isRequest) + 1)) {
		if (type === "context_edit" && known.has(targetId)) changes.set(targetId, known.get(targetId) ?? null);
	}
	for (const [index, { entry, message }] of items.entries()) {
		const [before, now] = [known.has(entry.id) ? known.get(entry.id) : message, given[index]];
		if (SAID.every((field) => isDeepStrictEqual(before?.[field], now?.[field]))) continue;
		// It is a copy, since later hooks may edit in place. A result's `details` are never sent.
		changes.set(entry.id, now ? structuredClone({ ...now, details: undefined }) : null);
	}
	return changes.size > 0 ? Object.fromEntries(changes) : undefined;
}

/** For each stored message its copy, or else a new message of the same role that stands in its place. */
function counterparts(stored: PiMessage[], copies: PiMessage[]): (PiMessage | undefined)[] {
	const identities = stored.map(identityOf);
	const places = new Map(identities.map((identity): [string, number[]] => [identity, []]));
	const isNew = copies.map((copy, index) => !places.get(identityOf(copy))?.push(index));
	let next = 0;
	return stored.map(({ role }, index) => {
		const replacement = isNew[next] && copies[next]?.role === role ? next : undefined;
		const place = places.get(identities[index] ?? "")?.shift() ?? replacement;
		if (place === undefined) return undefined;
		next = place + 1;
		return copies[place];
	});
}
