// All the rows of a conversation. Each compaction starts a segment, with copies of the rows that it keeps. Ours are
// undone here, so that the plan and recall read the originals. The host's own stand, as its summary does.

import type { ListedRow } from "./host.ts";
import { isFiller, isRecordRow, listedRow, type Row, textIn } from "./rows.ts";

interface Segment {
	parent: Segment | undefined;
	isOurs: boolean;
	entries: Entry[];
}

interface Entry {
	row: Row;
	segment: Segment;
	/** What a compaction copied it from, or that one built it. */
	source: Entry | "built" | undefined;
	/** It was rewound, or the host took it back. */
	isGone: boolean;
}

/** Where a row was added, or something that is no row, such as a notice on the screen. */
interface Position {
	segment: Segment;
	after: Entry | undefined;
}

/** A row that the host holds now. */
export interface Held {
	row: Row;
	/** The row of the history that it is, or is a copy of. A row that we built has none. */
	original: Row | undefined;
	riders: Held[];
}

export interface View {
	/** What the host's own summaries have replaced. Only recall reads it. */
	earlier: Row[];
	/** What the host holds ahead of the history, such as its last summary. */
	head: Row[];
	history: Row[];
	held: Held[];
}

export class Conversation {
	readonly #root: Segment = { parent: undefined, isOurs: false, entries: [] };
	#segment = this.#root;
	readonly #entries = new Map<string, Entry>();
	readonly #positions = new Map<string, Position>();

	knows(uuid: string): boolean {
		return this.#positions.has(uuid);
	}

	/** Where the rows before a compaction are not to be had, it cannot be undone. */
	startSegment(uuid: string, isOurs: boolean): void {
		this.#segment = { parent: this.#segment, isOurs: isOurs && this.#entries.size > 0, entries: [] };
		this.add(uuid, undefined);
	}

	/** `source` is the id of the row that it is a copy of, or "built". */
	add(uuid: string, row: Row | undefined, source?: string): void {
		const segment = this.#segment;
		if (row?.kind === "summary" && !source) segment.isOurs = false;
		if (row) {
			const from = source === "built" ? source : this.#entries.get(source ?? "");
			const entry: Entry = { row, segment, source: from, isGone: false };
			segment.entries.splice(placeFor(row, segment), 0, entry);
			this.#entries.set(uuid, entry);
		}
		this.#positions.set(uuid, { segment, after: segment.entries.at(-1) });
	}

	/** Adds the rows of a compaction that we are not told of. They stand ahead of what its hooks have added. */
	addUntold(rows: { row: Row; source: string | undefined }[]): void {
		const hasOnlyRiders = this.#segment.entries.every(({ row }) => row.isRider);
		const fromHooks = hasOnlyRiders ? this.#segment.entries.splice(0) : [];
		for (const { row, source } of rows) {
			if (source === undefined) this.add(row.uuid, row, "built");
			for (const kept of this.keptWith(source)) {
				const uuid = kept.uuid === source ? row.uuid : crypto.randomUUID();
				this.add(uuid, { ...kept, uuid }, kept.uuid);
			}
		}
		this.#segment.entries.push(...fromHooks);
	}

	/** A row and its riders. The first row also has those that stand before it. */
	keptWith(handle: string | undefined): Row[] {
		const entry = this.#entries.get(handle ?? "");
		const rows = entry ? liveIn(entry.segment).map(({ row }) => row) : [];
		const index = rows.findIndex(({ uuid }) => uuid === handle);
		if (index < 0) return [];
		const end = rows.findIndex(({ isRider }, at) => at > index && !isRider);
		const isFirst = rows.findIndex(({ isRider }) => !isRider) === index;
		return rows.slice(isFirst ? 0 : index, end < 0 ? undefined : end);
	}

	/** The host's own compaction keeps its last rows under the ids that they had. */
	preserve(uuids: readonly string[]): void {
		for (const uuid of uuids) {
			const kept = this.#entries.get(uuid);
			if (kept && kept.segment !== this.#segment) this.#insert(kept.row, this.#segment.entries.length);
		}
	}

	/** Its usage, if it had any, was that of another request. */
	#insert(row: Row, index: number): void {
		if (isFiller(row)) return;
		const segment = this.#segment;
		const entry = { row: { ...row, usage: undefined }, segment, source: undefined, isGone: false };
		segment.entries.splice(index, 0, entry);
		this.#entries.set(row.uuid, entry);
		this.#positions.set(row.uuid, { segment, after: entry });
	}

