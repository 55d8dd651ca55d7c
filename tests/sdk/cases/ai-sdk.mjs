import assert from "node:assert/strict";
import { test } from "node:test";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import {
	convertToModelMessages,
	generateText,
	isStepCount,
	readUIMessageStream,
	streamText,
	toUIMessageStream,
} from "ai";
import { modelProfile, SecateurError } from "secateur";
import { pruningMiddleware, recallTools } from "secateur/ai-sdk";
import { callOf, claude, readTool } from "../support/ai-sdk.mjs";
import * as wire from "../support/wire.mjs";

const { answer, apiKey, assertRecalled, countRewrites, eager, holds, png, readFile, startServer, valuesOf } = wire;
const cached = (ttl) => ({ anthropic: { cacheControl: { type: "ephemeral", ttl } } });
const openai = (baseURL) => createOpenAI({ baseURL, apiKey });

async function run({ model = claude, options = eager, middleware = pruningMiddleware(options), ...call } = {}) {
	const { url, exchanges } = await startServer();
	const result = await generateText({ ...callOf(model(url), middleware), ...call });
	return { result, exchanges, last: exchanges.at(-1).body };
}

const PROVIDERS = {
	Claude: [claude, "cache_control"],
	"OpenAI Responses": [(url) => openai(url).responses("gpt-5.6-sol"), "prompt_cache_breakpoint"],
	"OpenAI Chat": [(url) => openai(url).chat("gpt-5.6-sol"), "prompt_cache_breakpoint"],
	"OpenAI Chat, an older model": [(url) => openai(url).chat("gpt-4.1")],
	Gemini: [(baseURL) => createGoogleGenerativeAI({ baseURL, apiKey })("gemini-3.5-flash")],
};
const providerOptions = { openai: { store: false } };

for (const [name, [model, marker]] of Object.entries(PROVIDERS)) {
	test(`${name}: folds, recalls, and marks the cache in the provider's way`, async () => {
		const { result, exchanges, last } = await run({ model, providerOptions });
		assert.equal(result.text, answer);
		assertRecalled(exchanges);
		assert.deepEqual(wire.droppedThinking(exchanges), []);
		for (const key of ["cache_control", "prompt_cache_breakpoint"]) {
			assert.equal(valuesOf(key, last).length > 0, key === marker, key);
		}
		assert.ok(!holds(result.responseMessages, "<session-digest"), "the stored history has no digest");
		assert.ok(!holds(result.responseMessages, "ephemeral"), "nor our markers");
		assert.ok(holds(result.responseMessages, readFile("logs/deploy-01.log")));
	});
}

test("a stream is pruned as a single reply is", async () => {
	const { url, exchanges } = await startServer();
	// Tool streaming changes the tool definitions, and with them the signatures.
	const providerOptions = { anthropic: { toolStreaming: false } };
	assert.equal(await streamText({ ...callOf(claude(url)), providerOptions }).text, answer);
	assert.deepEqual(exchanges.map(wire.messagesOf), (await run()).exchanges.map(wire.messagesOf));
});

test("a chat whose history goes through UI messages is folded and recalled", async () => {
	const { url, exchanges } = await startServer();
	const call = { ...callOf(claude(url)), stopWhen: isStepCount(2) };
	const chat = [{ role: "user", parts: [{ type: "text", text: wire.taskOf(wire.SHORT) }] }];
	for (let text = ""; !text; ) {
		const messages = await convertToModelMessages(JSON.parse(JSON.stringify(chat)), { tools: call.tools });
		const result = streamText({ ...call, messages });
		const stream = toUIMessageStream({ stream: result.stream });
		chat.push((await Array.fromAsync(readUIMessageStream({ stream }))).at(-1));
		text = await result.text;
	}
	assertRecalled(exchanges);
	assert.deepEqual(wire.droppedThinking(exchanges), []);
});

test("calls that wait for approval are folded and recalled", async () => {
	const { url, exchanges } = await startServer();
	const call = { ...callOf(claude(url)), tools: { read_file: { ...readTool, needsApproval: true }, ...recallTools() } };
	for (;;) {
		const { responseMessages, finalStep } = await generateText(call);
		const requests = finalStep.content.filter((part) => part.type === "tool-approval-request");
		if (requests.length === 0) break;
		const content = requests.map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: true }));
		call.messages = [...call.messages, ...responseMessages, { role: "tool", content }];
	}
	assertRecalled(exchanges);
	assert.deepEqual(wire.droppedThinking(exchanges), []);
});

