import { type Usage, usageFromTotal } from "../../host/events.ts";
import { fieldsOf } from "../../host/fields.ts";

export function usageOf(usage: unknown): Usage {
	const { inputTokens, outputTokens, inputTokensDetails } = fieldsOf(usage);
	// A whole reply has its details in a list, and a streamed one has them bare.
	// Through Chat Completions the SDK drops the count of cache writes, which are then priced as plain input.
	const { cached_tokens, cache_write_tokens } = fieldsOf([inputTokensDetails].flat()[0]);
	return usageFromTotal({
		input: inputTokens,
		output: outputTokens,
		cacheRead: cached_tokens,
		cacheWrite: cache_write_tokens,
	});
}