	/** The id of the rider, from before the last compaction, that this one is a copy of. */
	sourceOfRider({ name, content }: Row): string | undefined {
		const copied = new Set(this.#segment.entries.map(({ source }) => source));
		const carrier = this.#segment.entries.findLast(({ row }) => !row.isRider)?.source;
		const before = this.#segment.parent?.entries ?? [];
		const candidates = before.slice(typeof carrier === "object" ? before.indexOf(carrier) : 0);
		const isSame = ({ row }: Entry) => row.isRider && row.name === name && textIn(row.content) === textIn(content);
		return candidates.find((entry) => !copied.has(entry) && isSame(entry))?.row.uuid;
	}

	/** What the host holds now, riders included. */
	rows(): Row[] {
		return liveIn(this.#segment).map(({ row }) => row);
	}

	/** Whether the host has ended the mode that this reminder announces, as `plan_mode_exit` ends `plan_mode`. */
	hasEnded(mode: string): boolean {
		const told = [...this.#entries.values()].filter(({ source, isGone }) => !source && !isGone);
		return told.findLast(({ row }) => row.name === mode || row.name === `${mode}_exit`)?.row.name === `${mode}_exit`;
	}

	/** A prompt is about to follow this row. If another prompt did so before, the user has gone back. */
	continueFrom(uuid: string | undefined): void {
		const position = uuid === undefined ? { segment: this.#root, after: undefined } : this.#positions.get(uuid);
		if (!position) return;
		const { segment, after } = position;
		const later = segment.entries.slice(after ? segment.entries.lastIndexOf(after) + 1 : 0);
		const first = later.findIndex(({ row, isGone }) => !row.isRider && !isGone);
		// The results of parallel calls also branch, but a rewind always goes to just before a prompt.
		if (later[first]?.row.role !== "user" || later[first].row.kind === "result") return;
		for (const entry of later.slice(first)) entry.isGone = true;
		this.#segment = segment;
	}

	/**
	 * Takes the host's word for which rows it holds. A compaction is given exactly those. Any other listing can also
	 * have what is still on the screen from before the last compaction, and can lack the oldest rows.
	 */
	follow(listed: readonly ListedRow[], { isExact, isWhole }: { isExact: boolean; isWhole: boolean }): void {
		const ids = listed.map(({ handle, uuid }) => handle ?? uuid ?? "");
		const held = new Set(ids);
		// With none of this segment's rows left, the user has gone back to before its compaction.
		if (!this.#segment.entries.some(({ row }) => held.has(row.uuid))) {
			this.#segment = this.#entries.get(ids.at(-1) ?? "")?.segment ?? this.#segment;
		}
		const segment = this.#segment;
		let isListed = isWhole;
		for (const entry of segment.entries) {
			isListed ||= held.has(entry.row.uuid);
			if (isListed && !entry.row.isRider) entry.isGone = !held.has(entry.row.uuid);
		}

		const isOfSegment = (id: string) => this.#entries.get(id)?.segment === segment;
		const first = isExact || !segment.parent ? 0 : Math.max(ids.findIndex(isOfSegment), 0);
		let before = segment.entries.length;
		for (let index = ids.length - 1; index >= first; index--) {
			const id = ids[index] as string;
			const known = this.#entries.get(id);
			if (known?.segment === segment) before = segment.entries.lastIndexOf(known);
			else if (known ? isExact : !this.knows(id))
				this.#insert(known?.row ?? listedRow(listed[index] as ListedRow), before);
		}
	}

	view(): View {
		const segments: Segment[] = [];
		for (let it: Segment | undefined = this.#segment; it; it = it.parent) segments.unshift(it);
		let [earlier, head, history]: [Row[], Row[], Row[]] = [[], [], []];
		for (const segment of segments) {
			let entries = liveIn(segment);
			if (segment.isOurs) {
				history = history.slice(0, rewoundTo(segment, history));
				entries = entries.filter(({ source }) => !source);
			} else {
				earlier = [...earlier, ...head, ...history];
				const last = entries.findLastIndex(({ row }) => row.kind === "summary" || isRecordRow(row));
				const rest = last < 0 ? 0 : entries.findIndex(({ row }, index) => index > last && !row.isRider);
				const heading = entries.splice(0, rest < 0 ? entries.length : rest).map(({ row }) => row);
				[head, history] = [heading.filter(({ isRider }) => !isRider), []];
			}
			for (const { row } of entries) if (row.kind !== "reminder") history.push(row);
		}
		return { earlier, head, history, held: heldIn(this.#segment) };
	}
}

/** A quick tool's result comes while its reply is still streaming. In the request it follows the whole reply. */
function placeFor({ reply }: Row, { entries }: Segment): number {
	const last = reply === undefined ? -1 : entries.findLastIndex(({ row }) => row.role === "assistant");
	return last >= 0 && entries[last]?.row.reply === reply ? last + 1 : entries.length;
}

/** A rider goes with the row before it. */
function liveIn({ entries }: Segment): Entry[] {
	let isCarrierGone = false;
	return entries.filter(({ row, isGone }) => {
		if (!row.isRider) isCarrierGone = isGone;
		return !isGone && !isCarrierGone;
	});
}

function originalOf(entry: Entry): Row | undefined {
	let it = entry;
	while (it.segment.isOurs && typeof it.source === "object") it = it.source;
	return it.segment.isOurs && it.source ? undefined : it.row;
}

/** How much of the history before a segment is left, if the user went back to a prompt that the compaction had kept. */
function rewoundTo({ entries }: Segment, history: Row[]): number {
	const carried = entries.filter(({ row, source }) => source && !row.isRider);
	if (carried.length > 0 && carried.every(({ isGone }) => isGone)) return 0;
	const first = carried[carried.findLastIndex(({ isGone }) => !isGone) + 1];
	if (first?.row.role !== "user" || first.row.kind === "result") return history.length;
	const [original, words] = [originalOf(first), textIn(first.row.content)];
	// The words of a long prompt are cut short at this mark.
	const [opening = ""] = words.split("\n[…]\n");
	const opensWords = (text: string) => words.startsWith(text) || (opening !== words && text.startsWith(opening));
	const index = history.findLastIndex((row) =>
		original ? row === original : row.kind === "prompt" && opensWords(textIn(row.content)),
	);
	// A line of our own stands for no prompt. Nothing is then given up.
	return index < 0 ? history.length : index;
}

function heldIn(segment: Segment): Held[] {
	const held: Held[] = [];
	for (const entry of liveIn(segment)) {
		const it = { row: entry.row, original: originalOf(entry), riders: [] };
		(entry.row.isRider ? held.at(-1)?.riders : held)?.push(it);
	}
	return held;
}
