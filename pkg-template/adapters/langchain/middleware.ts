import { type BaseMessage, coerceMessageLikeToMessage } from "@langchain/core/messages";
import { isLangChainTool } from "@langchain/core/tools";
import { convertToOpenAITool } from "@langchain/core/utils/function_calling";
import { type AgentMiddleware, createMiddleware, type ModelRequest } from "langchain";
import { patched } from "../../core/bridge/patch.ts";
import type { PreparedRequest } from "../../core/request.ts";
import type { Context } from "../../host/events.ts";
import type { Exchange } from "../../host/exchange.ts";
import { fieldsOf } from "../../host/fields.ts";
import type { AdapterOptions } from "../../host/options.ts";
import { Pruner } from "../../host/pruner.ts";
import { type NoteModel, writerOf } from "./note.ts";
import { outputToolsOf } from "./output-tools.ts";
import { type ModelInUse, modelInUse, observe, unwrapped, withMismatchesDropped } from "./providers.ts";
import { answerRecalls, createRecallTool, withImagesShown } from "./recall.ts";
import { stampReply, stampsIn, usageOf } from "./usage.ts";

/** Which model and conversation a request was for. `conversationId` is the run's `thread_id`. */
export interface PruningContext extends Context {
	/** LangChain's name for the model's provider. */
	provider: string;
	/** Tells apart the agents that run inside a tool, which share their parent's thread. */
	subagentId: string | undefined;
	/** The `context` that the agent was invoked with. */
	runtimeContext: unknown;
}

/** The options of `pruningMiddleware`. Functions among them get LangChain's own messages. */
export type PruningOptions = AdapterOptions<BaseMessage, PruningContext, NoteModel>;

type LangChainPruner = Pruner<BaseMessage, PruningContext, NoteModel>;

/**
 * Middleware for `createAgent` that prunes each request, marks the cache and brings the recall tool. The agent's state
 * stays whole. Put it last in the list, in place of `summarizationMiddleware`.
 *
 * @example
 * import { createAgent } from "langchain";
 * import { pruningMiddleware } from "secateur/langchain";
 *
 * const agent = createAgent({ model: "anthropic:claude-opus-4-5", tools, middleware: [pruningMiddleware()] });
 */
export function pruningMiddleware(options: PruningOptions = {}): AgentMiddleware<undefined, undefined, unknown> {
	const pruner: LangChainPruner = new Pruner("langchain", options);
	pruner.expectNoteModel((model) => Boolean(unwrapped(model).model.bindTools), "a chat model");
	const { recallName, isShadow } = pruner;
	const tools = recallName === undefined || isShadow ? [] : [createRecallTool(recallName)];
	return createMiddleware({
		name: "SecateurPruningMiddleware",
		tools,
		wrapModelCall: async (request, handler) => {
			const { sent, exchange } = await pruner.guard<Begun<typeof request>>({ sent: request }, () => {
				const ownTools = request.tools.filter((tool) => tool !== tools[0]);
				const agent = { hasTools: ownTools.length > 0 || holdsCalls(request), needsOwnCall: mustCallTool(request) };
				return begin(pruner, pruner.addsRecallTo(agent) ? request : { ...request, tools: ownTools });
			});
			const reply = await handler(sent);
			if (exchange && !isShadow) answerRecalls(reply, recallName, (args) => exchange.recall(args));
			exchange?.replied(usageOf(reply));
			if (exchange) pruner.listeners.attempt("stamping a reply", () => stampReply(reply, exchange));
			return reply;
		},
	});
}

/** Bedrock refuses a history with calls in a request that has no tools. */
const holdsCalls = ({ messages }: ModelRequest): boolean => messages.some((message) => message?.type === "tool");

const mustCallTool = ({ toolChoice }: ModelRequest): boolean => ["required", "any"].includes(String(toolChoice));

interface Begun<R> {
	sent: R;
	exchange?: Exchange<BaseMessage, PruningContext>;
}

async function begin<R extends ModelRequest>(pruner: LangChainPruner, request: R): Promise<Begun<R>> {
	const model = modelInUse(request);
	const context = contextOf(request, model);
	const exchange = await pruner.begin({
		system: request.systemMessage?.content,
		tools: [...request.tools.map(definitionOf), ...outputToolsOf(request)],
		messages: request.messages,
		context,
		isIdShared: context.subagentId !== undefined,
		observed: observe(request, model),
		stamps: { found: request.messages.map(stampsIn), stampsReply: true },
		signal: request.runtime?.signal,
	});
	const { pruned } = exchange;
	if (!pruned) return { sent: request, exchange };

	const requestFor = (prepared: PreparedRequest<BaseMessage>, receiver: ModelInUse): R => {
		const instances = prepared.messages.map((message) => coerceMessageLikeToMessage(message));
		const messages = withImagesShown(instances, receiver.provider, pruner.recallName);
		return withSettings({ ...request, messages }, prepared, model);
	};
	const sent = requestFor(pruned, model);
	exchange.writeNote(() => writerOf(request, pruner.noteModel, requestFor));
	return { sent, exchange };
}

/** Adds what pruning sets outside the messages. */
function withSettings<R extends ModelRequest>(request: R, pruned: PreparedRequest<BaseMessage>, model: ModelInUse): R {
	const { requestMarker, systemPatch, boundReasoning } = pruned;
	const marked = { ...request };
	if (systemPatch) Object.assign(marked, { systemMessage: patched([request.systemMessage], 0, systemPatch) });
	if (requestMarker) marked.modelSettings = { ...request.modelSettings, cache_control: requestMarker };
	return boundReasoning ? withMismatchesDropped(marked, model) : marked;
}

function contextOf({ runtime }: ModelRequest, { id, provider }: ModelInUse): PruningContext {
	const thread = runtime?.configurable?.thread_id;
	const conversationId = thread === undefined ? undefined : String(thread);
	// The namespace lists the nodes that the request is made within, as in `tools:ID|model_request:ID`.
	const subagentId = /.*\btools:([^|]+)\|/.exec(String(runtime?.configurable?.checkpoint_ns))?.[1];
	return { model: id, provider, conversationId, subagentId, runtimeContext: runtime?.context };
}

/** A tool as it is sent. Its `extras` can hold a cache marker. */
function definitionOf(tool: unknown): unknown {
	return isLangChainTool(tool) ? { ...convertToOpenAITool(tool), extras: fieldsOf(tool).extras } : tool;
}
