import { fieldsOf } from "../../host/fields.ts";
import type { AdapterOptions } from "../../host/options.ts";
import { Pruner } from "../../host/pruner.ts";
import type { PromptMessage } from "../ai-sdk/prompt.ts";
import type { MastraPromptMessage, PruningContext, PruningProcessor } from "./host.ts";
import { PrunedStep } from "./step.ts";

/** The options of `pruningProcessor`. `notes.model` is anything that an agent's `model` can be. */
export type PruningOptions = AdapterOptions<MastraPromptMessage, PruningContext, string | object>;

/**
 * An input processor that prunes each request, marks the cache and brings the recall tool. What the memory stores stays
 * whole. Put it last in `inputProcessors`, and set the memory's `lastMessages` beyond any thread's length.
 *
 * @example
 * import { pruningProcessor } from "secateur/mastra";
 *
 * // For `new Agent({ …, inputProcessors })`.
 * const inputProcessors = [pruningProcessor({ preset: "careful" })];
 */
export function pruningProcessor(options: PruningOptions = {}): PruningProcessor {
	// It prunes at the model, where the tools and options are final, so that the request for a note can repeat them.
	const pruner = new Pruner<PromptMessage, PruningContext, string | object>("ai-sdk", options);
	const expected = 'a model, or a name such as "anthropic/claude-haiku-4-5"';
	pruner.expectNoteModel((model) => typeof model === "string" || fieldsOf(model) === model, expected);
	/** The newest step of each run, by the state that Mastra keeps for that run. */
	const steps = new WeakMap<object, PrunedStep>();
	return {
		id: "secateur",
		processInputStep: (step) =>
			pruner.guard({}, () => {
				if (step.model.specificationVersion === "v1") throw new Error("the models of AI SDK 4 are not supported");
				const pruned = new PrunedStep(pruner, step);
				steps.set(step.state, pruned);
				return pruned.changes;
			}),
		processLLMRequest: (request) =>
			pruner.guard(undefined, async () => {
				const prompt = await steps.get(request.state)?.settle(request);
				return prompt && { prompt: prompt as typeof request.prompt };
			}),
	};
}
