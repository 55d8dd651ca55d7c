// Gets notes written, stored and into their folds, for any host. The core says which notes are wanted and when.

import { noteKeys } from "../core/notes.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { PruneOptions } from "../core/types.ts";
import { Breaker } from "./breaker.ts";
import { abortAfter, sleep, whenAborted, within } from "./deadline.ts";
import { RecentNotes } from "./recent.ts";
import { GuardedStore, type NoteStore } from "./store.ts";

const DEFAULT_WAIT_MS = 5000;
const LONGEST_WRITING_MS = 120_000;
const POLL_MS = 200;
/** More than the core ever shows of a note, so the rest need not be stored. */
const MOST_STORED_CHARACTERS = 20_000;

export interface KeeperOptions {
	/** By default notes are kept in memory, and are lost with the process. */
	store?: NoteStore | undefined;
	/** How long a fold waits for a note that is still being written. By default 5,000. */
	waitMs?: number | undefined;
	/** Is given each note in the writing, for a runtime that stops all work once the response is sent. */
	waitUntil?: ((writing: Promise<void>) => void) | undefined;
}

interface HostKeeperOptions extends KeeperOptions {
	/** `false` where no other process writes to the store, so that a fold waits only for this one's writer. */
	isStoreShared?: boolean;
}

export interface NoteAnswer {
	text: string;
	/** A model that calls a tool has gone on with the task, so its text is no note. */
	calledTool: boolean;
}

/** Sends the note's request to a model. It must not run any tool. */
export type NoteWriter = (signal: AbortSignal) => PromiseLike<NoteAnswer>;

type Notes = Record<string, string>;

interface Writers {
	writing: Map<string, { done: Promise<void>; controller: AbortController }>;
	breaker: Breaker;
}

const writersByStore = new WeakMap<NoteStore, Writers>();

/** A server may make a middleware for each request. Those with one store must not each buy the same note. */
function writersFor(store: NoteStore | undefined): Writers {
	const writers = (store && writersByStore.get(store)) ?? { writing: new Map(), breaker: new Breaker() };
	if (store) writersByStore.set(store, writers);
	return writers;
}

/** Nothing that a writer or a store does makes it throw, or wait for long. */
export class NoteKeeper {
	readonly #options: HostKeeperOptions;
	readonly #log: (what: string, error: unknown) => void;
	readonly #known = new RecentNotes();
	readonly #writing: Writers["writing"];
	readonly #writerBreaker: Breaker;
	readonly #store: GuardedStore;

	constructor(options: HostKeeperOptions, log: (what: string, error: unknown) => void) {
		this.#options = options;
		this.#log = log;
		this.#store = new GuardedStore(options.store, log);
		const { writing, breaker } = writersFor(options.store);
		this.#writing = writing;
		this.#writerBreaker = breaker;
	}

	/** Whether the writer has failed so often that it is being rested. */
	get isResting(): boolean {
		return this.#writerBreaker.isOpen;
	}

