import { fieldsOf } from "../../host/fields.ts";
import { type AdapterOptions, refuse } from "../../host/options.ts";
import { Pruner } from "../../host/pruner.ts";
import type { PromptMessage } from "../ai-sdk/prompt.ts";
import type {
	MastraModel,
	MastraPromptMessage,
	ModelRequest,
	PruningContext,
	PruningProcessor,
	Step,
	StepChanges,
} from "./host.ts";
import { createRecallTool } from "./recall.ts";
import { PrunedStep } from "./step.ts";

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
	/** The newest step of each run, by the state that Mastra keeps for that run. */
	const steps = new WeakMap<object, PrunedStep>();
	return {
		id: "secateur",
		processInputStep: <Model extends MastraModel>(step: Step<Model>) =>
			pruner.guard<StepChanges<Model>>({}, () => {
				if (step.model.specificationVersion === "v1") throw new Error("the models of AI SDK 4 are not supported");
				const { tools, activeTools } = step;
				const hasTools = (activeTools ?? Object.keys(tools ?? {})).length > 0;
				const addsRecall = pruner.addsRecallTo({ hasTools, needsOwnCall: step.toolChoice === "required" });
				const name = addsRecall ? pruner.recallName : undefined;
				const changes =
					name === undefined
						? {}
						: withTool(
								step,
								name,
								createRecallTool(name, (args) => pruned.recall(args)),
							);
				const pruned: PrunedStep<Model> = new PrunedStep(pruner, { ...step, ...changes });
				steps.set(step.state, pruned);
				return { ...changes, model: pruned.model };
			}),
		processLLMRequest: <Prompt>(request: ModelRequest<Prompt>) =>
			pruner.guard(undefined, async () => {
				const prompt = await steps.get(request.state)?.settle(request);
				return prompt && { prompt: prompt as Prompt };
			}),
	};
}

/** A step that is limited to some tools gets this one too. */
function withTool({ tools, activeTools }: Step, name: string, tool: unknown): Pick<Step, "tools" | "activeTools"> {
	const isLeftOut = activeTools?.length && !activeTools.includes(name);
	return { tools: { ...tools, [name]: tool }, ...(isLeftOut && { activeTools: [...activeTools, name] }) };
}

function checkNoteModel(model: unknown): void {
	if (model === undefined || typeof model === "string" || fieldsOf(model) === model) return;
	refuse("notes.model", 'must be a model, or a name such as "anthropic/claude-haiku-4-5"');
}
