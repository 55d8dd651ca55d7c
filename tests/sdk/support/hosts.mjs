// One agent in each of the four SDKs, on Chat Completions, for the tests that must hold in all of them.

import { createOpenAI } from "@ai-sdk/openai";
import { ChatOpenAI } from "@langchain/openai";
import { Agent as MastraAgent } from "@mastra/core/agent";
import * as agents from "@openai/agents";
import * as ai from "ai";
import * as langchain from "langchain";
import OpenAI from "openai";
import * as forAiSdk from "secateur/ai-sdk";
import * as forLangChain from "secateur/langchain";
import { pruningProcessor } from "secateur/mastra";
import { pruningRunner } from "secateur/openai-agents";
import { z } from "zod";
import { apiKey } from "./wire.mjs";

agents.setTracingDisabled(true);

const MODEL = "gpt-4.1";
const schema = z.object({ path: z.string() });
const aiModel = (baseURL, fetch) => createOpenAI({ baseURL, apiKey, fetch }).chat(MODEL);
const aiTools = (read) => (read ? { read_file: ai.tool({ inputSchema: schema, execute: read }) } : {});
const edited = (value, mask) => JSON.parse(mask(JSON.stringify(value)));

/**
 * Each takes the server's address, Secateur's options and these settings, and gives a function that makes one run.
 * `read` is the agent's one tool, if it has any, and `mask` rewrites each request's text before Secateur sees it.
 */
export const hosts = {
	"the AI SDK"(url, options, { read, fetch, mask = String, mustCall, maxTokens }) {
		const masking = { transformParams: async ({ params }) => ({ ...params, prompt: edited(params.prompt, mask) }) };
		const middleware = [masking, forAiSdk.pruningMiddleware(options)];
		const model = ai.wrapLanguageModel({ model: aiModel(url, fetch), middleware });
		const call = { model, tools: { ...aiTools(read), ...forAiSdk.recallTools() }, maxOutputTokens: maxTokens };
		const settings = { toolChoice: mustCall && "required", stopWhen: ai.isStepCount(100), maxRetries: 0 };
		return async ({ system: instructions, messages, signal: abortSignal }) =>
			(await ai.generateText({ ...call, ...settings, instructions, messages, abortSignal })).text;
	},

	LangChain(baseURL, options, { read, fetch, mask = String, mustCall, maxTokens }) {
		const masked = (message) => Object.assign(Object.create(message), { content: edited(message.content, mask) });
		const wrapModelCall = (request, next) =>
			next({
				...request,
				messages: request.messages.map(masked),
				systemPrompt: request.runtime.context.system ?? "",
				toolChoice: mustCall && "required",
			});
		const agent = langchain.createAgent({
			model: new ChatOpenAI({ model: MODEL, apiKey, maxRetries: 0, maxTokens, configuration: { baseURL, fetch } }),
			tools: read ? [langchain.tool(read, { name: "read_file", schema })] : [],
			middleware: [{ name: "Host", wrapModelCall }, forLangChain.pruningMiddleware(options)],
		});
		return async ({ system, messages, signal }) =>
			(await agent.invoke({ messages }, { context: { system }, signal, recursionLimit: 200 })).messages.at(-1).text;
	},

	Mastra(url, options, { read, fetch, mask = String, mustCall, maxTokens }) {
		const masking = { id: "mask", processLLMRequest: ({ prompt }) => ({ prompt: edited(prompt, mask) }) };
		const inputProcessors = [masking, pruningProcessor(options)];
		const model = aiModel(url, fetch);
		const agent = new MastraAgent({
			id: "a",
			name: "A",
			instructions: "",
			model,
			tools: aiTools(read),
			inputProcessors,
		});
		const settings = {
			maxSteps: 100,
			toolChoice: mustCall && "required",
			modelSettings: { maxOutputTokens: maxTokens },
		};
		return async ({ system: instructions = "Work.", messages, signal: abortSignal }) =>
			(await agent.generate(messages, { ...settings, instructions, abortSignal })).text;
	},

	"the Agents SDK"(baseURL, options, { read, fetch, mask = String, mustCall, maxTokens }) {
		const agent = new agents.Agent({
			name: "A",
			instructions: ({ context }) => context.system,
			model: new agents.OpenAIChatCompletionsModel(new OpenAI({ baseURL, apiKey, fetch, maxRetries: 0 }), MODEL),
			modelSettings: { toolChoice: mustCall && "required", maxTokens },
			tools: read ? [agents.tool({ name: "read_file", description: "", parameters: schema, execute: read })] : [],
		});
		const callModelInputFilter = ({ modelData }) => edited(modelData, mask);
		const runner = pruningRunner({ model: MODEL, ...options }, { callModelInputFilter });
		const itemOf = (it) => (it.role === "assistant" ? agents.assistant(it.content) : it);
		return async ({ system, messages, signal }) =>
			(await runner.run(agent, messages.map(itemOf), { context: { system }, signal, maxTurns: 100 })).finalOutput;
	},
};