	/** Prepares a request with all the notes that its folds have. `prepare` must pass `listsMissingNotes` on. */
	async prepare<M>(
		history: readonly M[],
		options: PruneOptions<M>,
		prepare: (notes: Notes) => PreparedRequest<M>,
	): Promise<PreparedRequest<M>> {
		const notes = this.#knownOf(history, options);
		const absent = new Set<string>();
		// A note can move the folds after it, and so the keys of their notes. Each round finds a note or is the last.
		for (;;) {
			const prepared = prepare(notes);
			const { past = [], due = [] } = prepared.missingNotes ?? {};
			const unsought = [...past, ...due].filter((key) => !absent.has(key));
			if (await collect(unsought, (key) => this.#find(key), notes)) continue;
			for (const key of unsought) absent.add(key);
			if (await collect(due, (key) => this.#awaitAtFold(key), notes)) continue;
			for (const key of past) if (this.#isSurelyAbsent(key)) this.#known.set(key, "");
			return prepared;
		}
	}

	/** Starts on a note, unless it exists or is being written. The promise never rejects, and need not be awaited. */
	write(key: string, writer: NoteWriter): Promise<void> {
		const started = this.#writing.get(key);
		if (started) return started.done;
		const controller = new AbortController();
		const done = this.#write(key, writer, controller).finally(() => this.#writing.delete(key));
		this.#writing.set(key, { done, controller });
		this.#options.waitUntil?.(done);
		return done;
	}

	async #write(key: string, writer: NoteWriter, controller: AbortController): Promise<void> {
		if ((await this.#find(key)) !== undefined) return;
		// An empty note tells every process that there is nothing to wait for.
		if (this.isResting) return void (await this.#settle(key, ""));

		const cancelDeadline = abortAfter(LONGEST_WRITING_MS, controller, "the writer did not answer");
		let note = "";
		try {
			const { text, calledTool } = await Promise.race([writer(controller.signal), whenAborted(controller.signal)]);
			if (calledTool) throw new Error("the writer called a tool");
			if (text.trim() === "") throw new Error("the writer gave no text");
			note = shortened(text);
			this.#writerBreaker.recordSuccess();
		} catch (error) {
			this.#writerBreaker.recordFailure();
			this.#log("a note could not be written, so its fold goes without", error);
		}
		cancelDeadline();
		await this.#settle(key, note);
	}

	/** A note that came after its fold would cost a cache miss. So it is waited for briefly, and then ruled out. */
	async #awaitAtFold(key: string): Promise<string> {
		const { waitMs = DEFAULT_WAIT_MS, store, isStoreShared = true } = this.#options;
		const writing = this.#writing.get(key);
		if (writing) {
			await within(waitMs, "at its fold, the note", () => writing.done).catch((late) => writing.controller.abort(late));
			await writing.done;
		} else if (store && isStoreShared) {
			// Another process may be writing it.
			const deadline = Date.now() + waitMs;
			while (Date.now() < deadline && !this.isResting && !this.#store.isResting) {
				await sleep(Math.min(POLL_MS, waitMs));
				if ((await this.#find(key)) !== undefined) break;
			}
		}
		return this.#settle(key, "");
	}

	/** The first text under a key stands, since a request may have been sent with it. */
	async #settle(key: string, text: string): Promise<string> {
		const earlier = (await this.#find(key)) ?? this.#known.get(key);
		if (earlier !== undefined) return earlier;
		this.#known.set(key, text);
		await this.#store.set(key, text);
		return text;
	}

	async #find(key: string): Promise<string | undefined> {
		const known = this.#known.get(key);
		if (known !== undefined) return known;
		const stored = await this.#store.get(key);
		if (stored !== undefined) this.#known.set(key, shortened(stored));
		return this.#known.get(key);
	}

	/** Whether a note that was not found can be taken not to exist. While the store fails, it may. */
	#isSurelyAbsent(key: string): boolean {
		return !this.#store.lastReadFailed && !this.#writing.has(key) && this.#known.get(key) === undefined;
	}

	#knownOf<M>(history: readonly M[], options: PruneOptions<M>): Notes {
		const notes: Notes = {};
		for (const key of keysOf(history, options)) {
			const text = this.#known.get(key);
			if (text !== undefined) notes[key] = text;
		}
		return notes;
	}
}

/** Adds what `seek` finds to `notes`, and says whether any of it can change the request. */
async function collect(keys: string[], seek: (key: string) => Promise<string | undefined>, notes: Notes) {
	const texts = await Promise.all(keys.map(seek));
	for (const [index, key] of keys.entries()) {
		const text = texts[index];
		if (text !== undefined) notes[key] = text;
	}
	return texts.some(Boolean);
}

/** A history that cannot be read has no keys. `prepare` then reports the fault, and lists the notes that it lacks. */
function keysOf<M>(history: readonly M[], options: PruneOptions<M>): string[] {
	try {
		return noteKeys(history, options);
	} catch {
		return [];
	}
}

/** Half a surrogate pair would not come back from most stores as it went in. */
const shortened = (text: string): string => text.slice(0, MOST_STORED_CHARACTERS).replace(/\p{Surrogate}/gu, "\uFFFD");
