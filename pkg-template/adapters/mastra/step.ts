import type { RecallResult } from "../../core/types.ts";
import type { Exchange } from "../../host/exchange.ts";
import { fieldsOf } from "../../host/fields.ts";
import { asReports } from "../../host/options.ts";
import type { Pruner } from "../../host/pruner.ts";
import { NO_HISTORY } from "../../host/recalled.ts";
import { writerOf } from "../ai-sdk/note.ts";
import type { Params, PromptMessage, ProviderModel, Streamed } from "../ai-sdk/prompt.ts";
import { type Begun, beginCall, watcher } from "../ai-sdk/request.ts";
import { overriding } from "../overriding.ts";
import type { MastraModel, ModelRequest, PruningContext, Step } from "./host.ts";
import { idsOf, storedTimeOf } from "./memory.ts";

type MastraPruner = Pruner<PromptMessage, PruningContext, string | object>;

/** Mastra's models give a stream either way. */
type Calls = Record<"doGenerate" | "doStream", (params: Params) => PromiseLike<Streamed>>;

const MODEL_REPLACED =
	"`prepareStep` or a later processor has set the step's model. Such a step is pruned, but has no `onUsage` and no " +
	"note. To keep those, choose the model in a processor that stands before this one";

/** One step of one run. Its model and its recall tool are made for it alone, so the tool reads no other's history. */
export class PrunedStep<Model extends MastraModel = MastraModel> {
	/** The step's model, with its request pruned. */
	readonly model: Model;
	readonly #pruner: MastraPruner;
	readonly #step: Step;
	#provider: string;
	#exchange: Exchange<PromptMessage, PruningContext> | undefined;
	#isModelReplaced = false;

	constructor(pruner: MastraPruner, step: Step<Model>) {
		const model = step.model as Model & Calls;
		const calling = (method: keyof Calls) => (params: Params) => this.#call(model, method, params);
		const calls = { doGenerate: calling("doGenerate"), doStream: calling("doStream") };
		this.model = overriding<Calls>(model, calls) as typeof model;
		this.#pruner = pruner;
		this.#step = step;
		this.#provider = model.provider;
	}

	recall(args: unknown): RecallResult {
		return this.#exchange?.recall(args) ?? NO_HISTORY;
	}

	/** Takes in the model that Mastra has settled on. If that is not ours, this is the last chance to prune the prompt. */
	async settle({ model, apiProviderId, prompt }: ModelRequest): Promise<PromptMessage[] | undefined> {
		// Only here does Mastra tell which API a name such as "openai/gpt-5.6-sol" leads to.
		this.#provider = apiProviderId ?? model.provider;
		if (model === this.model) return undefined;
		this.#isModelReplaced = true;
		this.#pruner.listeners.log("the model was replaced", MODEL_REPLACED);
		const { tools = {}, providerOptions, modelSettings } = this.#step;
		const definitions = Object.entries(tools).map(([name, tool]) => {
			const { description, parameters, inputSchema } = fieldsOf(tool);
			return { type: "function", name, description, inputSchema: fieldsOf(parameters ?? inputSchema).jsonSchema };
		});
		const params = { ...fieldsOf(modelSettings), prompt, tools: definitions, providerOptions } as Params;
		const { exchange, paramsFor } = await this.#begin(params, model);
		return exchange.pruned && paramsFor(exchange.pruned).prompt;
	}

	async #call(model: MastraModel & Calls, method: keyof Calls, params: Params): Promise<Streamed> {
		// A model that took the place of ours may wrap it. The prompt has then been pruned already.
		if (this.#isModelReplaced) return model[method](params);
		const sent = await this.#pruner.guard(params, async () => {
			const { exchange, paramsFor } = await this.#begin(params, model);
			exchange.writeNote(async () => {
				const writer = await noteModelOf(this.#step, this.#pruner.noteModel);
				return writerOf(writer as ProviderModel, { params, paramsFor, streams: method === "doStream" });
			});
			return exchange.pruned ? paramsFor(exchange.pruned) : params;
		});
		const result = await model[method](sent);
		if (!this.#exchange) return result;
		// Mastra keeps the connection in a hidden field of the result, which a spread would lose.
		const copy: Streamed = Object.create(Object.getPrototypeOf(result), Object.getOwnPropertyDescriptors(result));
		return Object.assign(copy, { stream: result.stream.pipeThrough(watcher(this.#exchange)) });
	}

	async #begin(params: Params, { modelId }: MastraModel): Promise<Begun<PruningContext>> {
		const [step, provider] = [this.#step, this.#provider];
		const { agent, requestContext, tools = {} } = step;
		const context = { model: modelId, provider, ...idsOf(step), agentId: agent?.id, requestContext };

		// Mastra names the tool for each subagent in this way.
		const subagents = Object.keys(tools).filter((name) => name.startsWith("agent-"));
		const defaults = { ...asReports(subagents), ...(context.conversationId && { timeOf: storedTimeOf }) };
		const begun = await beginCall(this.#pruner, { params, model: { provider } }, { context, defaults });
		this.#exchange = begun.exchange;
		return begun;
	}
}

async function noteModelOf({ model, agent, requestContext }: Step, modelConfig: unknown): Promise<MastraModel> {
	if (modelConfig === undefined) return model;
	if (!agent) throw new Error("`notes.model` needs the agent, which Mastra did not give");
	return agent.getModel({ requestContext, modelConfig });
}
