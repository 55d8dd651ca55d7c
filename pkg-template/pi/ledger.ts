// The entries that we add to a session. They are the extension's only memory, so a resume, a fork or a move in the
// tree finds what held at that point. docs/reference/stored-formats.md has their shapes: change one only with a new version.

import type { Effect } from "../core/cost.ts";
import { dropFailedErrorOnlyTurns, type PruneReport } from "../core/index.ts";
import { isMode, type Mode } from "../host/command/index.ts";
import { countEdited } from "../host/command/status.ts";
import type { Usage } from "../host/events.ts";
import { isRecord } from "../host/fields.ts";
import { type Entry, isCompleteReply, type PiHost, type PiMessage, promptTokens, usageOf } from "./host.ts";
import type { Session } from "./session.ts";

const VERSION = 1;
const MAX_ERROR_LENGTH = 300;

export const SET_ASIDE_KINDS = ["evict", "fold", "clip", "strip"] as const;
type SetAside = Record<(typeof SET_ASIDE_KINDS)[number], number>;

export interface Batch {
	messages: SetAside;
	tokensBefore: number;
	tokensAfter: number;
	reasons: string[];
}

/** A file's `name` is its path from the project's folder, and a message's is its opening words. */
export type Pin =
	| { kind: "file"; name: string }
	| { kind: "skill"; name: string; path: string }
	| { kind: "message"; name: string; entryId: string };

interface Records {
	context_hygiene: { before: "send" | "compaction"; dropped: { timestamp: number; errorMessage: string }[] };
	secateur_batch: Batch;
	secateur_commit: object;
	secateur_fold: object;
	secateur_limit: { model: string; tokens: number; reason: string };
	secateur_mode: { mode: Mode };
	secateur_note: { key: string; text: string };
	secateur_note_usage: { model: string; usage: Usage };
	secateur_pins: { pins: Pin[] };
	secateur_request: { changed?: Record<string, PiMessage | null> | undefined; effect: Effect; shadowEffect?: Effect };
}

/** A commit is undone before each request. A cut stands, like anyone else's summary. */
export type CompactionKind = "commit" | "cut";

export const compactionDetails = (kind: CompactionKind) => ({ secateur: { version: VERSION, kind } });

export function compactionKind({ type, details }: Entry): unknown {
	const ours = type === "compaction" && isRecord(details) ? details.secateur : undefined;
	return isRecord(ours) && ours.version === VERSION ? ours.kind : undefined;
}

/** Whether the model's history starts afresh here. */
export const isSummary = (entry: Entry): boolean => entry.type === "compaction" && compactionKind(entry) !== "commit";

export function record<Type extends keyof Records>(host: PiHost, type: Type, data: Records[Type]): void {
	host.appendEntry(type, { version: VERSION, ...data });
}

/** An entry with no data of its own, for a hook that returns entries. */
export function markOf(customType: keyof Records) {
	return { type: "custom", customType, data: { version: VERSION } };
}

export function read<Type extends keyof Records>(entry: Entry, type: Type): Partial<Records[Type]> | undefined {
	const { data } = entry;
	const matches = entry.type === "custom" && entry.customType === type && isRecord(data) && data.version === VERSION;
	return matches ? (data as Partial<Records[Type]>) : undefined;
}

/** What the user chose with `/secateur`, and the limit learned for this model since then. */
export function sessionChoices(branch: Entry[], model: string): { mode?: Mode; limit?: number } {
	let choices: { mode?: Mode; limit?: number } = {};
	for (const entry of branch) {
		const mode = read(entry, "secateur_mode")?.mode;
		if (isMode(mode)) choices = { mode };
		const limit = read(entry, "secateur_limit");
		if (limit?.model === model && typeof limit.tokens === "number" && limit.tokens > 0) choices.limit = limit.tokens;
	}
	return choices;
}

function newest<Type extends keyof Records>(entries: Entry[], type: Type): Partial<Records[Type]> | undefined {
	const entry = entries.findLast((it) => read(it, type));
	return entry && read(entry, type);
}

function isPin(value: unknown): value is Pin {
	if (!isRecord(value) || typeof value.name !== "string") return false;
	if (value.kind === "skill") return typeof value.path === "string";
	return value.kind === "message" ? typeof value.entryId === "string" : value.kind === "file";
}

