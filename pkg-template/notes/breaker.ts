import { Recent } from "./recent.ts";

const MOST_FAILURES = 3;
/** A conversation outlives an outage, so an open breaker closes again after this long. */
const REST_MS = 10 * 60_000;

/**
 * Rests something that keeps failing, for each conversation apart. Not every conversation has an id, so an outcome is
 * filed under the key of the request that had it, and a conversation is judged by the outcomes along its own keys.
 */
export class Breaker {
	/** The time of a failure, or 0 for a success. */
	readonly #failedAt = new Recent<number>();

	isOpen(keys: readonly string[]): boolean {
		const newest = keys.flatMap((key) => this.#failedAt.get(key) ?? []).slice(-MOST_FAILURES);
		return newest.filter(Boolean).length === MOST_FAILURES && Date.now() - Math.max(...newest) < REST_MS;
	}

	record(key: string, outcome: "success" | "failure"): void {
		this.#failedAt.set(key, outcome === "failure" ? Date.now() : 0);
	}
}
