import type { LanguageModelMiddleware } from "ai";
import type { AdapterOptions } from "../options.ts";
import { Pruner } from "../pruner.ts";
import type { PromptMessage } from "./prompt.ts";
import { continuesOnServer, markersFor, withMismatchesDropped } from "./providers.ts";
import { answerMissedRecalls, withImagesShown } from "./recall.ts";

export type PruningOptions = AdapterOptions<PromptMessage>;

/** Middleware for `wrapLanguageModel` that prunes each request. The messages that you store stay whole. */
export function pruningMiddleware(options: PruningOptions = {}): LanguageModelMiddleware {
	const pruner = new Pruner<PromptMessage>("ai-sdk", options);
	return {
		specificationVersion: "v4",
		transformParams: async ({ params, model }) =>
			pruner.guard(params, () => {
				if (continuesOnServer(params)) return params;
				const { prompt, tools = [] } = params;
				const { messages, boundReasoning } = pruner.prepare({
					tools,
					messages: pruner.guard(prompt, () => answerMissedRecalls(prompt, pruner.recallName)),
					modelId: model.modelId,
					toolNames: tools.map((tool) => tool.name),
					markers: markersFor(params, model.provider),
				});
				const pruned = { ...params, prompt: withImagesShown(messages, model.provider, pruner.recallName) };
				return boundReasoning ? withMismatchesDropped(pruned, model.provider) : pruned;
			}),
	};
}
