import type { FailedTurns } from "generated:types";
import { keysFor, messageTape } from "../bridge/tape.ts";
import { run } from "../engine.ts";

export const DEFAULT_KEEP_RECENT_ERROR_TURNS = 1;

export interface ContextHygieneOptions {
	/** Anything but a number ≥ 0 is the default, 1. A fraction rounds up. */
	keepRecentErrorTurns?: number | undefined;
}

export interface FailedTurnDrop {
	/** Into the input. */
	messageIndex: number;
	errorMessage: string | undefined;
}

export interface FailedTurnResult<M = unknown> {
	/** The input array itself when nothing was dropped. */
	messages: M[];
	dropped: FailedTurnDrop[];
	/** How many failed turns are left. */
	kept: number;
}

/** Whether this is an assistant turn that ended in an error and called no tool. */
export function isFailedErrorOnlyTurn(message: unknown): boolean {
	return findFailed([message], 0).dropped.length > 0;
}

/** Drops all failed turns but the newest few, so that a retry still sees why the last try failed. */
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

/** Drops failed turns from both lists of pi's compaction preparation, and gives how many. It never throws. */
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
