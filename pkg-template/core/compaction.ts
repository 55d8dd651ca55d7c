// For a host that lets us replace its compactions. `src/compaction/` has the logic.

import type { CompactionDecision, HostState } from "generated:types";
import { optionsWithAnswers } from "./bridge/callbacks.ts";
import { withHistory } from "./bridge/histories.ts";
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
	const [plain, plainHost] = [optionsWithAnswers(history, options), plainOptions(host)];
	return withHistory(history, "read", (it) => it.decideCompaction(plain, plainHost));
}

/** A quick check after a step or a run, which saves reading the history. */
export function isCommitDue(host: HostState, heldTokens: number): boolean {
	const plain = plainOptions(host);
	return run((wasm) => wasm.isCommitDue(plain, heldTokens));
}

/** What is to follow a model's summary of these messages, in a request of at most `limit` tokens. */
export function standingAfter<M>(summary: string, messages: readonly M[], options: DigestOptions<M>, limit: number) {
	const plain = optionsWithAnswers(messages, options);
	return withHistory(messages, "read", (history) => history.standingAfter(summary, plain, limit));
}
