import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { type Usage, usageFromTotal } from "../../host/events.ts";
import type { Exchange } from "../../host/exchange.ts";
import { fieldsOf } from "../../host/fields.ts";

/** With a structured response, the model's message is the first of several. */
const messageIn = (reply: unknown): unknown => fieldsOf(fieldsOf(reply).messages)[0] ?? reply;

/** A checkpoint keeps a reply's `response_metadata`, and no provider is sent it. */
export function stampReply(reply: unknown, exchange: Pick<Exchange<BaseMessage>, "stamp">): void {
	const message = messageIn(reply);
	if (!AIMessage.isInstance(message)) return;
	const hasProviderRunTool = message.contentBlocks.some(({ type }) => type === "server_tool_call");
	const secateur = exchange.stamp(hasProviderRunTool ? undefined : usageOf(message));
	if (secateur) Object.assign(message.response_metadata, { secateur });
}

export function stampsIn(message: BaseMessage): unknown[] | undefined {
	return AIMessage.isInstance(message) ? [fieldsOf(message.response_metadata).secateur] : undefined;
}

export function usageOf(reply: unknown): Usage {
	const { input_tokens, output_tokens, input_token_details } = fieldsOf(fieldsOf(messageIn(reply)).usage_metadata);
	const { cache_read, cache_creation } = fieldsOf(input_token_details);
	return usageFromTotal({
		input: input_tokens,
		output: output_tokens,
		cacheRead: cache_read,
		cacheWrite: cache_creation,
	});
}
