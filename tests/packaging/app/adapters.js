// Each check takes one adapter's exports, and throws unless that adapter prunes.

import { history, log, options } from "./exercise.js";

const { limits } = options;

function expectLess(after, before) {
	if (!(after < before)) throw new Error(`nothing was pruned: ${before} became ${after}`);
}

const size = (value) => JSON.stringify(value).length;

export const checks = {
	async "ai-sdk"({ pruningMiddleware }) {
		const call = {
			type: "generate",
			params: { prompt: history() },
			model: { provider: "openai.chat", modelId: "gpt-4o" },
		};
		const { prompt } = await pruningMiddleware({ limits }).transformParams(call);
		expectLess(size(prompt), size(history()) / 2);
	},

	async langchain({ pruningMiddleware }, { AIMessage, HumanMessage, ToolMessage }) {
		const messages = [new HumanMessage("Find the failing step.")];
		for (let step = 0; step < 40; step++) {
			const call = { id: `call_${step}`, name: "read", args: { step } };
			messages.push(new AIMessage({ content: "", tool_calls: [call] }), new ToolMessage(log(step), call.id));
		}
		const request = { messages, model: { model: "gpt-4o" }, tools: [], systemPrompt: "" };
		const sent = await pruningMiddleware({ limits }).wrapModelCall(request, (pruned) => pruned.messages);
		expectLess(size(sent), size(messages) / 2);
	},

	async "openai-agents"({ pruningRunner }, { Agent, setTracingDisabled, Usage }) {
		setTracingDisabled(true);
		const items = [{ role: "user", content: "Find the failing step." }];
		for (let step = 0; step < 40; step++) {
			const call = { callId: `call_${step}`, name: "read", status: "completed" };
			items.push({ ...call, type: "function_call", arguments: `{"step":${step}}` });
			items.push({ ...call, type: "function_call_result", output: log(step) });
		}
		const getResponse = async ({ input }) => {
			const content = [{ type: "output_text", text: String(size(input)) }];
			return { usage: new Usage(), output: [{ type: "message", role: "assistant", status: "completed", content }] };
		};
		const agent = new Agent({ name: "Finder", model: { getResponse } });
		const { finalOutput } = await pruningRunner({ limits }).run(agent, items);
		expectLess(Number(finalOutput), size(items) / 2);
	},

	async mastra({ pruningProcessor }) {
		const doStream = async ({ prompt }) => ({ stream: new ReadableStream(), prompt });
		const step = { model: { provider: "openai.chat", modelId: "gpt-4o", doStream }, state: {} };
		const { model } = await pruningProcessor({ limits }).processInputStep(step);
		const { prompt } = await model.doStream({ prompt: history() });
		expectLess(size(prompt), size(history()) / 2);
	},

	async replay({ replay }) {
		const { outcomes } = await replay(JSON.stringify(history()));
		expectLess(outcomes.lean.peakTokens, outcomes.none.peakTokens);
	},
};
