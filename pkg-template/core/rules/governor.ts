import type {
	CompactionOutcome,
	GovernorOptions,
	GovernorQuery,
	GovernorVerdict,
	GovernorState as StoredState,
} from "generated:types";
import { plainOptions } from "../bridge/options.ts";
import { run } from "../engine.ts";

/** The default of a governor's `maxFailures`. */
export const MAX_CONSECUTIVE_COMPACTION_FAILURES = 3;
/** The default of a governor's `regrowthFactor`. */
export const COMPACTION_REGROWTH_FACTOR = 1.5;
/** The default of a governor's `freedEpsilon`. */
export const COMPACTION_FREED_EPSILON = 256;

export type { GovernorOptions, GovernorVerdict };

/** Plain JSON, to store and pass back as the `state` option. */
export type GovernorState = Required<StoredState>;

/** Says when to compact: never after repeated failures, and not again soon after a poor compaction. */
export class CompactionGovernor {
	readonly #options: GovernorOptions;

	constructor(options?: GovernorOptions) {
		const plain = plainOptions(options);
		this.#options = { ...plain, state: stateAfter(plain) };
	}

	/** Plain JSON, to store and pass back as the `state` option. */
	get state(): GovernorState {
		return stateAfter(this.#options);
	}

	/** Says whether to compact now. After a try, call `recordSuccess` or `recordFailure`. */
	check(context: GovernorQuery): GovernorVerdict {
		const query = plainOptions(context);
		return run((wasm) => wasm.governorVerdict(this.#options, query));
	}

	/**
	 * Records a compaction. It clears the count of failures in a row, and the next waits for the context to grow again.
	 */
	recordSuccess(outcome: CompactionOutcome): void {
		this.#options.state = stateAfter(this.#options, "success", plainOptions(outcome));
	}

	/** Records a compaction that failed. */
	recordFailure(): void {
		this.#options.state = stateAfter(this.#options, "failure");
	}

	/** Forgets all earlier tries, as for a new task. */
	reset(): void {
		this.#options.state = stateAfter(this.#options, "reset");
	}
}

function stateAfter(
	governor: GovernorOptions | undefined,
	event?: "success" | "failure" | "reset",
	outcome?: CompactionOutcome,
): GovernorState {
	return run((wasm) => wasm.governorState(governor, event, outcome));
}
