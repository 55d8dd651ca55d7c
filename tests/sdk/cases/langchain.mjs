import assert from "node:assert/strict";
import { test } from "node:test";
import { Command, MemorySaver } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import {
	anthropicPromptCachingMiddleware,
	createAgent,
	humanInTheLoopMiddleware,
	initChatModel,
	SystemMessage,
} from "langchain";
import { SecateurError } from "secateur";
import { pruningMiddleware } from "secateur/langchain";
import { claude, readTool, runAgent, stopAfter } from "../support/langchain.mjs";
import * as wire from "../support/wire.mjs";

const { answer, apiKey, assertRecalled, countRewrites, eager, holds, png, readFile, startServer, valuesOf } = wire;
const openai = (fields) => (baseURL) =>
	new ChatOpenAI({ apiKey, maxRetries: 0, configuration: { baseURL }, ...fields });

async function run({ model = claude, options = eager, middleware = [pruningMiddleware(options)], ...fields } = {}) {
	const { url, exchanges } = await startServer();
	const messages = await runAgent(await model(url), { middleware, ...fields });
	return { messages, exchanges, last: exchanges.at(-1).body };
}

const MODELS = {
	Claude: [claude, "cache_control"],
	"Claude, streaming": [(url) => claude(url, { streaming: true }), "cache_control"],
	"Claude, with standard content": [(url) => claude(url, { outputVersion: "v1" }), "cache_control"],
	"Claude, wrapped": [(url) => claude(url).withConfig({ tags: ["audit"] }), "cache_control"],
	"Claude, by name": [
		(anthropicApiUrl) => initChatModel("anthropic:claude-sonnet-5-5", { anthropicApiUrl, apiKey }),
		"cache_control",
	],
	"OpenAI Responses": [openai({ model: "gpt-5.6-sol", useResponsesApi: true }), "prompt_cache_breakpoint"],
	"OpenAI Chat": [openai({ model: "gpt-4.1" })],
	"an unknown model behind OpenAI's API": [openai({ model: "our-own-model" })],
};

for (const [name, [model, marker]] of Object.entries(MODELS)) {
	test(`${name}: folds, recalls, and marks the cache in the provider's way`, async () => {
		const reports = [];
		const { messages, exchanges, last } = await run({
			model,
			options: { ...eager, onReport: (report) => reports.push(report) },
		});
		assert.equal(messages.at(-1).text, answer);
		assertRecalled(exchanges);
		assert.deepEqual(wire.droppedThinking(exchanges), []);
		assert.equal(countRewrites(exchanges), reports.filter(({ edits }) => edits.some((edit) => edit.isNew)).length);
		assert.equal(reports[0].warnings.length, name.includes("unknown") ? 1 : 0);
		assert.equal(Boolean(last.thinking?.block_binding), name.startsWith("Claude"));
		for (const key of ["cache_control", "prompt_cache_breakpoint"]) {
			assert.equal(valuesOf(key, last).length > 0, key === marker, key);
		}
		assert.ok(!holds(messages, "<session-digest"), "the state has no digest");
		assert.equal(valuesOf(marker, JSON.parse(JSON.stringify(messages))).length, 0, "nor our markers");
		assert.ok(holds(messages, readFile("logs/deploy-01.log")));
	});
}

test("stubs in place of results are accepted, and the state keeps the originals", async () => {
	// Stubs void all the thinking after them, which at its real price keeps them from paying within one ask.
	const options = { preset: "careful", protect: { recentTokens: 3000 }, model: { cost: { output: 0.01 } } };
	const { messages, last } = await run({ options, messages: [{ role: "user", content: wire.taskOf(40) }] });
	const first = readFile("logs/deploy-01.log");
	assert.ok(!holds(last, first) && !holds(last, "<session-digest"));
	assert.equal(messages[2].content, first);
	assert.ok(holds(messages[2], first), "also when serialised");
});

test("the tool can be renamed or left out", async () => {
	const renamed = await run({ options: { ...eager, recall: "look_back" } });
	assert.equal(renamed.messages.at(-1).text, answer);
	assert.ok(!holds(renamed.last, "recall_history"));

	const hide = {
		name: "Hide",
		wrapModelCall: (request, handler) => handler({ ...request, tools: request.tools.slice(0, 1) }),
	};
	for (const middleware of [[pruningMiddleware({ ...eager, recall: false })], [hide, pruningMiddleware(eager)]]) {
		const { last } = await run({ middleware });
		assert.ok(holds(last, "<session-digest") && !holds(last, "recall_history"));
	}
});

test("a recall is answered in a run that is resumed from a checkpoint, and its answer is sent only as its result", async () => {
	const { url, exchanges } = await startServer();
	const checkpointer = new MemorySaver();
	const define = () => {
		const middleware = [humanInTheLoopMiddleware({ interruptOn: { recall_history: true } }), pruningMiddleware(eager)];
		return createAgent({ model: claude(url), tools: [readTool()], middleware, checkpointer });
	};
	const config = { recursionLimit: 200, configurable: { thread_id: "chat-7" } };
	assert.ok((await define().invoke({ messages: wire.taskOf(wire.SHORT) }, config)).__interrupt__);
	const { messages } = await define().invoke(new Command({ resume: { decisions: [{ type: "approve" }] } }), config);
	assert.equal(messages.at(-1).text, answer);
	assertRecalled(exchanges);
	assert.ok(!holds(exchanges.at(-1).body.messages.slice(0, -1), readFile("logs/deploy-03.log")));
});

