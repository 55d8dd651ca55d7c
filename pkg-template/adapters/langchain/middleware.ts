import { type BaseMessage, coerceMessageLikeToMessage } from "@langchain/core/messages";
import { isLangChainTool } from "@langchain/core/tools";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { type AgentMiddleware, createMiddleware, type ModelRequest } from "langchain";
import { withPatches } from "../../core/bridge/patch.ts";
import { fieldsOf } from "../fields.ts";
import type { AdapterOptions } from "../options.ts";
import { expectRecall } from "../page-bounds.ts";
import { Pruner } from "../pruner.ts";
import { continuesOnServer, markersFor, modelInUse, withMismatchesDropped } from "./providers.ts";
import { createRecallTool, withImagesShown } from "./recall.ts";

export type PruningOptions = AdapterOptions<BaseMessage>;

/** Middleware for `createAgent` that prunes each request and brings the recall tool. The agent's state stays whole. */
export function pruningMiddleware(options: PruningOptions = {}): AgentMiddleware<undefined, undefined, unknown> {
	const pruner = new Pruner<BaseMessage>("langchain", options);
	return createMiddleware({
		name: "SecateurPruningMiddleware",
		tools: pruner.recallName === undefined ? [] : [createRecallTool(pruner.recallName)],
		wrapModelCall: async (request, handler) => {
			const { sent, recallTokens } = pruner.guard<Pruned<typeof request>>({ sent: request }, () =>
				pruneRequest(pruner, request),
			);
			const reply = await handler(sent);
			for (const { name, id, args } of reply?.tool_calls ?? []) {
				if (name === pruner.recallName && recallTokens !== undefined) expectRecall(id, args, recallTokens);
			}
			return reply;
		},
	});
}

interface Pruned<R> {
	sent: R;
	/** The largest page of a recall that the reply can ask for. */
	recallTokens?: number;
}

function pruneRequest<R extends ModelRequest>(pruner: Pruner<BaseMessage>, request: R): Pruned<R> {
	const model = modelInUse(request);
	if (continuesOnServer(model)) return { sent: request };

	const { messages, requestMarker, systemPatch, boundReasoning, recallTokens } = pruner.prepare({
		system: request.systemMessage?.content,
		tools: request.tools.map(definitionOf),
		messages: request.messages,
		modelId: model.id,
		toolNames: request.tools.map((tool) => fieldsOf(tool).name),
		markers: markersFor(model),
	});
	const instances = messages.map((message) => coerceMessageLikeToMessage(message));
	const pruned: R = { ...request, messages: withImagesShown(instances, model.provider, pruner.recallName) };
	if (systemPatch)
		Object.assign(pruned, {
			systemMessage: withPatches([request.systemMessage], [{ index: 0, patch: systemPatch }])[0],
		});
	if (requestMarker) pruned.modelSettings = { ...request.modelSettings, cache_control: requestMarker };
	return { sent: boundReasoning ? withMismatchesDropped(pruned, model) : pruned, recallTokens };
}

/** A tool as it is sent. Its `extras` can hold a cache marker. */
function definitionOf(tool: unknown): unknown {
	return isLangChainTool(tool) ? { ...convertToOpenAITool(tool), extras: fieldsOf(tool).extras } : tool;
}
