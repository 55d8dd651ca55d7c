// Each reply's time and usage must reach later requests through each SDK's own storage, and never reach the provider.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import { ChatAnthropic } from "@langchain/anthropic";
import { MemorySaver } from "@langchain/langgraph";
import { Agent as MastraAgent } from "@mastra/core/agent";
import { InMemoryStore } from "@mastra/core/storage";
import { Memory } from "@mastra/memory";
import * as agents from "@openai/agents";
import * as ai from "ai";
import * as langchain from "langchain";
import OpenAI from "openai";
import * as forAiSdk from "secateur/ai-sdk";
import * as forLangChain from "secateur/langchain";
import { pruningProcessor } from "secateur/mastra";
import { pruningRunner } from "secateur/openai-agents";
import { z } from "zod";
import { readLog } from "../support/long-task.mjs";
import { apiKey, countRewrites, rewritingReplies, startServer, valuesOf } from "../support/wire.mjs";

agents.setTracingDisabled(true);

const [CLAUDE, GPT] = ["claude-sonnet-4-5", "gpt-4.1"];
const [START, DAY] = [Date.UTC(2026, 0, 5, 9), 86_400_000];
const schema = z.object({ path: z.string() });
const read = ({ path }) => readLog(path).repeat(path.startsWith("long") ? 10 : 1);
const aiTools = { read_file: ai.tool({ inputSchema: schema, execute: read }) };
const viaJson = (value) => JSON.parse(JSON.stringify(value));

let replies = 0;

/** Each ask names a log. The model reads it, and then answers in words alone. */
function script({ texts }) {
	const path = texts.at(-1).match(/^Read (.+)$/)?.[1];
	const id = `reply${++replies}`;
	return path
		? { id, thought: "I must read.", calls: [{ name: "read_file", args: { path } }] }
		: { id, thought: "Done.", text: "I have read it.", calls: [] };
}

const agentsHost = (Model) => (baseURL, fetch, stream) => {
	const model = new Model(new OpenAI({ baseURL, apiKey, fetch, maxRetries: 0 }), GPT);
	const tools = [agents.tool({ name: "read_file", description: "", parameters: schema, execute: read })];
	let items = [];
	async function turn(text, options) {
		const session = new agents.MemorySession({ initialItems: items });
		const runner = options ? pruningRunner({ model: GPT, ...options }) : new agents.Runner();
		const result = await runner.run(new agents.Agent({ name: "A", model, tools }), text, { session, stream });
		if (stream) await Array.fromAsync(result).then(() => result.completed);
		items = viaJson(await session.getItems());
	}
	return { turn, stored: () => items };
};

/** Each turn makes its adapter anew, so nothing but the stored messages leads from one to the next. */
const hosts = {
	"the AI SDK"(baseURL, fetch, stream) {
		const messages = [];
		async function turn(text, options) {
			const middleware = options ? forAiSdk.pruningMiddleware(options) : [];
			const model = ai.wrapLanguageModel({ model: createAnthropic({ baseURL, apiKey, fetch })(CLAUDE), middleware });
			const call = { model, tools: aiTools, stopWhen: ai.isStepCount(5), maxOutputTokens: 1000 };
			if (!stream) {
				messages.push({ role: "user", content: text });
				return messages.push(...viaJson((await ai.generateText({ ...call, messages })).responseMessages));
			}
			messages.push({ id: text, role: "user", parts: [{ type: "text", text }] });
			const result = ai.streamText({ ...call, messages: await ai.convertToModelMessages(messages) });
			// As over HTTP, each chunk is copied when it is sent.
			const copier = new TransformStream({ transform: (chunk, controller) => controller.enqueue(viaJson(chunk)) });
			const states = ai.readUIMessageStream({ stream: result.toUIMessageStream().pipeThrough(copier) });
			messages.push(viaJson((await Array.fromAsync(states)).at(-1)));
		}
		return { turn, stored: () => messages };
	},

	Mastra(baseURL, fetch, stream) {
		const memory = new Memory({ storage: new InMemoryStore(), options: { lastMessages: 10_000 } });
		const model = createAnthropic({ baseURL, apiKey, fetch })(CLAUDE);
		async function turn(text, options) {
			const inputProcessors = options ? [pruningProcessor(options)] : [];
			const settings = { instructions: "Work.", model, tools: aiTools, memory, inputProcessors };
			const agent = new MastraAgent({ id: "a", name: "A", ...settings });
			const given = { memory: { thread: "t", resource: "r" }, modelSettings: { maxOutputTokens: 1000 } };
			await (stream ? Array.fromAsync((await agent.stream(text, given)).textStream) : agent.generate(text, given));
		}
		return { turn, stored: async () => (await memory.recall({ threadId: "t", perPage: false })).messages };
	},

	LangChain(anthropicApiUrl, fetch, stream) {
		const settings = { anthropicApiUrl, apiKey, maxTokens: 1000, clientOptions: { fetch } };
		const [model, checkpointer] = [new ChatAnthropic({ model: CLAUDE, ...settings }), new MemorySaver()];
		const [tools, config] = [
			[langchain.tool(read, { name: "read_file", schema })],
			{ configurable: { thread_id: "t" } },
		];
		async function turn(messages, options) {
			const middleware = options ? [forLangChain.pruningMiddleware(options)] : [];
			const agent = langchain.createAgent({ model, tools, checkpointer, middleware });
			if (!stream) return agent.invoke({ messages }, config);
			await Array.fromAsync(await agent.stream({ messages }, { ...config, streamMode: "messages" }));
		}
		return { turn, stored: async () => viaJson((await checkpointer.get(config)).channel_values.messages) };
	},

	"the Agents SDK": agentsHost(agents.OpenAIResponsesModel),
	"the Agents SDK on Chat Completions": agentsHost(agents.OpenAIChatCompletionsModel),
};