export function pinsOn(branch: Entry[]): Pin[] {
	const pins = newest(branch, "secateur_pins")?.pins;
	return Array.isArray(pins) ? pins.filter(isPin) : [];
}

/** The last reply before each `/secateur fold`. */
export function repliesBeforeFolds(branch: Entry[]): PiMessage[] {
	const replies: PiMessage[] = [];
	let last: PiMessage | undefined;
	for (const entry of branch) {
		if (entry.message && isCompleteReply(entry.message)) last = entry.message;
		if (last && read(entry, "secateur_fold")) replies.push(last);
	}
	return replies;
}

/** The size of the last pruned request that was answered, by our count and by the provider's. */
export function lastAnswered(branch: Entry[]): { ours: number; theirs: number } | undefined {
	let usage: Usage | undefined;
	for (const entry of branch.toReversed()) {
		usage = usageOf(entry.message) ?? usage;
		const request = read(entry, "secateur_request");
		if (usage && request?.effect?.tokens) return { ours: request.effect.tokens, theirs: promptTokens(usage) };
		if (request) usage = undefined;
	}
	return undefined;
}

/** The notes by their keys. The first under a key stands, and an empty one says that its fold went without. */
export function notesIn(entries: Entry[]): Record<string, string> {
	const notes = entries.flatMap((entry): [string, string][] => {
		const { key, text } = read(entry, "secateur_note") ?? {};
		return typeof key === "string" && typeof text === "string" ? [[key, text]] : [];
	});
	return Object.fromEntries(notes.reverse());
}

/** A preset and the pins are chosen for the whole session, so after a move in the tree they are recorded again. */
export function carryChoices(host: PiHost, branch: Entry[], wholeTree: Entry[]): void {
	const mode = newest(wholeTree, "secateur_mode")?.mode;
	if (isMode(mode) && mode !== newest(branch, "secateur_mode")?.mode) record(host, "secateur_mode", { mode });
	const pins = pinsOn(wholeTree);
	if (JSON.stringify(pins) !== JSON.stringify(pinsOn(branch))) record(host, "secateur_pins", { pins });
}

/** For messages that go into a compaction. */
export function recordFailedTurns(session: Session, going: PiMessage[]): void {
	const dropped = dropFailedErrorOnlyTurns(going).dropped.flatMap(({ messageIndex }) => going[messageIndex] ?? []);
	recordDrops(session, "compaction", dropped);
}

export function recordDrops({ host, branch }: Session, before: "send" | "compaction", turns: PiMessage[]): void {
	if (turns.length === 0) return;
	const recorded = new Set(
		branch.flatMap((entry) => {
			const data = read(entry, "context_hygiene");
			return data?.before === before && Array.isArray(data.dropped) ? data.dropped.map((turn) => turn?.timestamp) : [];
		}),
	);
	const dropped = turns
		.map(({ timestamp = 0, errorMessage }) => ({
			timestamp,
			errorMessage: [...(errorMessage ?? "")].slice(0, MAX_ERROR_LENGTH).join(""),
		}))
		.filter((turn) => !recorded.has(turn.timestamp));
	if (dropped.length > 0) record(host, "context_hygiene", { before, dropped });
}

/**
 * Records what is set aside if the ledger says otherwise, and gives that record. `isNew` alone would not do:
 * it is true again on a retry, and false when other options have changed the plan.
 */
export function recordBatch(host: PiHost, branch: Entry[], report: PruneReport): Batch | undefined {
	const latest = branch.findLast((entry) => isSummary(entry) || read(entry, "secateur_batch"));
	const recorded = latest && read(latest, "secateur_batch")?.messages;
	const { drop, ...messages } = countEdited(report);
	if (SET_ASIDE_KINDS.every((kind) => messages[kind] === (recorded?.[kind] ?? 0))) return undefined;
	const reasons = new Set(report.edits.filter((edit) => edit.isNew && edit.kind !== "drop").map((edit) => edit.reason));
	const { tokensBefore, tokensAfter } = report;
	const batch = { messages, tokensBefore, tokensAfter, reasons: [...reasons] };
	record(host, "secateur_batch", batch);
	return batch;
}
