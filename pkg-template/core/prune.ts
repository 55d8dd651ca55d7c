import { withOptions } from "./bridge/callbacks.ts";
import { withHistory } from "./bridge/histories.ts";
import { plainOptions } from "./bridge/options.ts";
import { materialise } from "./bridge/patch.ts";
import type {
	DigestOptions,
	MarkCacheOptions,
	PruneOptions,
	PruneReport,
	PruneResult,
	ValidateOptions,
	Violation,
} from "./types.ts";

/**
 * Gives the messages to send for a history. Call it before each request, with the whole history, which it never
 * changes.
 *
 * Old work folds into a digest, but only when that pays for the cache miss or a limit needs it. Such edits come in rare
 * batches. Between them each output is the previous one plus the new messages, so the provider's cache holds. The same
 * history and options always give the same output, in any process.
 *
 * It throws a `SecateurError` for a bad option or a message that it cannot read.
 *
 * @example
 * import { prune } from "secateur";
 *
 * const { messages, report } = prune(history, { model: "claude-opus-4-5", recall: true });
 * console.log(`Sending ${messages.length} messages: ${report.tokensAfter} of ${report.tokensBefore} tokens`);
 */
export function prune<M>(history: readonly M[], options?: PruneOptions<NoInfer<M>>): PruneResult<M> {
	const { outputs, report } = withOptions(history, "prune", options, (it, plain) => it.prune(plain));
	return { messages: outputs.map((output) => materialise(output, history)), report };
}

/**
 * Gives a copy of `prune`'s output with cache breakpoints, without which Claude caches nothing. One goes at the end,
 * and one at `report.cacheAnchor`, where the cache outlasts the next batch of edits.
 *
 * It keeps your own markers, and never goes past the four that a request may hold. It adds none for the formats `"pi"`,
 * `"gemini"` and `"items"`, or for a model whose cache takes no breakpoints.
 *
 * @example
 * import { markCache, prune } from "secateur";
 *
 * const options = { format: "anthropic", model: "claude-opus-4-5" } as const;
 * const { messages, report } = prune(history, options);
 * const toSend = markCache(messages, report, options);
 */
export function markCache<M>(
	messages: readonly M[],
	report: Partial<Pick<PruneReport, "cacheAnchor" | "format" | "transient">>,
	options?: MarkCacheOptions,
): M[] {
	const { cacheAnchor, format } = plainOptions({ cacheAnchor: report?.cacheAnchor, format: report?.format });
	const { transient } = plainOptions({ transient: report?.transient });
	const plain = plainOptions(options);
	const outputs = withHistory(messages, "mark", (it) => it.markCache(cacheAnchor, format, transient, plain));
	return outputs.map((output) => materialise(output, messages));
}

/**
 * Gives the record of these messages as one text, to use in place of a model's summary: what was said, in its own
 * words, and a line for each call. It carries an earlier digest on, and holds the newest to-do list. It is empty if
 * `maxTokens` leaves no room even for its frame.
 *
 * @example
 * import { digest } from "secateur";
 *
 * const summary = digest(history, { maxTokens: 8000, sections: { goal: "Ship the coupon export." } });
 */
export function digest<M>(messages: readonly M[], options?: DigestOptions<NoInfer<M>>): string {
	return withOptions(messages, "read", options, (it, plain) => it.digest(plain));
}

/**
 * Lists why a provider would refuse these messages. The list is empty if no fault is found, and `prune` never adds to
 * it. Each entry's `rule` is one of these, as far as it holds for the format and the model:
 *
 * - Calls: `unanswered-call`, `orphan-result`, `late-result`, `call-without-program`, `empty-calls`,
 *   `call-after-model`, `split-responses`, `text-before-result`.
 * - Turns: `first-not-user`, `last-is-assistant`, `roles-not-alternating`, `system-misplaced`, `compaction-misplaced`,
 *   `consecutive-updates`.
 * - Content: `empty-message`, `empty-text`, `lone-surrogate`, `citation-without-source`, `document-without-text`.
 * - Reasoning: `thinking-only`, `unsigned-thinking`, `missing-reasoning`, `missing-signature`,
 *   `reasoning-without-item`, `call-without-reasoning`.
 * - Cache markers: `too-many-breakpoints`, `misplaced-breakpoint`, `breakpoint-order`.
 * - With a known `model`: `too-many-tokens`, `too-many-bytes`, `too-many-images`.
 *
 * The SDKs of `"pi"`, `"opencode"`, `"ai-sdk"` and `"langchain"` mend small faults themselves, so fewer rules hold for
 * those.
 *
 * @example
 * import { validate } from "secateur";
 *
 * for (const { messageIndex, message } of validate(history, { format: "anthropic" })) {
 *   console.warn(`message ${messageIndex}: ${message}`);
 * }
 */
export function validate(messages: readonly unknown[], options?: ValidateOptions): Violation[] {
	const plain = plainOptions(options);
	return withHistory(messages, "read", (it) => it.validate(plain));
}
