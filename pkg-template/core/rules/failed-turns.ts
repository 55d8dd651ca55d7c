import type { FailedTurns } from "generated:types";
import { keysFor, messageTape } from "../bridge/tape.ts";
import { run } from "../engine.ts";

/** The default of `keepRecentErrorTurns`. */
export const DEFAULT_KEEP_RECENT_ERROR_TURNS = 1;

/** Which failed turns stay. */
export interface ContextHygieneOptions {
	/** How many of the newest failed turns stay. A fraction rounds up. By default 1, as for anything but a number ≥ 0. */
	keepRecentErrorTurns?: number | undefined;
}

/** A failed turn that was dropped. */
export interface FailedTurnDrop {
	/** Its index in the messages that you gave. */
	messageIndex: number;
	/** The error that it ended in, if it names one. */
	errorMessage: string | undefined;
}

/** What `dropFailedErrorOnlyTurns` left, and what it dropped. */
export interface FailedTurnResult<M = unknown> {
	/** The messages that stay. It is the array that you gave if nothing was dropped. */
	messages: M[];
	/** The turns that went, oldest first. */
	dropped: FailedTurnDrop[];
	/** How many failed turns are left. */
	kept: number;
}

/** Whether this pi message is an assistant turn with `stopReason: "error"` that called no tool. */
export function isFailedErrorOnlyTurn(message: unknown): boolean {
	return findFailed([message], 0).dropped.length > 0;
}

/**
 * Drops failed turns from pi messages, but keeps the newest, so that a retry still sees why the last try failed. It
 * never changes the array that you give.
 */
export function dropFailedErrorOnlyTurns<M>(
	messages: readonly M[],
	options?: ContextHygieneOptions,
): FailedTurnResult<M> {
	const { dropped, kept } = findFailed(messages, options?.keepRecentErrorTurns);
	const gone = new Set(dropped);
	return {
		messages: gone.size === 0 ? (messages as M[]) : messages.filter((_, index) => !gone.has(index)),
		dropped: dropped.map((messageIndex) => ({ messageIndex, errorMessage: errorIn(messages[messageIndex]) })),
		kept,
	};
}

/**
 * Drops failed turns from `messagesToSummarize` and `turnPrefixMessages` of pi's compaction preparation, in place, and
 * gives how many. It never throws.
 */
export function pruneCompactionPreparation(preparation: unknown, options?: ContextHygieneOptions): number {
	let count = 0;
	for (const key of ["messagesToSummarize", "turnPrefixMessages"]) {
		try {
			const lists = preparation as Record<string, unknown[]>;
			const { messages, dropped } = dropFailedErrorOnlyTurns(lists[key] as unknown[], options);
			if (dropped.length === 0) continue;
			lists[key] = messages;
			if (lists[key] === messages) count += dropped.length;
		} catch {
			// A list that is missing or cannot be assigned counts 0.
		}
	}
	return count;
}

const errorIn = (turn: unknown): string | undefined => (turn as FailedTurnDrop).errorMessage;

function findFailed(messages: readonly unknown[], keep: unknown): FailedTurns {
	return run((wasm) => {
		// What cannot be read is no failed turn.
		const tape = messageTape(messages, keysFor(wasm, "failed"), () => {});
		return wasm.failedTurns(tape, typeof keep === "number" ? keep : undefined);
	});
}