/** A provider that also counts this many tokens which no adapter sees. */
const UNSEEN = 30_000;
const withUnseen = rewritingReplies(/(?<="(?:input|prompt)_tokens":)\d+/g, (tokens) => Number(tokens) + UNSEEN);
const countOf = ({ reply: { usage } }) => (usage.input_tokens ?? usage.prompt_tokens) + UNSEEN;

/** Each turn takes ten seconds, and is told through `turns(count, options)`. */
async function chatIn(t, host, stream) {
	t.mock.timers.enable({ apis: ["Date"], now: START });
	const { url, exchanges } = await startServer(script);
	const { turn, stored } = host(url, withUnseen, stream);
	let number = 0;
	async function turns(count, options, kind = "run") {
		for (const last = number + count; number < last; t.mock.timers.tick(10_000)) {
			await turn(`Read ${kind}-${++number}.log`, options);
		}
	}
	return { exchanges, turns, stamps: async () => valuesOf("secateur", await stored()) };
}

const limited = { protect: { recentTokens: 1000 }, limits: { tokens: UNSEEN + 6000 } };

for (const [name, host] of Object.entries(hosts)) {
	// The stand-in does not stream Chat Completions.
	for (const stream of name.endsWith("Completions") ? [false] : [false, true]) {
		test(`${name}, stream: ${stream}: the limit holds in the provider's count, and the digest keeps its days`, async (t) => {
			const { exchanges, turns, stamps } = await chatIn(t, host, stream);
			const reports = [];
			const options = { ...limited, onReport: (report) => reports.push(report) };
			await turns(5, options);
			t.mock.timers.tick(DAY);
			await turns(9, options);

			assert.deepEqual(
				[...new Set((await stamps()).flatMap(({ input }) => input ?? []))],
				[...new Set(exchanges.map(countOf))],
			);
			assert.ok(Math.max(...exchanges.map(countOf)) <= limited.limits.tokens);
			const batches = reports.filter(({ edits }) => edits.some(({ isNew }) => isNew)).length;
			// The Agents SDK itself takes the item's id off each call that it stores.
			const sent = exchanges.map(({ source }) => ({ body: JSON.parse(source.replaceAll(/"id":"fc_\w+",/g, "")) }));
			assert.equal(countRewrites(sent), batches, "no request changes but for a new batch");
			assert.match(exchanges.at(-1).source, /Mon 2026-01-05 UTC.*run-5\.log.*Tue 2026-01-06 UTC.*run-6\.log/);
			await turns(1, undefined);
			assert.ok(exchanges.every(({ source, refusal }) => !refusal && !/secateur|sent_?at/i.test(source)));
		});
	}

	test(`${name}: a pause counts as a cold cache, and is still one in later requests`, async (t) => {
		const { turns } = await chatIn(t, (url) => host(url, fetch, false));
		const cold = [];
		const onReport = ({ edits }) => cold.push(edits.some(({ reason }) => reason === "cold-cache"));
		const options = { protect: { recentTokens: 1000 }, onReport };
		await turns(4, options, "long");
		t.mock.timers.tick(DAY);
		await turns(2, options);
		assert.deepEqual(cold, [...Array(8).fill(false), true, true, true, true]);
	});

	test(`${name}: in shadow, the usage of a request that would have been pruned is not planned by`, async (t) => {
		const { exchanges, turns, stamps } = await chatIn(t, host, false);
		const reports = [];
		await turns(10, { ...limited, shadow: true, onReport: (report) => reports.push(report) });
		const unedited = exchanges.filter((_, index) => reports[index].edits.length === 0);
		assert.ok(unedited.length < exchanges.length && reports.every(({ fits }) => fits));
		const inputs = (await stamps()).flatMap(({ input }) => input ?? []);
		assert.deepEqual([...new Set(inputs)], unedited.map(countOf));
	});

	test(`${name}: stampTimes: false stores no stamp`, async (t) => {
		const { turns, stamps } = await chatIn(t, host, false);
		await turns(1, { stampTimes: false });
		assert.deepEqual(await stamps(), []);
	});
}

