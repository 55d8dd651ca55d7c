// The part of Mastra that the adapter uses. Nothing is imported from it, and the example checks these types against it.

import type { Context } from "../../host/events.ts";

export interface PruningContext extends Context {
	model: string;
	provider: string;
	/** The id of the memory's thread. */
	conversationId: string | undefined;
	resourceId: string | undefined;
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

/** Fits Mastra's `InputProcessor`. */
export interface PruningProcessor {
	readonly id: "secateur";
	processInputStep<Model extends MastraModel>(step: Step<Model>): Promise<StepChanges<Model>>;
	processLLMRequest<Prompt>(request: ModelRequest<Prompt>): Promise<{ prompt: Prompt } | undefined>;
}
