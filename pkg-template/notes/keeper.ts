// Finds, writes and waits for the notes of one request. Nothing that a writer or a store does makes it throw or hang.

import type { Warn } from "../host/listeners.ts";
import { Breaker } from "./breaker.ts";
import { Recent } from "./recent.ts";
import { holderOf, type NoteStore, type NoteStoreOf } from "./store.ts";

const DEFAULT_WAIT_MS = 5000;
const LONGEST_WRITING_MS = 120_000;
const LONGEST_STORE_CALL_MS = 2000;
const POLL_MS = 200;
/** More than the core ever shows of a note, so the rest need not be stored. */
export const MOST_NOTE_CHARACTERS = 20_000;

/** Where notes are kept, and how long they are waited for. */
export interface KeeperOptions {
	/**
	 * Where notes are kept. Give one if a conversation can outlive its process. One store can serve all users. To delete
	 * a conversation's notes later, give a function from its context to a store of its own. Make either once, and not for
	 * each request: only then is a note that is being written not asked for again. By default about the 1,000 notes used
	 * last are kept in memory, and one that is lost costs a cache miss.
	 */
	store?: NoteStore | NoteStoreOf | undefined;
	/**
	 * How long a fold waits for a note that is still being written, here or in another process with the same `store`. By
	 * default 5,000.
	 */
	waitMs?: number | undefined;
	/**
	 * Is given a promise for each note that is being written. Pass your platform's function of that name if it stops all
	 * work once the response is sent. By default there is none.
	 */
	waitUntil?: ((writing: Promise<void>) => void) | undefined;
}

/** What lasts from one request to the next. All of it is filed under keys, which only their own conversation has. */
export class Memory {
	readonly known = new Recent<string>();
	readonly writing = new Recent<{ done: Promise<void>; controller: AbortController }>();
	readonly writer = new Breaker();
	/** Two, since a store that is full or read-only still answers. */
	readonly reads = new Breaker();
	readonly writes = new Breaker();
}

export class NoteKeeper {
	/** `keys` has one for each request of the conversation so far. */
	constructor(
		private readonly keys: readonly string[],
		private readonly memory: Memory,
		private readonly options: KeeperOptions & { store?: NoteStore | undefined },
		private readonly log: Warn,
	) {}

	/** Once a read has failed, this request makes no other, and a note that it did not find may yet exist. */
	#canRead: boolean | undefined;

	/** What this process has read or written already. */
	known(key: string): string | undefined {
		return this.memory.known.get(key);
	}

