// Makes the host compact before its next request, by lowering its threshold for that moment. Nothing promises that this
// works, so each try is checked, and the user's own settings are put back after each.

import type { Host, Threshold } from "./host.ts";

/** After this many tries in a row that came to nothing, batches are made only between turns. */
const MOST_FAILURES = 3;
/**
 * With fewer requests between two compactions, the host tells the model to read less, and at last ends the turn. So a
 * batch waits. If the window fills meanwhile, the host compacts by itself and the batch is made then.
 */
const LEAST_REQUESTS_APART = 3;
/** The host ends the turn in place of the next compaction that comes too soon, once this many in a row have. */
const MOST_QUICK_COMPACTIONS = 2;

export class Trigger {
	/** The user's own settings, while ours stand in their place. */
	#own: Threshold | undefined;
	#failures = 0;
	#requestsSinceCompaction = Infinity;
	#quickCompactions = 0;
	/** The threshold holds for the whole process. These agents have made a request since it was last lowered. */
	readonly #unaffected = new Set<string>();
	#wasEverSet = false;

	get isSet(): boolean {
		return this.#own !== undefined;
	}

	get hasFailed(): boolean {
		return this.#failures >= MOST_FAILURES;
	}

	/** Whether a compaction made now must last, or else the host ends the turn. */
	get isLastChance(): boolean {
		return this.#isTooSoon && this.#quickCompactions + 1 >= MOST_QUICK_COMPACTIONS;
	}

	get #isTooSoon(): boolean {
		return this.#requestsSinceCompaction < LEAST_REQUESTS_APART;
	}

	async set(host: Host, window: number): Promise<void> {
		if (this.isSet || this.hasFailed || this.#isTooSoon) return;
		this.#own = await host.threshold();
		this.#wasEverSet = true;
		this.#unaffected.clear();
		// For some models the percentage counts only beside a window.
		await host.setThreshold({ percent: "1", window: this.#own.window ?? String(window) });
	}

	async putBack(host: Host): Promise<void> {
		if (this.#own) await host.setThreshold(this.#own);
		this.#own = undefined;
	}

	/** A try is over. */
	ended({ madeBatch }: { madeBatch: boolean }): void {
		this.#failures = madeBatch ? 0 : this.#failures + 1;
	}

	compacted(): void {
		this.#quickCompactions = this.#isTooSoon ? this.#quickCompactions + 1 : 0;
		this.#requestsSinceCompaction = 0;
	}

	/** The host counts quick compactions within a turn, and starts anew with the next. */
	turnEnded(): void {
		[this.#requestsSinceCompaction, this.#quickCompactions] = [Infinity, 0];
	}

	requested(agentId: string | undefined): void {
		if (agentId === undefined) this.#requestsSinceCompaction++;
		else if (!this.isSet) this.#unaffected.add(agentId);
	}

	/** Whether another agent's compaction may be our doing. If it is not, the agent asks again after one request. */
	mayHaveReached(agentId: string): boolean {
		return this.#wasEverSet && !this.#unaffected.has(agentId);
	}
}
