import { type Usage, usageFromTotal } from "../../host/events.ts";
import { fieldsOf } from "../../host/fields.ts";

export function usageOf(reply: unknown): Usage {
	// With a structured response, the model's message is the first of several.
	const { messages } = fieldsOf(reply);
	const message = fieldsOf(Array.isArray(messages) ? messages[0] : reply);
	const { input_tokens, output_tokens, input_token_details } = fieldsOf(message.usage_metadata);
	const { cache_read, cache_creation } = fieldsOf(input_token_details);
	return usageFromTotal({
		input: input_tokens,
		output: output_tokens,
		cacheRead: cache_read,
		cacheWrite: cache_creation,
	});
}
