// The part of Mastra that the adapter uses. Nothing is imported from it, and the example checks these types against it.

import type { Context } from "../../host/events.ts";

/** Which model, agent and conversation a request was for. */
export interface PruningContext extends Context {
	/** The id of the model in use. */
	model: string;
	/** The API that it is reached by, such as `"anthropic.messages"`. */
	provider: string;
	/** The id of the memory's thread. */
	conversationId: string | undefined;
	/** The memory's resource, such as the user who owns the thread. */
	resourceId: string | undefined;
	/** The id of the agent that makes the request. A subagent has its own. */
	agentId: string | undefined;
	/** What the call was given as `requestContext`. */
	requestContext: RequestContext | undefined;
}

/** One message of the prompt that Mastra sends to the model. */
export interface MastraPromptMessage {
	role: string;
	content: unknown;
}

export interface MastraModel {
	specificationVersion: string;
	provider: string;
	modelId: string;
}

export interface RequestContext {
	get(key: string): unknown;
}

export interface MastraAgent {
	id: string;
	getModel(options?: {
		requestContext?: RequestContext | undefined;
		modelConfig?: unknown;
	}): MastraModel | Promise<MastraModel>;
}

export interface Step<Model extends MastraModel = MastraModel> {
	model: Model;
	/** Mastra keeps one for each processor and run. */
	state: object;
	tools?: Record<string, unknown> | undefined;
	activeTools?: string[] | undefined;
	toolChoice?: unknown;
	providerOptions?: unknown;
	modelSettings?: unknown;
	agent?: MastraAgent | undefined;
	requestContext?: RequestContext | undefined;
}

/** What is about to be sent, once all processors have had their say on the step. */
export interface ModelRequest<Prompt = unknown> {
	state: object;
	model: MastraModel;
	apiProviderId?: string | undefined;
	prompt: Prompt;
}

export interface StepChanges<Model> {
	model?: Model;
	tools?: Record<string, unknown>;
	activeTools?: string[];
}

/** An entry for an agent's `inputProcessors`. It fits Mastra's `InputProcessor`. */
export interface PruningProcessor {
	/** The name by which Mastra knows it. */
	readonly id: "secateur";
	/** Mastra calls this before each step. It adds the recall tool. */
	processInputStep<Model extends MastraModel>(step: Step<Model>): Promise<StepChanges<Model>>;
	/** Mastra calls this with the prompt that it is about to send. */
	processLLMRequest<Prompt>(request: ModelRequest<Prompt>): Promise<Pick<ModelRequest<Prompt>, "prompt"> | undefined>;
}