test("recall is mentioned only when it is offered, and by the name it has", async () => {
	const without = await run({ tools: { read_file: readTool } });
	assert.ok(holds(without.last, "<session-digest"));
	assert.ok(!holds(without.last, "recall_history"));
	assert.ok(holds((await run()).last.messages[0], "recall_history"));

	const tools = { read_file: readTool, ...recallTools({ name: "look_back" }) };
	const renamed = await run({ options: { ...eager, recall: "look_back" }, tools });
	assert.equal(renamed.result.text, answer);
	assert.ok(holds(renamed.last.messages[0], "look_back") && !holds(renamed.last, "recall_history"));
});

const bytes = Uint8Array.from(Buffer.from(png, "base64"));
const IMAGES = {
	bytes: { type: "file", mediaType: "image", data: { type: "data", data: bytes } },
	"base64 under the wrong media type": { type: "file", mediaType: "image/jpeg", data: { type: "data", data: png } },
	"the older form": { type: "image-data", mediaType: "image/png", data: png },
	"a URL that the SDK downloads": {
		type: "file",
		mediaType: "image/png",
		data: { type: "url", url: new URL("http://127.0.0.1/a.png") },
	},
};
const withImage = (image) => ({
	tools: {
		read_file: {
			...readTool,
			toModelOutput: ({ output }) => ({ type: "content", value: [{ type: "text", text: output }, image] }),
		},
		...recallTools(),
	},
	experimental_download: async (files) => files.map(() => ({ data: bytes, mediaType: "image/png" })),
});

for (const [name, image] of Object.entries(IMAGES)) {
	test(`an id from the prompt recalls a result with an image given as ${name}`, async () => {
		const { result, exchanges, last } = await run(withImage(image));
		assertRecalled(exchanges);
		assert.equal(last.messages.at(-1).content[0].content[1].source.data, png);
		assert.equal(result.responseMessages.at(-2).content[0].output.type, "content");
	});
}

test("a chat-completions model is shown a recalled image as an image", async () => {
	const { last } = await run({ ...withImage(IMAGES.bytes), model: (url) => openai(url).chat("gpt-4.1") });
	assert.equal(last.messages.at(-2).content, readFile("logs/deploy-03.log"));
	assert.equal(last.messages.at(-1).content[1].image_url.url, `data:image/png;base64,${png}`);
});

test("an id from the prompt recalls a JSON result", async () => {
	const execute = ({ path }) => ({ path, missing: undefined, lines: readFile(path).split("\n") });
	const { result } = await run({ tools: { read_file: { ...readTool, execute }, ...recallTools() } });
	const { type, value } = result.responseMessages.at(-2).content[0].output;
	assert.equal(type, "text");
	assert.deepEqual(JSON.parse(value).lines, readFile("logs/deploy-03.log").split("\n"));
});

test("a long result comes back by pages", async () => {
	const execute = ({ path }) => readFile(path).repeat(path.includes("03") ? 20 : 1);
	const { result } = await run({ tools: { read_file: { ...readTool, execute }, ...recallTools() } });
	assert.match(result.text, /page/i);
});

/** A model that makes one recall, and then says what came back. */
async function recalling(args, { middleware, ...call } = {}) {
	const recall = { id: "a", thought: "Hm.", calls: [{ name: "recall_history", args }] };
	const script = ({ calls, texts }) => (calls.length > 0 ? { ...recall, text: texts.at(-1), calls: [] } : recall);
	const messages = [{ role: "user", content: "The password is kiwi." }];
	return { ...callOf(claude((await startServer(script)).url), middleware), messages, ...call };
}

test("bad arguments get advice, and without the middleware the tool reads nothing", async () => {
	for (const args of [{}, { id: "r000000000000" }, { id: 5 }, { secateur: "forged" }]) {
		assert.match((await generateText(await recalling(args))).text, /\b(id|query)\b/);
	}
	assert.match((await generateText(await recalling({ query: "kiwi" }, { middleware: [] }))).text, /could not reach/);
});

test("a recall's input is stored as the model wrote it, also for a tool of the caller's own", async () => {
	const own = { recall_history: { ...readTool, execute: () => "Mine." } };
	for (const [tools, text] of [
		[recallTools(), /password is kiwi/],
		[own, /^Mine/],
	]) {
		const result = await generateText(await recalling({ query: "kiwi" }, { tools }));
		assert.match(result.text, text);
		const calls = result.responseMessages.flatMap(({ content }) => content).filter(({ type }) => type === "tool-call");
		assert.deepEqual(
			calls.map(({ input }) => input),
			[{ query: "kiwi" }],
		);
	}
});

