import type { AgentInputItem, Model, ModelRequest, ModelSettings } from "@openai/agents";
import type { Context } from "../../host/events.ts";
import type { Pruner } from "../../host/pruner.ts";

export interface PruningContext extends Context {
	/** The session's id, or else the runner's `groupId`. */
	conversationId: string | undefined;
	/** The name of the agent that has the turn. */
	agent: string;
	/** What the run was given as `context`. */
	runContext: unknown;
}

/** One call of `runner.run`. */
export interface Run {
	pruner: Pruner<AgentInputItem, PruningContext, string | Model>;
	context(): Promise<Omit<PruningContext, "model">>;
	/** Finds a model by its name, as the runner does. */
	getModel(name?: string): Model | Promise<Model>;
}

/**
 * An agent's own model serves many runs, and the SDK does not tell it which is calling. But it hands on the runner's
 * model settings, so the run travels in those, under a symbol, which is never sent or saved.
 */
const RUN = Symbol("secateur.run");

export function settingsWith(settings: ModelSettings | undefined, run: Run): ModelSettings {
	return { ...settings, [RUN]: run } as ModelSettings;
}

/** There is none where a runner that is not ours calls the model. */
export function runOf({ modelSettings }: ModelRequest): Run | undefined {
	return (modelSettings as { [RUN]?: Run } | undefined)?.[RUN];
}
