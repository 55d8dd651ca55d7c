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
 * The messages to send for this history. It reads no clock and stores nothing: between batches, each output is the
 * previous one plus the new messages. The history is never changed, and an untouched message is the same object.
 */
export function prune<M>(history: readonly M[], options?: PruneOptions<NoInfer<M>>): PruneResult<M> {
	const { outputs, report } = withOptions(history, "prune", options, (it, plain) => it.prune(plain));
	return { messages: outputs.map((output) => materialise(output, history)), report };
}

/** A copy of `prune`'s output with cache breakpoints at the end and at the anchor, as far as there are any to spare. */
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

/** The digest of these messages as text, for a host's own compaction. `maxTokens` defaults to 16,000. */
export function digest<M>(messages: readonly M[], options?: DigestOptions<NoInfer<M>>): string {
	return withOptions(messages, "read", options, (it, plain) => it.digest(plain));
}

/** Why a provider would refuse these messages. */
export function validate(messages: readonly unknown[], options?: ValidateOptions): Violation[] {
	const plain = plainOptions(options);
	return withHistory(messages, "read", (it) => it.validate(plain));
}
