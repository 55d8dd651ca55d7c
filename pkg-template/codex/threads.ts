// Each thread's history as Codex last sent it, for recall to read.

/** A recall follows its own thread's request at once, so only idle threads are let go. */
const MOST_BYTES = 256 * 2 ** 20;

/** Codex starts a new window each time that it compacts, and then never sends the old one's items again. */
interface Window {
	id: string;
	body: Uint8Array;
}

export interface Thread {
	/** The oldest first. */
	windows: Window[];
	/** The largest page of a recall that its next request can hold. */
	recallTokens: number | undefined;
}

export class Threads {
	/** The least recently used first. */
	readonly #threads = new Map<string, Thread>();

	get(id: string): Thread | undefined {
		return this.#threads.get(id);
	}

	remember(id: string, window: Window, recallTokens: number | undefined): void {
		const windows = this.get(id)?.windows ?? [];
		// The user may have gone back to an earlier window. The later ones are then no part of the thread.
		const place = windows.findIndex((it) => it.id === window.id);
		this.#threads.delete(id);
		this.#threads.set(id, { windows: [...(place < 0 ? windows : windows.slice(0, place)), window], recallTokens });
		for (const oldest of this.#threads.keys()) {
			if (oldest === id || this.#bytes() <= MOST_BYTES) break;
			this.#threads.delete(oldest);
		}
	}

	#bytes(): number {
		const windows = [...this.#threads.values()].flatMap((thread) => thread.windows);
		return windows.reduce((sum, { body }) => sum + body.length, 0);
	}
}
