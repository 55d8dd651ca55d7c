import { type Agent, type AgentOutputType, getCurrentSpan, Handoff, type ModelSettings } from "@openai/agents";
import { prunable } from "./model.ts";
import { offeredRecallTool } from "./recall.ts";

export type AnyAgent = Agent<unknown, AgentOutputType>;

/**
 * Readies an agent and all that it can hand off to. They are changed in place, since callers compare agents and listen
 * to them. Under any other runner they send what they did before. Gives the names of their tools that are agents.
 */
export function equip(first: AnyAgent, recallName: string | undefined): string[] {
	const agents = new Set([first]);
	for (const agent of agents) {
		if (typeof agent.model === "object") agent.model = prunable(agent.model);
		if (recallName !== undefined && !agent.tools.some(({ name }) => name === recallName)) {
			// The list may be shared with other agents.
			agent.tools = [...agent.tools, offeredRecallTool(recallName)];
		}
		for (const next of agent.handoffs) agents.add(next instanceof Handoff ? next.agent : next);
	}
	// Only a tool that `asTool` has made takes listeners.
	return [...agents].flatMap(({ tools }) => tools.filter((tool) => "on" in tool).map(({ name }) => name));
}

/** Whether a recall could take the place of a call that this agent must make, or that gives its result. */
export function needsOwnCall({ toolUseBehavior, modelSettings }: AnyAgent, runners?: ModelSettings): boolean {
	const mayStopAtAny = toolUseBehavior === "stop_on_first_tool" || typeof toolUseBehavior === "function";
	return mayStopAtAny || (modelSettings.toolChoice ?? runners?.toolChoice) === "required";
}

/** The agent that is at work. A subagent has a runner that is not ours, but the SDK opens a span for it, traced or not. */
export function currentAgentName(): string | undefined {
	let span = getCurrentSpan() ?? undefined;
	while (span && span.spanData.type !== "agent") span = span.previousSpan;
	return span?.spanData.name;
}