test("a recalled image reaches the model, and a long result comes by pages", async () => {
	const image = { type: "image", mimeType: "image/png", data: png };
	const tools = [readTool((path) => [{ type: "text", text: readFile(path) }, image])];
	const { messages, last } = await run({ tools });
	assert.equal(last.messages.at(-1).content[0].content[1].source.data, png);

	// This API takes no image in a result, so the earlier ones are left out.
	const history = [
		messages[0],
		{ role: "assistant", content: "", tool_calls: messages.at(-3).tool_calls },
		messages.at(-2),
	];
	const chat = await run({ model: openai({ model: "gpt-4.1" }), messages: history });
	assert.equal(chat.last.messages.at(-2).content, readFile("logs/deploy-03.log"));
	assert.equal(chat.last.messages.at(-1).content[1].image_url.url, `data:image/png;base64,${png}`);

	const long = await run({ tools: [readTool((path) => readFile(path).repeat(path.includes("03") ? 20 : 1))] });
	assert.match(long.messages.at(-1).text, /page/i);
});

test("breakpoints on the tools, the system prompt and the request are counted", async () => {
	const cache_control = { type: "ephemeral", ttl: "1h" };
	const system = (count) =>
		new SystemMessage({ content: Array(count).fill({ type: "text", text: "Audit.", cache_control }) });
	const tools = [readTool(readFile, { extras: { cache_control } })];
	const caching = (ttl) => [anthropicPromptCachingMiddleware({ ttl }), pruningMiddleware(eager)];
	for (const [name, fields, expected] of [
		["none", {}, 3],
		["the request", { middleware: caching("5m") }, 3],
		["the request, for an hour", { middleware: caching("1h") }, 3],
		["three", { tools, systemPrompt: system(2) }, 4],
		["four", { tools, systemPrompt: system(3) }, 4],
		["no cache", { options: { ...eager, model: { cache: { kind: "none" } } } }, 0],
	]) {
		assert.equal(valuesOf("cache_control", (await run(fields)).last).length, expected, name);
	}
});

test("a change of options costs some thinking, not the request", async () => {
	const { messages } = await run({ middleware: [stopAfter(10), pruningMiddleware(eager)] });
	assert.notDeepEqual(wire.droppedThinking((await run({ options: {}, messages })).exchanges), []);
	await assert.rejects(run({ middleware: [], messages }), /prefix has changed/);
});

test("the user's thinking settings and model are left as they are", async () => {
	const block_binding = { prefix_mismatch_behavior: "drop_block" };
	const adaptive = { type: "adaptive", display: "summarized" };
	for (const [fields, sent] of [
		[{ thinking: adaptive }, { ...adaptive, block_binding }],
		[{ model: "claude-haiku-5-5", thinking: { type: "disabled" } }, { type: "disabled" }],
		[{ model: "claude-sonnet-4-6" }, undefined],
	]) {
		let model;
		const make = (url) => {
			model = claude(url, fields);
			return model;
		};
		assert.deepEqual((await run({ model: make })).last.thinking, sent);
		assert.deepEqual(model.invocationKwargs, {});
	}
});

test("the system prompt counts towards the limit", async () => {
	const fits = [];
	const middleware = () => [
		stopAfter(1),
		pruningMiddleware({ ...eager, onReport: (report) => fits.push(report.fits) }),
	];
	await run({ middleware: middleware() });
	await run({ middleware: middleware(), systemPrompt: "word ".repeat(eager.limits.tokens + 1) });
	assert.deepEqual(fits, [true, false]);
});

test("the requests of an agent that runs inside a tool are booked to it", async () => {
	const { url } = await startServer();
	const booked = [];
	const middleware = [pruningMiddleware({ onUsage: ({ context }) => booked.push(context.subagentId) })];
	const inner = createAgent({ model: claude(url), middleware });
	const tools = [readTool(async () => (await inner.invoke({ messages: "Check." })).messages.at(-1).text)];
	await runAgent(claude(url), { tools, middleware, messages: wire.taskOf(2) });
	assert.deepEqual(booked.map(Boolean), [false, true, false, true, false]);
	assert.notEqual(booked[1], booked[3]);
});

test("when pruning fails, the last pruned request is extended", async (t) => {
	const warn = t.mock.method(console, "warn", () => {});
	const timeOf = (_, index) => {
		if (index >= 20) throw new Error("no clock");
	};
	const { messages, exchanges } = await run({ options: { ...eager, timeOf } });
	assert.equal(messages.at(-1).text, answer);
	assertRecalled(exchanges);
	assert.equal(countRewrites(exchanges.slice(9)), 0);
	assert.equal(warn.mock.callCount(), 1);
});

test("bad options are refused at construction", () => {
	for (const options of [{ preset: "tight" }, { recall: "" }, { onReport: 1 }]) {
		assert.throws(() => pruningMiddleware(options), SecateurError);
	}
});
