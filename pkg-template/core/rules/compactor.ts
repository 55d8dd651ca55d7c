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

/** The `items` format. */
export interface Item {
	role?: string | undefined;
	type?: string | undefined;
	content?: string | undefined;
}

export type { CompactorOptions };

export interface CompactAsyncOptions<M> {
	/** Asks a model to summarise the middle. */
	summarize(middle: M[], context: { signal: AbortSignal | undefined }): string | Promise<string>;
	signal?: AbortSignal | undefined;
}

/** A quarter of the code points, and at least 1. */
export function estimateTokens(text: string): number {
	expectString(text, "text");
	return estimateItemsTokens([{ content: text }]);
}

export function estimateItemsTokens(items: readonly Item[]): number {
	return run((wasm) => wasm.estimateItems(messageTape(items, keysFor(wasm, "message"))));
}

/** Compacts a history to the first item, one summary and the last few. */
export class Compactor {
	maxTokens: number;
	keepRecent: number;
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

	/** The same array when it is within `maxTokens` or has no middle; otherwise a new one. */
	compact<M>(history: M[]): M[] {
		const { messages, cut } = this.#opened(history);
		return this.#summarised(messages, cut, cut.format ? cut.unsummarised : cut.whole) ?? history;
	}

	/** Asks the caller's model for the summary, under the governor. When it fails or is held back, `summarize` steps in. */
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

	/** Counts the middle's items by kind and, given a format, goes on with their digest. A subclass can replace it. */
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
