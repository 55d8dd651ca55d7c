import type { AgentInputItem, Model } from "@openai/agents";
import type { Context } from "../../host/events.ts";
import type { Exchange } from "../../host/exchange.ts";
import type { Pruner } from "../../host/pruner.ts";

/** Which model, agent and conversation a request was for. */
export interface PruningContext extends Context {
	/** The session's id, or else the runner's `groupId`. */
	conversationId: string | undefined;
	/** The name of the agent that makes the request, also where it is used as a tool. */
	agent: string;
	/** What the run was given as `context`. */
	runContext: unknown;
}

/** One call of `runner.run`. */
export interface Run {
	pruner: Pruner<AgentInputItem, PruningContext, string | Model>;
	/** The recalls that have yet to run, by their call ids, each with the request that it is to read. */
	recalls: Map<string, Exchange<AgentInputItem, PruningContext>>;
	/** The names of the tools that are agents. */
	subagents: string[];
	/** If not, its `conversationId` is the `groupId` that all the runner's runs have. */
	hasSession: boolean;
	/** A session that OpenAI stores gives its items back without stamps, and the plan would change with each run. */
	keepsStamps: boolean;
	context(): Promise<Omit<PruningContext, "model">>;
	/** Finds a model by its name, as the runner does. */
	getModel(name?: string): Model | Promise<Model>;
}

/**
 * A model or a tool serves many runs, and the SDK does not tell it which is calling. But it hands a model the runner's
 * model settings, and a tool its provider. So the run travels in those, under a symbol, which is never sent or saved.
 */
const RUN = Symbol("secateur.run");

export function carrying<T extends object>(run: Run, carrier: T): T {
	return { ...carrier, [RUN]: run };
}

/** There is none where a runner that is not ours is at work. */
export function runIn(carrier: unknown): Run | undefined {
	return (carrier as { [RUN]?: Run } | undefined)?.[RUN];
}
