import { Breaker } from "./breaker.ts";
import { within } from "./deadline.ts";

const LONGEST_CALL_MS = 2000;

/** Where notes are kept. A `Map` is one, and so are most key-value clients. Either function may be async. */
export interface NoteStore {
	/** Anything but a string counts as no note. */
	get(key: string): string | null | undefined | PromiseLike<string | null | undefined>;
	set(key: string, text: string): unknown;
}

/** The user's store, if there is one. No fault of its own makes this throw, or wait for long. */
export class GuardedStore {
	lastReadFailed = false;
	readonly #store: NoteStore | undefined;
	readonly #log: (what: string, error: unknown) => void;
	/** Two, since a store that is full or read-only still answers. */
	readonly #reads = new Breaker();
	readonly #writes = new Breaker();

	constructor(store: NoteStore | undefined, log: (what: string, error: unknown) => void) {
		this.#store = store;
		this.#log = log;
	}

	get isResting(): boolean {
		return this.#reads.isOpen;
	}

	async get(key: string): Promise<string | undefined> {
		const answer = await this.#try(this.#reads, () => this.#store?.get(key));
		this.lastReadFailed = answer === undefined;
		return typeof answer?.value === "string" ? answer.value : undefined;
	}

	async set(key: string, text: string): Promise<void> {
		await this.#try(this.#writes, () => this.#store?.set(key, text));
	}

	async #try(breaker: Breaker, call: () => unknown): Promise<{ value: unknown } | undefined> {
		if (breaker.isOpen) return undefined;
		try {
			const value = await within(LONGEST_CALL_MS, "the store", call);
			breaker.recordSuccess();
			return { value };
		} catch (error) {
			breaker.recordFailure();
			this.#log("the store of notes failed", error);
			return undefined;
		}
	}
}
