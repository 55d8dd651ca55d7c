// The agent, with all of its wiring to Secateur. It knows nothing of the page.
import { Agent, type AgentMessage, type AgentTool } from "@earendil-works/pi-agent-core";
import { createModels } from "@earendil-works/pi-ai/models";
import { anthropicProvider } from "@earendil-works/pi-ai/providers/anthropic";
import { type PruneReport, prune, recall, recallTool } from "secateur";
import { instructions, readFile } from "../stand-in/task.ts";

/** Far below the model's window, so that there is soon something to see. */
const LIMIT_TOKENS = 40_000;

export function createAgent(onRequest: (sent: AgentMessage[], report: PruneReport) => void): Agent {
	const models = createModels();
	models.setProvider(anthropicProvider());
	const claude = models.getModel("anthropic", "claude-sonnet-4-6");
	if (!claude) throw new Error("pi does not know the model");

	const readTool: AgentTool = {
		name: "read_file",
		label: "Read",
		description: "Reads a file.",
		parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
		execute: async (_id, args) => textResult(readFile(Object(args).path)),
	};

	const recallHistory: AgentTool = {
		...recallTool({ format: "pi" }),
		label: "Recall",
		execute: async (_id, args) => {
			// The agent's own messages stay whole, so they are the store that recall reads.
			const { text, note } = recall(agent.state.messages, args, { format: "pi", maxTokens: LIMIT_TOKENS / 4 });
			return textResult(note ? `${text}\n\n${note}` : text);
		},
	};

	const agent: Agent = new Agent({
		initialState: {
			systemPrompt: instructions,
			// The page's own server stands in for the provider. With a real one, it is also where the key belongs.
			model: { ...claude, baseUrl: location.origin },
			tools: [readTool, recallHistory],
		},
		streamFn: models.streamSimple.bind(models),
		getApiKey: () => "not-a-key",
		async transformContext(history) {
			try {
				const { model } = agent.state;
				const options = { model, recall: true, limits: { tokens: LIMIT_TOKENS } };
				const { messages, report } = prune(history, { format: "pi", ...options });
				onRequest(messages, report);
				return messages;
			} catch (error) {
				// pi does not allow this hook to throw.
				console.error("The request was sent unpruned:", error);
				return history;
			}
		},
	});
	return agent;
}

function textResult(text: string) {
	return { content: [{ type: "text" as const, text }], details: undefined };
}
