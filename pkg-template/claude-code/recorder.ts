// Keeps our `Conversation` the same as the host's, whichever session the host is in.

import { isMode } from "../host/command/index.ts";
import { Conversation, type View } from "./conversation.ts";
import type { ApiUsage, Appended, Host, ListedRow, Stored } from "./host.ts";
import { appendedRow, listedRow, type Row, saidAtStart } from "./rows.ts";
import { readConversation, textsIn } from "./transcript.ts";

/** The most rows that the host lists. */
export const MOST_LISTED = 4096;
const ENDED_MODE = "<system-reminder>\nA mode that was on here has since ended.\n</system-reminder>";

export class Recorder {
	#conversation = new Conversation();
	#sessionId: string | undefined;
	/** The rows of a compaction of ours that the host has yet to append. */
	#expected: ListedRow[] | undefined;
	/** From our compaction until the first row that is not of it. */
	#isCopying = false;
	/** The ids of the rows that the host's own compaction keeps. */
	#preserved: string[] = [];
	#reply: Row[] = [];
	/** What SessionStart hooks have said since the last request. A new session has it before it has a file. */
	#saidAtStart: Row[] = [];
	readonly #copies = new Set<string>();

	/** Whether one of this run's compactions has copied or built the row. The screen has shown its like already. */
	isCopy(uuid: string): boolean {
		return this.#copies.has(uuid) || (this.#expected !== undefined && !this.#conversation.knows(uuid));
	}

	view(): View {
		return this.#conversation.view();
	}

	/** Reads the session's files if the host has gone to another, and says whether it had. */
	async open(host: Host): Promise<boolean> {
		const { id, path } = await host.session();
		if (id === this.#sessionId) return false;
		const { transcripts = [] } = await storedIn(host);
		this.#conversation = await readConversation(host, [...transcripts.filter((it) => it !== path), path]);
		[this.#sessionId, this.#expected, this.#isCopying] = [id, undefined, false];
		if (this.#conversation.rows().length === 0) {
			for (const row of this.#saidAtStart.splice(0)) this.#conversation.add(row.uuid, row);
		}
		return true;
	}

	/** Notices a rewind, and any row that the host has taken back or that we have not heard of. */
	async catchUp(host: Host, compacting?: readonly ListedRow[]): Promise<void> {
		const [rows, isExact] = [compacting ?? (await host.rows()), compacting !== undefined];
		if (this.#isCopying) await this.#takeUpCopies(host, rows);
		this.#conversation.follow(rows, { isExact, isWhole: isExact || rows.length < MOST_LISTED });
	}

	/** Between turns the host appends a compaction's rows without a word. They are then the ones that we do not know. */
	async #takeUpCopies(host: Host, listed: readonly ListedRow[]): Promise<void> {
		const expected = this.#expected ?? [];
		const unknown = listed.map(listedRow).filter(({ uuid }) => !this.#conversation.knows(uuid));
		[this.#expected, this.#isCopying] = [undefined, false];
		if (unknown.length !== expected.length) {
			this.#sessionId = undefined;
			return void (await this.open(host));
		}
		for (const { uuid } of unknown) this.#copies.add(uuid);
		this.#conversation.addUntold(unknown.map((row, index) => ({ row, source: expected[index]?.handle })));
	}

	/** A fork's file lacks what came before the last compaction, so each conversation lists the files that have it. */
	async noteFile(host: Host): Promise<void> {
		const { transcripts = [], ...stored } = await storedIn(host);
		const { path } = await host.session();
		if (path && !transcripts.includes(path)) await host.store({ ...stored, transcripts: [...transcripts, path] });
	}

	expect(rows: ListedRow[] | undefined): void {
		this.#expected = rows && [...rows];
	}

	hostCompacted(rows: readonly ListedRow[]): void {
		this.#preserved = rows.flatMap(({ handle }) => handle ?? []);
	}

	/** A kept prompt brings its reminders along. One that says "plan mode is on" must not outlive the row that lifted it. */
	withoutEndedMode(event: Appended): Appended {
		const { message } = event;
		if (!this.#isCopying || !message.name || !this.#conversation.hasEnded(message.name)) return event;
		return { ...event, message: { ...message, content: [{ type: "text", text: ENDED_MODE }] } };
	}

	/** The host runs the user's SessionStart hooks after each compaction, though ours may have kept what they said. */
	withoutRepeat(event: Appended, { isBetweenTurns }: { isBetweenTurns: boolean }): Appended {
		const said = this.#isCopying ? saidAtStart(event.message) : undefined;
		if (said === undefined) return event;
		// In a turn the kept rows come first, and this may be one of them. Between turns we hear of them later.
		const untold = isBetweenTurns ? (this.#expected ?? []) : [];
		const toCome = untold.flatMap(({ handle }) => this.#conversation.keptWith(handle));
		const isHeld = [...this.#conversation.rows(), ...toCome].some((row) => saidAtStart(row) === said);
		return isHeld ? { ...event, message: { ...event.message, content: [] } } : event;
	}

	/** Gives the row, if it is a new one of the history. */
	add(event: Appended): Row | undefined {
		const conversation = this.#conversation;
		if (event.message.name === "compact_boundary") {
			this.#isCopying = this.#expected !== undefined;
			return void conversation.startSegment(event.uuid, this.#isCopying);
		}
		if (conversation.knows(event.uuid)) return undefined;
		const row = appendedRow(event);
		const source = row && this.#isCopying ? this.#sourceOf(row) : undefined;
		if (source) this.#copies.add(event.uuid);
		else if (row?.role === "assistant") row.reply = this.#reply[0]?.reply ?? row.uuid;
		conversation.add(event.uuid, row, source);
		if (row && !source && saidAtStart(row) !== undefined) this.#saidAtStart.push(row);
		if (row?.kind === "summary" && !source) conversation.preserve(this.#preserved);
		if (source || !row || row.kind === "reminder") return undefined;
		if (row.role === "assistant") this.#reply.push(row);
		return row;
	}

	requested(): void {
		[this.#expected, this.#isCopying, this.#reply, this.#saidAtStart] = [undefined, false, [], []];
	}

	answered(usage: ApiUsage): void {
		for (const row of this.#reply) row.usage = usage;
	}

	/** The host does not say that a row is a copy, but it appends them in the order in which we gave them. */
	#sourceOf(row: Row): string | undefined {
		if (row.isRider) return this.#conversation.sourceOfRider(row) ?? (row.kind === "reminder" ? "built" : undefined);
		const expected = this.#expected?.shift();
		if (expected) return expected.handle ?? "built";
		[this.#expected, this.#isCopying] = [undefined, false];
		return undefined;
	}
}

/** It comes from a file that anyone may have edited. */
export async function storedIn(host: Host): Promise<Stored> {
	const { mode, folds, transcripts } = await host.stored();
	return { ...(isMode(mode) && { mode }), folds: textsIn(folds), transcripts: textsIn(transcripts) };
}