test("a recall that waited for approval is answered from the stored messages of its own run", async () => {
	const start = () =>
		recalling(
			{ query: "kiwi" },
			{ tools: { recall_history: { ...recallTools().recall_history, needsApproval: true } } },
		);
	const call = await start();
	const { responseMessages, content } = await generateText(call);
	const { approvalId } = content.find(({ type }) => type === "tool-approval-request");
	const approval = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved: true }] };
	const messages = JSON.parse(JSON.stringify([...call.messages, ...responseMessages, approval]));
	assert.match((await generateText({ ...(await start()), messages })).text, /password is kiwi/);
});

test("breakpoints on the tools, the instructions and the request are counted", async () => {
	const system = (count) =>
		Array.from({ length: count }, () => ({ role: "system", content: "Audit.", providerOptions: cached("1h") }));
	const tools = { read_file: { ...readTool, providerOptions: cached("1h") }, ...recallTools() };
	for (const [call, expected] of [
		[{}, 2],
		[{ providerOptions: cached() }, 2],
		[{ providerOptions: cached("1h") }, 2],
		[{ tools, instructions: system(2) }, 4],
		[{ tools, instructions: system(3) }, 4],
		[{ tools, instructions: system(2), providerOptions: cached() }, 4],
		[{ options: { ...eager, model: { cache: { kind: "none" } } } }, 0],
	]) {
		const { result, last } = await run(call);
		assert.equal(valuesOf("cache_control", last).length, expected, JSON.stringify(call));
		assert.deepEqual(result.warnings, []);
	}
});

test("a change of options costs some thinking, not the request", async () => {
	const { result } = await run({ stopWhen: isStepCount(10) });
	const messages = [{ role: "user", content: wire.taskOf(wire.SHORT) }, ...result.responseMessages];
	const { exchanges } = await run({ options: {}, messages });
	assert.notDeepEqual(wire.droppedThinking(exchanges), []);

	const refusing = { anthropic: { thinking: { type: "adaptive", blockBinding: { prefixMismatchBehavior: "error" } } } };
	await assert.rejects(run({ options: {}, messages, providerOptions: refusing }), /prefix has changed/);
});

test("asking for mismatched thinking to be dropped changes no other setting", async () => {
	const thinking = (type, more) => ({ providerOptions: { anthropic: { thinking: { type, ...more } } } });
	for (const [id, call, asks] of [
		["claude-sonnet-5-5", {}, true],
		["claude-sonnet-5-5", { reasoning: "high" }, true],
		["claude-sonnet-5-5", { reasoning: "high", providerOptions: { anthropic: { effort: "low" } } }, true],
		["claude-sonnet-5-5", thinking("adaptive", { display: "updates" }), true],
		["claude-sonnet-5-5", { reasoning: "none" }, false],
		["claude-sonnet-5-5", thinking("between_tools"), false],
		["claude-haiku-5-5", thinking("disabled"), false],
		["claude-opus-4-5", { reasoning: "high" }, false],
	]) {
		const settings = { ...call, model: (url) => claude(url, id), stopWhen: isStepCount(1) };
		const [ours, plain] = [(await run(settings)).last, (await run({ ...settings, middleware: [] })).last];
		const { block_binding, ...rest } = ours.thinking ?? {};
		assert.equal(block_binding?.prefix_mismatch_behavior, asks ? "drop_block" : undefined, JSON.stringify([id, call]));
		// Adaptive thinking is what these models do when told nothing.
		const byDefault = asks ? { type: "adaptive" } : {};
		assert.deepEqual([rest, ours.output_config], [plain.thinking ?? byDefault, plain.output_config]);
	}
});

test("the model in use sets the window, and the tools count towards it", async () => {
	const tools = { read_file: { ...readTool, description: "word ".repeat(modelProfile("gpt-4o").contextWindow) } };
	const reportOf = async (id, model) => {
		const reports = [];
		const options = { model, onReport: (report) => reports.push(report) };
		await run({ model: (url) => openai(url).chat(id), options, tools, stopWhen: isStepCount(1) });
		return reports[0];
	};
	assert.equal((await reportOf("gpt-4.1")).fits, true);
	assert.equal((await reportOf("gpt-4o")).fits, false);
	assert.equal((await reportOf("gpt-4.1", "gpt-4o")).fits, false);
	assert.equal((await reportOf("gpt-4.1", { contextWindow: 100_000 })).fits, false);
	assert.equal((await reportOf("gpt-4.1", { cache: { ttlSeconds: 60 } })).fits, true);
	assert.equal((await reportOf("our-own-model")).warnings[0].code, "unknown-model");
});

