import { type Agent, type AgentOutputType, Handoff } from "@openai/agents";
import { prunable } from "./model.ts";
import { offeredRecallTool } from "./recall.ts";

export type AnyAgent = Agent<unknown, AgentOutputType>;

/**
 * Readies an agent and all that it can hand off to. They are changed in place, since callers compare agents and listen
 * to them. Under any other runner they send what they did before.
 */
export function equip(first: AnyAgent, recallName: string | undefined): void {
	const agents = new Set([first]);
	for (const agent of agents) {
		if (typeof agent.model === "object") agent.model = prunable(agent.model);
		if (recallName !== undefined && !agent.tools.some(({ name }) => name === recallName)) {
			// The list may be shared with other agents.
			agent.tools = [...agent.tools, offeredRecallTool(recallName)];
		}
		for (const next of agent.handoffs) agents.add(next instanceof Handoff ? next.agent : next);
	}
}
