// For a host that lets us replace its compactions. `src/compaction/` has the logic.

import type { CompactionDecision, HostState } from "generated:types";
import { SKIPPING, withOptions } from "./bridge/callbacks.ts";
import { plainOptions } from "./bridge/options.ts";
import { run } from "./engine.ts";
import type { DigestOptions } from "./types.ts";

export type { HostState, Occasion, Replacement, SummaryAttempt } from "generated:types";

/** Whether to commit, cut, summarise or wait. `history` is the last summary and all the originals since. */
export function decideCompaction<M>(
	history: readonly M[],
	options: DigestOptions<M>,
	host: HostState,
): CompactionDecision {
	const plainHost = plainOptions(host);
	return withOptions(history, "read", options, (it, plain) => it.decideCompaction(plain, plainHost), SKIPPING);
}

/** A quick check after a step or a run, which saves reading the history. */
export function isCommitDue(host: HostState, heldTokens: number): boolean {
	const plain = plainOptions(host);
	return run((wasm) => wasm.isCommitDue(plain, heldTokens));
}

/** What is to follow a model's summary of these messages, in a request of at most `limit` tokens. */
export function standingAfter<M>(summary: string, messages: readonly M[], options: DigestOptions<M>, limit: number) {
	return withOptions(messages, "read", options, (it, plain) => it.standingAfter(summary, plain, limit), SKIPPING);
}