	async find(key: string): Promise<string | undefined> {
		const { known, reads } = this.memory;
		const { store } = this.options;
		if (!store || known.get(key) !== undefined) return known.get(key);
		this.#canRead ??= !reads.isOpen(this.keys);
		if (!this.#canRead) return undefined;
		const answer = await this.#useStore(reads, this.keys.at(-1) ?? key, () => store.get(key));
		this.#canRead &&= answer !== undefined;
		if (typeof answer?.value === "string" && known.get(key) === undefined) known.set(key, shortened(answer.value));
		return known.get(key);
	}

	/** Also takes over the note that an earlier release stored under `formerKey`, if the store is all one person's. */
	async findOrInherit(key: string, formerKey: string): Promise<string | undefined> {
		const own = await this.find(key);
		if (own !== undefined || holderOf(this.options.store) !== "one person") return own;
		const text = await this.find(formerKey);
		return text ? this.#settle(key, text) : undefined;
	}

	/** For a past fold whose note was not found, so that it is not looked for again. */
	ruleOut(key: string): void {
		const { known, writing } = this.memory;
		if (this.#canRead !== false && !writing.get(key) && known.get(key) === undefined) known.set(key, "");
	}

	/** A note that came after its fold would cost a cache miss. So it is waited for briefly, and then ruled out. */
	async awaitAtFold(key: string, signal: AbortSignal | undefined): Promise<string | undefined> {
		const found = await this.find(key);
		if (found !== undefined) return found;
		const { known, writing, writer } = this.memory;
		const { store, waitMs = DEFAULT_WAIT_MS } = this.options;
		const mayBeWrittenElsewhere = store && holderOf(store) !== "one conversation" && !writer.isOpen(this.keys);
		const deadline = Date.now() + waitMs;
		while (known.get(key) === undefined && !signal?.aborted && Date.now() < deadline) {
			const here = writing.get(key);
			if (!here && !(mayBeWrittenElsewhere && this.#canRead)) break;
			const pause = new Promise((resolve) => setTimeout(resolve, Math.min(POLL_MS, deadline - Date.now())));
			await (here ? Promise.race([pause, here.done]) : pause.then(() => this.find(key)));
		}
		// An aborted request is never sent, so its next try can still have the note.
		if (signal?.aborted) return known.get(key);
		if (known.get(key) === undefined) this.#giveUp(key, new Error(`at its fold, the note took more than ${waitMs} ms`));
		return this.#settle(key, "");
	}

	/** Starts on a note, unless it exists or is being written. */
	write(key: string, ask: (signal: AbortSignal) => Promise<string>): void {
		const { writing } = this.memory;
		if (writing.get(key)) return;
		const controller = new AbortController();
		const done = this.#write(key, ask, controller.signal).finally(() => writing.delete(key));
		writing.set(key, { done, controller });
		try {
			this.options.waitUntil?.(done);
		} catch (error) {
			this.log("`notes.waitUntil` failed", error);
		}
	}

	async #write(key: string, ask: (signal: AbortSignal) => Promise<string>, signal: AbortSignal): Promise<void> {
		if ((await this.find(key)) !== undefined || signal.aborted) return;
		// An empty note tells every process that there is nothing to wait for.
		let note = "";
		if (!this.memory.writer.isOpen(this.keys)) {
			const timer = setTimeout(() => this.#giveUp(key, new Error("the writer did not answer")), LONGEST_WRITING_MS);
			// A note must not keep a process alive that has nothing else to do.
			(timer as { unref?(): void }).unref?.();
			try {
				const aborted = new Promise<never>((_, reject) =>
					signal.addEventListener("abort", () => reject(signal.reason)),
				);
				note = shortened(await Promise.race([ask(signal), aborted]));
				this.memory.writer.record(key, "success");
			} catch (error) {
				this.#recordFailure(key, error);
			}
			clearTimeout(timer);
		}
		await this.#settle(key, note);
	}

	/** On Workers a writer dies with the request that started it. It then never ends, and aborting it throws. */
	#giveUp(key: string, reason: Error): void {
		const writing = this.memory.writing.get(key);
		if (!writing) return;
		this.memory.writing.delete(key);
		this.#recordFailure(key, reason);
		try {
			writing.controller.abort(reason);
		} catch {}
	}

	#recordFailure(key: string, error: unknown): void {
		this.memory.writer.record(key, "failure");
		this.log("a note could not be written, so its fold goes without", error);
	}

	/** The first text under a key stands, since a request may have been sent with it. */
	async #settle(key: string, text: string): Promise<string> {
		const { known, writes } = this.memory;
		const earlier = (await this.find(key)) ?? known.get(key);
		if (earlier !== undefined) return earlier;
		known.set(key, text);
		if (!writes.isOpen(this.keys)) await this.#useStore(writes, key, () => this.options.store?.set(key, text));
		return text;
	}

	async #useStore(breaker: Breaker, key: string, call: () => unknown): Promise<{ value: unknown } | undefined> {
		let timer: ReturnType<typeof setTimeout> | undefined;
		const late = new Promise<never>((_, reject) => {
			timer = setTimeout(
				() => reject(new Error(`it took more than ${LONGEST_STORE_CALL_MS} ms`)),
				LONGEST_STORE_CALL_MS,
			);
		});
		try {
			const value = await Promise.race([call(), late]);
			breaker.record(key, "success");
			return { value };
		} catch (error) {
			breaker.record(key, "failure");
			this.log("the store of notes failed", error);
			return undefined;
		} finally {
			clearTimeout(timer);
		}
	}
}

/** Half a surrogate pair would not come back from most stores as it went in. */
const shortened = (text: string): string => text.slice(0, MOST_NOTE_CHARACTERS).replace(/\p{Surrogate}/gu, "\uFFFD");
