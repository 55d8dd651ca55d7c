// One task through each adapter, streamed and not. Each gives the final answer, and all the text that the user saw.

import { ChatAnthropic } from "@langchain/anthropic";
import { generateText, streamText } from "ai";
import { createAgent } from "langchain";
import * as aiSdk from "secateur/ai-sdk";
import * as langchain from "secateur/langchain";
import { callOf, claude } from "./ai-sdk.mjs";
import { readTool } from "./langchain.mjs";
import { SONNET } from "./metered-claude.mjs";
import { apiKey, instructions, taskOf } from "./wire.mjs";

/** Without `options` there is no middleware. With `cached`, the host itself has Claude cache the request. */
function aiSdkCall(url, options, { logs, cached, maxTokens }) {
	return {
		...callOf(claude(url, SONNET), options ? aiSdk.pruningMiddleware(options) : []),
		messages: [{ role: "user", content: taskOf(logs) }],
		maxOutputTokens: maxTokens,
		providerOptions: {
			secateur: { conversationId: "chat-7" },
			anthropic: cached ? { cacheControl: { type: "ephemeral" } } : {},
		},
	};
}

function langchainRun(anthropicApiUrl, options, { logs, cached, maxTokens }) {
	const invocationKwargs = cached ? { cache_control: { type: "ephemeral" } } : {};
	const model = new ChatAnthropic({
		model: SONNET,
		anthropicApiUrl,
		apiKey,
		maxRetries: 0,
		maxTokens,
		invocationKwargs,
	});
	const middleware = options ? [langchain.pruningMiddleware(options)] : [];
	return {
		agent: createAgent({ model, tools: [readTool()], systemPrompt: instructions, middleware }),
		input: { messages: [{ role: "user", content: taskOf(logs) }] },
		config: { recursionLimit: 300, configurable: { thread_id: "chat-7" } },
	};
}

export const agents = {
	generateText: async (...given) => (await generateText(aiSdkCall(...given))).text,
	streamText: async (...given) => (await Array.fromAsync(streamText(aiSdkCall(...given)).textStream)).join(""),
	"LangChain's invoke": async (...given) => {
		const { agent, input, config } = langchainRun(...given);
		return (await agent.invoke(input, config)).messages.at(-1).text;
	},
	"LangChain's stream": async (...given) => {
		const { agent, input, config } = langchainRun(...given);
		const chunks = await Array.fromAsync(await agent.stream(input, { ...config, streamMode: "messages" }));
		return chunks.map(([message]) => (message.type === "ai" ? message.text : "")).join("");
	},
};
