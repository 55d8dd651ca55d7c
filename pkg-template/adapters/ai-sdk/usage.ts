import { plainUsage, type Usage, usageFromTotal } from "../../host/events.ts";
import { type Fields, fieldsOf } from "../../host/fields.ts";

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
