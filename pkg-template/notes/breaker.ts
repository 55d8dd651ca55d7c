import { CompactionGovernor } from "../core/rules/governor.ts";

/** A server outlives an outage, so an open breaker closes again after this long. */
const REST_MS = 10 * 60_000;

/** The governor's breaker, for something that a long-lived process keeps trying. */
export class Breaker {
	readonly #governor = new CompactionGovernor();
	#failedAt = 0;

	get isOpen(): boolean {
		if (Date.now() - this.#failedAt > REST_MS) this.#governor.reset();
		return !this.#governor.check({ tokens: 0, threshold: 0, forced: true }).compact;
	}

	recordSuccess(): void {
		this.#governor.recordSuccess({ tokensBefore: 0, freed: 0 });
	}

	recordFailure(): void {
		this.#failedAt = Date.now();
		this.#governor.recordFailure();
	}
}
