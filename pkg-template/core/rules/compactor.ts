import type { CompactionCut, CompactorOptions, Middle } from "generated:types";
import { withHistory } from "../bridge/histories.ts";
import { expectString, plainOptions } from "../bridge/options.ts";
import { materialise } from "../bridge/patch.ts";
import { keysFor, messageTape, wholeTape } from "../bridge/tape.ts";
import { run } from "../engine.ts";
import { SecateurError } from "../error.ts";
import type { Format } from "../types.ts";
import { CompactionGovernor } from "./governor.ts";
import { regrouped } from "./turns.ts";

/** A message in the plain `"items"` format. */
export interface Item {
	/** Who it is from, such as `"user"` or `"assistant"`. */
	role?: string | undefined;
	/** `"message"`, `"tool_call"` or `"tool_result"`. */
	type?: string | undefined;
	/** Its text. */
	content?: string | undefined;
}

export type { CompactorOptions };

/** How `compactAsync` gets a model's summary. */
export interface CompactAsyncOptions<M> {
	/**
	 * Asks a model to summarise the messages that are to go. If it throws or gives no text, the built-in summary is used.
	 */
	summarize(
		middle: M[],
		context: {
			/** The `signal` that you gave, to pass on to the model. */
			signal: AbortSignal | undefined;
		},
	): string | Promise<string>;
	/** An abort makes `compactAsync` reject, and counts as no failure. By default there is none. */
	signal?: AbortSignal | undefined;
}

/** A rough size of a text: a quarter of its code points, and at least 1. `countTokens` gives an exact one. */
export function estimateTokens(text: string): number {
	expectString(text, "text");
	return estimateItemsTokens([{ content: text }]);
}

/** A rough size of some items: the sum of `estimateTokens` over their `content`. */
export function estimateItemsTokens(items: readonly Item[]): number {
	return run((wasm) => wasm.estimateItems(messageTape(items, keysFor(wasm, "message"))));
}

/** Compacts a history that has grown past `maxTokens` to its first message, one summary and its last few. */
export class Compactor {
	/** A history of more tokens than this is compacted. */
	maxTokens: number;
	/** How many of the newest messages stay. */
	keepRecent: number;
	/** Holds back `compactAsync`'s calls of a model after repeated failures, or soon after the last one. */
	readonly governor: CompactionGovernor = new CompactionGovernor();
	readonly #options: CompactorOptions;
	/** What `summarize` must know of the history around the middle that it is given. */
	#surroundings: { format?: Format | undefined; keptTokens: number } = { keptTokens: 0 };

	constructor(options?: CompactorOptions) {
		const plain = plainOptions(options);
		// A bad option is refused now, not at the first compaction.
		withHistory([], "read", (it) => it.compactionCut(plain));
		this.#options = { ...plain };
		this.maxTokens = options?.maxTokens ?? 4000;
		this.keepRecent = options?.keepRecent ?? 4;
	}

	/** Gives the compacted history as a new array, or the same array if it is within `maxTokens` or nothing can go. */
	compact<M>(history: M[]): M[] {
		const { messages, cut } = this.#opened(history);
		return this.#summarised(messages, cut, cut.format ? cut.unsummarised : cut.whole) ?? history;
	}

	/**
	 * Like `compact`, with a summary by your own model. If that fails, or `governor` holds it back, earlier summaries
	 * stay and the rest gets the built-in one.
	 */
	async compactAsync<M>(history: M[], options: CompactAsyncOptions<M>): Promise<M[]> {
		if (typeof options?.summarize !== "function")
			throw new SecateurError("invalid-option", "option `summarize` must be a function");
		const { signal } = options;
		signal?.throwIfAborted();
		const { messages, cut } = this.#opened(history);
		const { tokens, whole } = cut;
		if (whole.start >= whole.end) return history;
		if (this.governor.check({ tokens, threshold: this.maxTokens }).compact) {
			try {
				const summary = await options.summarize(messages.slice(whole.start, whole.end), { signal });
				if (summary.trim() === "") throw new Error("the summary is empty");
				const compacted = this.#spliced(messages, cut, whole, summary, true);
				this.governor.recordSuccess({ tokensBefore: tokens, freed: tokens - this.#cut(compacted).tokens });
				return compacted;
			} catch {
				// An abort is the caller's wish, not the summariser's failure.
				signal?.throwIfAborted();
				this.governor.recordFailure();
			}
		}
		return this.#summarised(messages, cut, cut.unsummarised) ?? history;
	}

	/**
	 * The built-in summary of the messages that go: their count by kind and, given a format, their digest. A subclass can
	 * replace it.
	 */
	summarize(middle: readonly unknown[]): string {
		const { format, keptTokens } = this.#surroundings;
		const settings = this.#settings(format);
		return withHistory(middle, "read", (it) => it.compactionSummary(settings, keptTokens));
	}

	#settings(detected?: Format): CompactorOptions {
		const { maxTokens, keepRecent } = this;
		return plainOptions({ ...this.#options, format: this.#options.format ?? detected, maxTokens, keepRecent });
	}

	#cut(history: readonly unknown[]): CompactionCut {
		const settings = this.#settings();
		return withHistory(history, "read", (it) => it.compactionCut(settings));
	}

	/** The messages to compact, in which each earlier summary is one of its own, and where to cut them. */
	#opened<M>(history: M[]): { messages: M[]; cut: CompactionCut } {
		const cut = this.#cut(history);
		if (!cut.joinsNeighbours || cut.tokens <= this.maxTokens) return { messages: history, cut };
		const messages = regrouped(history, "summariesApart");
		return { messages, cut: this.#cut(messages) };
	}

	#summarised<M>(history: M[], cut: CompactionCut, middle: Middle): M[] | undefined {
		if (middle.start >= middle.end) return undefined;
		this.#surroundings = { format: cut.format, keptTokens: middle.keptTokens };
		try {
			return this.#spliced(history, cut, middle, this.summarize(history.slice(middle.start, middle.end)), false);
		} finally {
			this.#surroundings = { keptTokens: 0 };
		}
	}

	#spliced<M>(history: M[], cut: CompactionCut, middle: Middle, summary: string, isByModel: boolean): M[] {
		expectString(summary, "the summary");
		const [tape, settings] = [wholeTape(summary), this.#settings()];
		const byModel = isByModel ? middle : undefined;
		const message = withHistory(history, "read", (it) =>
			it.compactionMessage(tape, settings, byModel?.start, byModel?.end),
		);
		const spliced = [...history.slice(0, middle.start), materialise(message, history), ...history.slice(middle.end)];
		return cut.joinsNeighbours ? regrouped(spliced, "neighboursJoined") : spliced;
	}
}