test("usage is not planned by if it is another model's, that of a history which has since been cut, or nonsense", async () => {
	const sent = async (stamp) => {
		const text = (text, providerOptions) => [{ type: "text", text, providerOptions }];
		const prompt = Array.from({ length: 8 }, (_, replies) => [
			{ role: "user", content: text(readLog(`run-${replies}.log`)) },
			{ role: "assistant", content: text("Noted.", { secateur: { ...usual(replies), ...stamp } }) },
		]).flat();
		let report;
		const { transformParams } = forAiSdk.pruningMiddleware({ ...limited, onReport: (it) => (report = it) });
		await transformParams({ params: { prompt: prompt.slice(0, -1) }, model: { provider: "a", modelId: GPT } });
		return [report.edits.length > 0, report.warnings.map(({ code }) => code)];
	};
	const usual = (replies) => ({ sentAt: Date.now(), model: GPT, replies, input: 33_000 + 900 * replies, output: 3 });
	// By this usage the limit leaves room for only the last of the pasted logs.
	assert.deepEqual(await sent({}), [true, ["user-words-dropped"]]);
	for (const stamp of [{ model: CLAUDE }, { replies: 50 }, { input: "many" }, { output: -1 }, { sentAt: null }]) {
		assert.deepEqual(await sent(stamp), [false, []], JSON.stringify(stamp));
	}
});

test("a stream keeps its order and the provider's metadata, and an empty text gets no stamp", async () => {
	const usage = { inputTokens: { total: 50 }, outputTokens: { total: 5 } };
	const passedOn = async (...parts) => {
		const { transformParams, wrapStream } = forAiSdk.pruningMiddleware();
		const params = await transformParams({ params: { prompt: [] }, model: { provider: "a", modelId: GPT } });
		const { stream } = await wrapStream({ params, doStream: () => ({ stream: ReadableStream.from(parts) }) });
		const after = await Array.fromAsync(stream);
		assert.deepEqual(valuesOf("type", after), valuesOf("type", parts));
		return after.map(({ providerMetadata: it }) => [it?.a, it?.secateur && (it.secateur.input ?? "time")].join());
	};
	const text = (delta, more) => [
		{ type: "text-start", id: "0", providerMetadata: { a: "id" } },
		{ type: "text-delta", id: "0", delta },
		{ type: "text-delta", id: "0", delta, ...more },
		{ type: "text-end", id: "0" },
	];
	const [finish, signed] = [{ type: "finish", usage }, { providerMetadata: { a: "signed" } }];
	assert.deepEqual(await passedOn(...text("Hi"), { type: "raw" }, finish), ["id,", "id,time", ",", "id,50", ",", ","]);
	assert.deepEqual(await passedOn(...text("Hi", signed)), ["id,", "id,time", "signed,time", "signed,time"]);
	assert.deepEqual(await passedOn(...text(""), finish), ["id,", ",", ",", ",", ","]);
	const search = { type: "tool-call", toolName: "web_search", providerExecuted: true };
	assert.deepEqual((await passedOn(search, ...text("Hi"), finish)).at(-2), "id,time");
});
