import type { Exchange } from "../../host/exchange.ts";
import { fieldsOf } from "../../host/fields.ts";
import { asReports } from "../../host/options.ts";
import type { Pruner } from "../../host/pruner.ts";
import { NO_HISTORY } from "../../host/recalled.ts";
import type { Params, PromptMessage, ProviderModel, Streamed } from "../ai-sdk/prompt.ts";
import { beginCall, watcher } from "../ai-sdk/request.ts";
import { overriding } from "../overriding.ts";
import type { MastraModel, ModelRequest, PruningContext, Step, StepChanges } from "./host.ts";
import { createRecallTool } from "./recall.ts";

type MastraPruner = Pruner<PromptMessage, PruningContext, string | object>;

/** Mastra's models give a stream either way. */
type Calls = Record<"doGenerate" | "doStream", (params: Params) => PromiseLike<Streamed>>;

const MODEL_REPLACED =
	"`prepareStep` or a later processor has set the step's model. Such a step is pruned, but has no `onUsage` and no " +
	"note. To keep those, choose the model in a processor that stands before this one";

/** One step of one run. Its model and its recall tool are made for it alone, so the tool reads no other's history. */
export class PrunedStep<Model extends MastraModel = MastraModel> {
	/** The step's model with its request pruned, and its tools with ours among them. */
	readonly changes: StepChanges<Model>;
	readonly #pruner: MastraPruner;
	readonly #step: Step;
	#provider: string;
	#exchange: Exchange<PromptMessage, PruningContext> | undefined;
	#isModelReplaced = false;

	constructor(pruner: MastraPruner, step: Step<Model>) {
		const model = step.model as Model & Calls;
		const calling = (method: keyof Calls) => (params: Params) => this.#call(model, method, params);
		const calls = { doGenerate: calling("doGenerate"), doStream: calling("doStream") };
		this.#pruner = pruner;
		this.#step = { ...step, ...this.#withRecall(step) };
		this.#provider = model.provider;
		const { tools, activeTools } = this.#step;
		const pruned = overriding<Calls>(model, calls) as typeof model;
		this.changes = { model: pruned, ...(tools !== step.tools && { tools }), ...(activeTools && { activeTools }) };
	}

	/** A step that is limited to some tools gets this one too. */
	#withRecall({ tools = {}, activeTools, toolChoice }: Step): Pick<Step, "tools" | "activeTools"> {
		const name = this.#pruner.recallName;
		const agent = { hasTools: (activeTools ?? Object.keys(tools)).length > 0, needsOwnCall: toolChoice === "required" };
		if (name === undefined || !this.#pruner.addsRecallTo(agent)) return {};
		const tool = createRecallTool(name, (args) => this.#exchange?.recall(args) ?? NO_HISTORY);
		const isLeftOut = activeTools?.length && !activeTools.includes(name);
		return { tools: { ...tools, [name]: tool }, activeTools: isLeftOut ? [...activeTools, name] : activeTools };
	}

	/** Takes in the model that Mastra has settled on. If that is not ours, this is the last chance to prune the prompt. */
	async settle({ model, apiProviderId, prompt }: ModelRequest): Promise<PromptMessage[] | undefined> {
		// Only here does Mastra tell which API a name such as "openai/gpt-5.6-sol" leads to.
		this.#provider = apiProviderId ?? model.provider;
		if (model === this.changes.model) return undefined;
		this.#isModelReplaced = true;
		this.#pruner.listeners.log("the model was replaced", MODEL_REPLACED);
		const { tools = {}, providerOptions, modelSettings } = this.#step;
		const definitions = Object.entries(tools).map(([name, tool]) => {
			const { description, parameters, inputSchema } = fieldsOf(tool);
			return { type: "function", name, description, inputSchema: fieldsOf(parameters ?? inputSchema).jsonSchema };
		});
		const params = { ...fieldsOf(modelSettings), prompt, tools: definitions, providerOptions } as Params;
		return (await this.#begin(params, model)).prompt;
	}

	async #call(model: MastraModel & Calls, method: keyof Calls, params: Params): Promise<Streamed> {
		// A model that took the place of ours may wrap it. The prompt has then been pruned already.
		if (this.#isModelReplaced) return model[method](params);
		const result = await model[method](await this.#begin(params, model, method));
		if (!this.#exchange) return result;
		// Mastra keeps the connection in a hidden field of the result, which a spread would lose.
		const copy: Streamed = Object.create(Object.getPrototypeOf(result), Object.getOwnPropertyDescriptors(result));
		return Object.assign(copy, { stream: result.stream.pipeThrough(watcher(this.#exchange)) });
	}

	/** There is no `method` where the call does not go through our model. */
	async #begin(params: Params, { modelId }: MastraModel, method?: keyof Calls): Promise<Params> {
		const [{ agent, requestContext, tools = {} }, provider] = [this.#step, this.#provider];
		const { sent, exchange } = await beginCall(this.#pruner, params, () => {
			const memory = fieldsOf(requestContext?.get("MastraMemory"));
			const [conversationId, resourceId] = [fieldsOf(memory.thread).id, memory.resourceId] as (string | undefined)[];
			// Mastra names the tool for each subagent in this way.
			const subagents = Object.keys(tools).filter((name) => name.startsWith("agent-"));
			return {
				model: { provider },
				context: { model: modelId, provider, conversationId, resourceId, agentId: agent?.id, requestContext },
				defaults: { ...asReports(subagents), ...(conversationId && { timeOf: storedTimeOf }) },
				writer: method && (() => noteModelOf(this.#step, this.#pruner.noteModel) as Promise<ProviderModel>),
				streams: method === "doStream",
			};
		});
		this.#exchange = exchange;
		return sent;
	}
}

/** When the newest part of a message was made. The times last from one request to the next only in a memory. */
function storedTimeOf({ content }: PromptMessage): number | undefined {
	const timeOf = (part: unknown) => fieldsOf(fieldsOf(fieldsOf(part).providerOptions).mastra).createdAt;
	return Array.isArray(content) ? content.map(timeOf).findLast((time) => typeof time === "number") : undefined;
}

async function noteModelOf({ model, agent, requestContext }: Step, modelConfig: unknown): Promise<MastraModel> {
	if (modelConfig === undefined) return model;
	if (!agent) throw new Error("`notes.model` needs the agent, which Mastra did not give");
	return agent.getModel({ requestContext, modelConfig });
}
