import { fieldsOf } from "../../host/fields.ts";
import { type AdapterOptions, refuse } from "../../host/options.ts";
import { Pruner } from "../../host/pruner.ts";
import type { PromptMessage } from "../ai-sdk/prompt.ts";
import type { MastraModel, MastraPromptMessage, PruningContext, PruningProcessor, Step, StepChanges } from "./host.ts";
import { prunedModel } from "./model.ts";
import { createRecallTool, type SeenRequest } from "./recall.ts";

/** `notes.model` is anything that an agent's `model` can be. */
export type PruningOptions = AdapterOptions<MastraPromptMessage, PruningContext, string | object>;

/**
 * An input processor that prunes each request, and brings the recall tool. What the memory stores stays whole.
 *
 * It prunes at the model, where the tools and options are final, so that the request for a note can repeat them.
 */
export function pruningProcessor(options: PruningOptions = {}): PruningProcessor {
	const pruner = new Pruner<PromptMessage, PruningContext, string | object>("ai-sdk", options);
	checkNoteModel(pruner.noteModel);
	return {
		id: "secateur",
		processInputStep: <Model extends MastraModel>(step: Step<Model>) =>
			pruner.guard<StepChanges<Model>>({}, () => {
				if (step.model.specificationVersion === "v1") throw new Error("the models of AI SDK 4 are not supported");
				const seen: SeenRequest = {};
				const model = prunedModel(pruner, step, seen);
				const name = pruner.isShadow ? undefined : pruner.recallName;
				return name === undefined ? { model } : { model, ...withTool(step, name, createRecallTool(name, seen)) };
			}),
		// Only here does Mastra tell which API a name such as "openai/gpt-5.6-sol" leads to.
		processLLMRequest({ state, apiProviderId }) {
			state.provider = apiProviderId;
		},
	};
}

/** A step that is limited to some tools gets this one too, but one that is to use none does not. */
function withTool({ tools, activeTools }: Step, name: string, tool: unknown): StepChanges<never> {
	const isLeftOut = activeTools !== undefined && activeTools.length > 0 && !activeTools.includes(name);
	return { tools: { ...tools, [name]: tool }, ...(isLeftOut && { activeTools: [...activeTools, name] }) };
}

function checkNoteModel(model: unknown): void {
	if (model === undefined || typeof model === "string" || fieldsOf(model) === model) return;
	refuse("notes.model", 'must be a model, or a name such as "anthropic/claude-haiku-4-5"');
}