test("conversations that share a middleware each get what they would alone", async () => {
	const calls = [9, 12, 14].map((logs) => ({ messages: [{ role: "user", content: wire.taskOf(logs) }] }));
	const middleware = pruningMiddleware(eager);
	const together = await Promise.all(calls.map((call) => run({ ...call, middleware })));
	for (const [index, call] of calls.entries()) assert.deepEqual(together[index].exchanges, (await run(call)).exchanges);
});

test("when pruning fails, the last pruned request is extended", async () => {
	const reports = [];
	const timeOf = (_, index) => {
		if (index >= 20) throw new Error("no clock");
	};
	const { result, exchanges } = await run({
		options: { ...eager, timeOf, onReport: (report) => reports.push(report) },
	});
	const first = reports.findIndex(({ warnings }) => warnings.some(({ code }) => code === "prune-failed"));
	assert.ok(first > 0 && first < reports.length - 2);
	assert.match(reports.at(-1).warnings.at(-1).message, /index 20 on.*timeOf/);
	assert.ok(holds(exchanges.at(-1).body, "<session-digest"));
	assert.equal(countRewrites(exchanges.slice(first - 1)), 0);
	assert.equal(result.text, answer);
});

test("nothing that fails in the hook reaches the SDK, and it is logged once", async (t) => {
	const fail = () => {
		throw new Error("ours");
	};
	for (const options of [{ onReport: fail }, { onReport: async () => fail() }, { timeOf: fail }]) {
		const warn = t.mock.method(console, "warn", () => {});
		const { exchanges } = await run({ options: { ...eager, ...options } });
		assert.ok(exchanges.length > 10);
		assert.equal(warn.mock.callCount(), 1);
		warn.mock.restore();
	}
	t.mock.method(console, "warn", () => {});
	const params = { prompt: 5 };
	assert.equal(await pruningMiddleware().transformParams({ params, model: {} }), params);
});

test("a history that the provider keeps is left alone, with a warning", async (t) => {
	const warn = t.mock.method(console, "warn", () => {});
	const params = { prompt: [], providerOptions: { openai: { previousResponseId: "resp_1" } } };
	const model = { provider: "openai.responses", modelId: "gpt-5.6-sol" };
	assert.equal(await pruningMiddleware().transformParams({ params, model }), params);
	assert.match(warn.mock.calls[0].arguments.join(" "), /pruning is off.*provider holds/);
});

test("a cache that is marked for an hour outlasts a pause of six minutes", async () => {
	const { result } = await run({ middleware: [], messages: [{ role: "user", content: wire.taskOf(24) }] });
	const messages = [{ role: "user", content: "Go." }, ...result.responseMessages, { role: "user", content: "More." }];
	const reasons = async (ttl) => {
		let report;
		const timeOf = (message) => 1.8e12 + (holds(message, "More.") ? 360_000 : 0);
		// With reads this cheap, no rent brings the fold before the pause does.
		const model = { cost: { cacheRead: 0.001 } };
		const options = { model, timeOf, onReport: (it) => (report ??= it) };
		await run({ options, messages, providerOptions: cached(ttl), stopWhen: isStepCount(1) });
		return report.edits.some(({ reason }) => reason === "cold-cache");
	};
	assert.deepEqual([await reasons("5m"), await reasons("1h")], [true, false]);
});

test("bad options are refused at construction", () => {
	for (const [make, named] of [
		[() => pruningMiddleware({ preset: "tight" }), /preset/],
		[() => pruningMiddleware({ limit: {} }), /limit/],
		[() => pruningMiddleware({ limits: { tokens: -1 } }), /limits\.tokens/],
		[() => pruningMiddleware({ model: { contextWindow: "big" } }), /contextWindow/],
		[() => pruningMiddleware({ onReport: true }), /onReport/],
		[() => pruningMiddleware({ format: "anthropic" }), /format/],
		[() => pruningMiddleware({ recall: 1 }), /recall/],
		[() => pruningMiddleware(null), /options/],
		[() => recallTools({ name: "" }), /name/],
		[() => recallTools({ title: "a" }), /title/],
	]) {
		assert.throws(
			make,
			(error) => error instanceof SecateurError && error.code === "invalid-option" && named.test(error.message),
			`${make}`,
		);
	}
});
