import type { Exchange } from "../../host/exchange.ts";
import type { Pruner } from "../../host/pruner.ts";
import { writerOf } from "../ai-sdk/note.ts";
import type { Params, PromptMessage, ProviderModel, Streamed, StreamPart } from "../ai-sdk/prompt.ts";
import { continuesOnServer } from "../ai-sdk/providers.ts";
import { beginCall, watchPart } from "../ai-sdk/request.ts";
import { overriding } from "../overriding.ts";
import type { MastraModel, PruningContext, Step } from "./host.ts";
import { idsOf, storedTimeOf, windowWarnings } from "./memory.ts";
import type { SeenRequest } from "./recall.ts";

type MastraPruner = Pruner<PromptMessage, PruningContext, string | object>;

/** Mastra's models give a stream either way. */
type Calls = Record<"doGenerate" | "doStream", (params: Params) => PromiseLike<Streamed>>;

interface Call {
	params: Params;
	exchange?: Exchange<PromptMessage, PruningContext>;
}

/** The step's model, with its request pruned. The request as it came is left in `seen`. */
export function prunedModel<Model extends MastraModel>(pruner: MastraPruner, step: Step<Model>, seen: SeenRequest) {
	const model = step.model as Model & Calls;
	const calling = (method: keyof Calls) => async (original: Params) => {
		const { params, exchange } = await pruner.guard<Call>({ params: original }, () =>
			begin(pruner, step, original, method === "doStream"),
		);
		Object.assign(seen, { prompt: original.prompt, setting: exchange?.recallSetting });
		const result = await model[method](params);
		return exchange ? watched(result, exchange) : result;
	};
	return overriding<Calls>(model, { doGenerate: calling("doGenerate"), doStream: calling("doStream") }) as typeof model;
}

async function begin(pruner: MastraPruner, step: Step, params: Params, streams: boolean): Promise<Call> {
	if (continuesOnServer(params)) return { params };
	const { model, state, agent, requestContext } = step;
	const provider = typeof state.provider === "string" ? state.provider : model.provider;
	const context = { model: model.modelId, provider, ...idsOf(step), agentId: agent?.id, requestContext };
	const warnings = await windowWarnings(step);
	for (const { message } of warnings) pruner.listeners.log("the memory defeats the cache", message);

	const known = { context, warnings, defaults: context.conversationId ? { timeOf: storedTimeOf } : undefined };
	const { exchange, paramsFor } = await beginCall(pruner, { params, model: { provider } }, known);
	exchange.writeNote(async () => {
		const writer = await noteModelOf(step, pruner.noteModel);
		return writerOf(writer as ProviderModel, { params, paramsFor, streams });
	});
	return { params: exchange.pruned ? paramsFor(exchange.pruned) : params, exchange };
}

async function noteModelOf({ model, agent, requestContext }: Step, modelConfig: unknown): Promise<MastraModel> {
	if (modelConfig === undefined) return model;
	if (!agent) throw new Error("`notes.model` needs the agent, which Mastra did not give");
	return agent.getModel({ requestContext, modelConfig });
}

function watched(result: Streamed, exchange: Exchange<PromptMessage, PruningContext>): Streamed {
	const watcher = new TransformStream<StreamPart, StreamPart>({
		transform(part, controller) {
			// The tool has the request from `seen`, so its calls need not be noted.
			if (part.type === "finish") watchPart(exchange, part);
			controller.enqueue(part);
		},
	});
	// Mastra keeps the connection in a hidden field of the result, which a spread would lose.
	const copy: Streamed = Object.create(Object.getPrototypeOf(result), Object.getOwnPropertyDescriptors(result));
	return Object.assign(copy, { stream: result.stream.pipeThrough(watcher) });
}
