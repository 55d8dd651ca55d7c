// One call of an AI SDK model, from the params to the reply. Hosts that are built on the AI SDK come here too.

import type { PreparedRequest } from "../../core/request.ts";
import { type Context, plainUsage, type Usage, usageFromTotal } from "../../host/events.ts";
import type { Exchange } from "../../host/exchange.ts";
import { type Fields, fieldsOf } from "../../host/fields.ts";
import type { HostRequest, Pruner } from "../../host/pruner.ts";
import type { FindWriter } from "../../notes/index.ts";
import { withImagesShown } from "./images.ts";
import type { Params, PromptMessage, StreamPart } from "./prompt.ts";
import { observe, withMismatchesDropped } from "./providers.ts";

/** The params that send a request of the exchange's: the pruned one, or the one that asks for a note. */
export type ParamsFor = (request: PreparedRequest<PromptMessage>) => Params;

export type WriterFor = (paramsFor: ParamsFor) => ReturnType<FindWriter<PromptMessage>>;

interface Call<C> extends Pick<HostRequest<PromptMessage, C>, "context" | "defaults"> {
	params: Params;
	model: { provider: string };
	/** Left out, no note is asked for. */
	writerFor?: WriterFor | undefined;
}

export async function beginCall<C extends Context>(
	pruner: Pruner<PromptMessage, C>,
	{ params, model, writerFor, ...known }: Call<C>,
): Promise<{ sent: Params; exchange: Exchange<PromptMessage, C> }> {
	const { prompt: messages, tools = [], abortSignal: signal } = params;
	const exchange = await pruner.begin({ ...known, tools, messages, signal, observed: observe(params, model) });
	const paramsFor: ParamsFor = ({ messages, boundReasoning }) => {
		const pruned = { ...params, prompt: withImagesShown(messages, model.provider, pruner.recallName) };
		return boundReasoning ? withMismatchesDropped(pruned, model.provider) : pruned;
	};
	if (writerFor) exchange.writeNote(() => writerFor(paramsFor));
	return { sent: exchange.pruned ? paramsFor(exchange.pruned) : params, exchange };
}

/** Passes on a streamed reply part by part, and tells the exchange of its end. */
export function watcher<C extends Context>(
	exchange: Exchange<PromptMessage, C>,
	change = (part: StreamPart): StreamPart => part,
): TransformStream<StreamPart, StreamPart> {
	return new TransformStream({
		transform(part, controller) {
			if (part.type === "finish") exchange.replied(usageOf(part.usage, part.providerMetadata));
			controller.enqueue(change(part));
		},
	});
}

export function usageOf(usage: unknown, providerMetadata?: unknown): Usage {
	const { inputTokens, outputTokens } = fieldsOf(usage);
	if (typeof inputTokens === "number") return usageOfVersion5(fieldsOf(usage), fieldsOf(providerMetadata));
	const { total, noCache, cacheRead, cacheWrite } = fieldsOf(inputTokens);
	const counted = usageFromTotal({ input: total, output: fieldsOf(outputTokens).total, cacheRead, cacheWrite });
	return total === undefined && typeof noCache === "number" ? { ...counted, input: noCache } : counted;
}

/** Mastra still runs the models of AI SDK 5. There Claude's input leaves the cached tokens out, and that of others does not. */
function usageOfVersion5(
	{ inputTokens, outputTokens, cachedInputTokens }: Fields,
	{ anthropic, bedrock }: Fields,
): Usage {
	const cacheWrite =
		fieldsOf(anthropic).cacheCreationInputTokens ?? fieldsOf(fieldsOf(bedrock).usage).cacheWriteInputTokens;
	const counts = { input: inputTokens, output: outputTokens, cacheRead: cachedInputTokens, cacheWrite };
	return anthropic || bedrock ? plainUsage(counts) : usageFromTotal(counts);
}
