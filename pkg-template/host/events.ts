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
	/** The input that was neither read from the cache nor written to it. */
	input: number;
	/** The reply, its reasoning included. */
	output: number;
	/** The input that was read from the cache. */
	cacheRead: number;
	/** The input that was written to the cache. */
	cacheWrite: number;
}

/** What one request cost, and what pruning saved on it. */
export interface UsageEvent<C = Context> {
	/** What was done to the request. For a note, it is the report on the request beside which the note was written. */
	report: PruneReport;
	/** The model and the conversation that it was for. */
	context: C;
	/** Its tokens, as the provider counted them. */
	usage: Usage;
	/** What it cost in dollars, at the model's list prices or those in the `model` option. */
	cost: number;
	/**
	 * What it would have cost without pruning, less what it cost, in dollars. In shadow, it is what would have been
	 * saved. It is negative for a request that rewrites the cache, for one that follows only a recall, and for a note, so
	 * only sums mean much. What the cache markers save or cost is left out.
	 */
	saved: number;
	/** Whether this was the request for a note, and not one of the agent's own. */
	isNote: boolean;
}

/** One answered call of the recall tool. */
export interface RecallEvent<C = Context> {
	/** The call's arguments, as the model gave them. */
	args: unknown;
	/** False if nothing matched or the arguments were bad. */
	found: boolean;
	/** Where the answer came from. An index counts the messages that were searched, which need not be those you store. */
	hits: RecallHit[];
	/** Gives the message at a hit's index, as the host handed it over. */
	messageAt(index: number): unknown;
	/** The model and the conversation that it was for. */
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
