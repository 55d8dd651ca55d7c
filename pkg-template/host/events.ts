// What every adapter tells its user.

import type { PruneReport, RecallHit } from "../core/types.ts";

/** Which model and conversation a request was for. Each adapter adds what its host knows. */
export interface Context {
	/** The id of the model in use. */
	model: string | undefined;
	/** The host's id for the conversation, where it has one. */
	conversationId?: string | undefined;
}

/** The tokens of one request and its reply, as the provider counted them. The three kinds of input do not overlap. */
export interface Usage {
	input: number;
	output: number;
	cacheRead: number;
	cacheWrite: number;
}

export interface UsageEvent<C = Context> {
	/** The report on the request. For a note, that on the request beside which it was written. */
	report: PruneReport;
	context: C;
	usage: Usage;
	/** What the request cost, in dollars. */
	cost: number;
	/**
	 * The dollars that pruning saved on it, net of caching anew, or in shadow would have. It is negative for a request
	 * with a batch that has yet to pay, and for a note, so only sums of it mean much.
	 */
	saved: number;
	/** Whether this was the request for a note, and not one of the agent's own. */
	isNote: boolean;
}

export interface RecallEvent<C = Context> {
	/** As the model gave them. */
	args: unknown;
	found: boolean;
	/** Where the answer came from. Each index counts the messages that the host handed over, from the session's first. */
	hits: RecallHit[];
	context: C;
}

/** From the counts of a host whose `input` includes the cached tokens. A count that is missing is 0. */
export function usageFromTotal(counts: Record<keyof Usage, unknown>): Usage {
	const { input, output, cacheRead, cacheWrite } = plainUsage(counts);
	return { input: Math.max(0, input - cacheRead - cacheWrite), output, cacheRead, cacheWrite };
}

/** From the counts of a host whose `input` leaves the cached tokens out. A count that is missing is 0. */
export function plainUsage({ input, output, cacheRead, cacheWrite }: Record<keyof Usage, unknown>): Usage {
	const count = (value: unknown): number => (Number.isFinite(value) ? Math.max(0, Number(value)) : 0);
	return { input: count(input), output: count(output), cacheRead: count(cacheRead), cacheWrite: count(cacheWrite) };
}
