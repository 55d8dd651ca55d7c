import type { LanguageModelMiddleware } from "ai";
import { fieldsOf } from "../fields.ts";
import type { AdapterOptions } from "../options.ts";
import { expectRecall } from "../page-bounds.ts";
import { Pruner } from "../pruner.ts";
import type { PromptMessage } from "./prompt.ts";
import { continuesOnServer, markersFor, withMismatchesDropped } from "./providers.ts";
import { answerMissedRecalls, withImagesShown } from "./recall.ts";

export type PruningOptions = AdapterOptions<PromptMessage>;

/** Middleware for `wrapLanguageModel` that prunes each request. The messages that you store stay whole. */
export function pruningMiddleware(options: PruningOptions = {}): LanguageModelMiddleware {
	const pruner = new Pruner<PromptMessage>("ai-sdk", options);
	/** By request: the largest page of a recall that its reply can ask for. */
	const recallTokensOf = new WeakMap<object, number>();
	const noteRecall = (params: object, part: { type: string }): void => {
		const { toolName, toolCallId, input } = fieldsOf(part);
		if (part.type !== "tool-call" || toolName !== pruner.recallName) return;
		const maxTokens = recallTokensOf.get(params);
		if (maxTokens !== undefined) expectRecall(toolCallId, input, maxTokens);
	};
	return {
		specificationVersion: "v4",
		transformParams: async ({ params, model }) =>
			pruner.guard(params, () => {
				if (continuesOnServer(params)) return params;
				const { prompt, tools = [] } = params;
				const { messages, boundReasoning, recallTokens } = pruner.prepare({
					tools,
					messages: pruner.guard(prompt, () => answerMissedRecalls(prompt, pruner.recallName)),
					modelId: model.modelId,
					toolNames: tools.map((tool) => tool.name),
					markers: markersFor(params, model),
				});
				const pruned = { ...params, prompt: withImagesShown(messages, model.provider, pruner.recallName) };
				const sent = boundReasoning ? withMismatchesDropped(pruned, model.provider) : pruned;
				recallTokensOf.set(sent, recallTokens);
				return sent;
			}),
		wrapGenerate: async ({ doGenerate, params }) => {
			const result = await doGenerate();
			for (const part of result.content) noteRecall(params, part);
			return result;
		},
		wrapStream: async ({ doStream, params }) => {
			const result = await doStream();
			const watcher = new TransformStream({
				transform(part, controller) {
					noteRecall(params, part);
					controller.enqueue(part);
				},
			});
			return { ...result, stream: result.stream.pipeThrough(watcher) };
		},
	};
}
