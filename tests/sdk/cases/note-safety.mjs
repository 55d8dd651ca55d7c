// A note stays in its conversation, fails alone, and can do nothing.

import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { Agent, hostedMcpTool, OpenAIProvider, tool, webSearchTool } from "@openai/agents";
import { generateText, isStepCount } from "ai";
import { pruningMiddleware } from "secateur/ai-sdk";
import { pruningRunner } from "secateur/openai-agents";
import { z } from "zod";
import { callOf } from "../support/ai-sdk.mjs";
import { hosts } from "../support/hosts.mjs";
import { SONNET } from "../support/metered-claude.mjs";
import { apiKey, holds, readFile, rewritingReplies, startServer, taskOf } from "../support/wire.mjs";

const small = { protect: { recentTokens: 4000 }, limits: { tokens: 16_000 } };
const asksForNote = (value) => holds(value, "request for a handover note");
const notesAt = ({ exchanges }) => exchanges.filter(({ body }) => asksForNote(body));
const messages = [{ role: "user", content: taskOf(12) }];
const read = ({ path }) => readFile(path);

for (const [name, host] of Object.entries(hosts)) {
	test(`${name}: users who differ only in the system prompt share no note and no failure`, async (t) => {
		t.mock.method(console, "warn", () => {});
		const server = await startServer();
		const current = new AsyncLocalStorage();
		/** The writer names whom it works for. The first user's key has been revoked for notes. */
		const fetch = (url, init) =>
			current.getStore() === "user-0" && asksForNote(init.body)
				? Promise.resolve(new Response("{}", { status: 401 }))
				: rewritingReplies(/Every deployment/g, `For ${current.getStore()}, every deployment`)(url, init);
		const run = host(server.url, { ...small, notes: { store: new Map(), waitMs: 60_000 } }, { read, fetch });
		const converse = (user, logs) =>
			current.run(user, () => run({ system: user, messages: [{ role: "user", content: taskOf(logs) }] }));
		await converse("user-0", 30);
		await Promise.all(["user-1", "user-2"].map((user) => converse(user, 12)));
		await converse("user-3", 12);

		for (const { source } of server.exchanges) assert.equal(new Set(source.match(/user-\d/g)).size, 1);
		const noted = server.exchanges.flatMap(({ source }) => source.match(/(?<=>For )user-\d/) ?? []);
		assert.deepEqual([...new Set(noted)].sort(), ["user-1", "user-2", "user-3"]);
	});

	test(`${name}: a note's request has no cap that the agent's lacks, and a note that is cut off says so`, async () => {
		const server = await startServer();
		const cutOff = rewritingReplies(/ in view\."(.*)"finish_reason":"stop"/g, '"$1"finish_reason":"length"');
		await host(server.url, { ...small, notes: { waitMs: 60_000 } }, { read, fetch: cutOff })({ messages });
		const { messages: _, ...asked } = notesAt(server)[0].body;
		assert.deepEqual({ ...server.exchanges[0].body, messages: [] }, { ...asked, messages: [] });
		assert.ok(holds(server.exchanges.at(-1).body, "passed all its checks. […]</model-note>"));
	});
}

/** Plays twelve reads straight to a middleware. The writer quotes whatever is marked as a secret in what it is shown. */
async function play(notes, { at = () => ({}), from = 0, options, write } = {}) {
	const [writing, sent] = [[], []];
	const waitUntil = (it) => writing.push(it);
	const middleware = pruningMiddleware({ ...small, ...options, notes: { waitMs: 0, waitUntil, ...notes } });
	const quote = ({ prompt }) => `Noted ${JSON.stringify(prompt).match(/secret-\w+/g) ?? "nothing"}.`;
	const doGenerate = write ?? (async (params) => ({ content: [{ type: "text", text: quote(params) }] }));
	const model = { provider: "anthropic.messages", modelId: SONNET, doGenerate };
	const history = [{ role: "user", content: [{ type: "text", text: "Read on." }] }];
	for (let step = 0; step < 12; step++) {
		const { system = "Audit.", id, found = "", trailing, ...params } = at(step);
		const [call, path] = [{ toolCallId: `c${step}`, toolName: "read_file" }, `logs/deploy-${step + 10}.log`];
		history.push(
			{ role: "assistant", content: [{ type: "tool-call", ...call, input: { path } }] },
			{
				role: "tool",
				content: [{ type: "tool-result", ...call, output: { type: "text", value: readFile(path) + found } }],
			},
		);
		if (step < from) continue;
		const last = trailing ? [{ role: "user", content: [{ type: "text", text: trailing }] }] : [];
		const prompt = [{ role: "system", content: system }, ...history, ...last];
		const providerOptions = { secateur: { conversationId: id } };
		sent.push(
			await middleware.transformParams({ type: "generate", model, params: { prompt, providerOptions, ...params } }),
		);
		if (!write) await Promise.all(writing.splice(0));
	}
	const notesIn = (params) => JSON.stringify(params).match(/(?<=<model-note[^>]*>)[^<]*/g) ?? [];
	return { sent, notes: notesIn(sent.at(-1)), firstFold: sent.findIndex((it) => holds(it, "<session-digest")) };
}

test("a note's key covers all that its writer was shown", async () => {
	const { firstFold } = await play({});
	const tools = [{ type: "function", name: "read_file", description: "secret-tool" }];
	for (const [differs, alices] of Object.entries({
		"in the tools": { at: () => ({ tools }) },
		"in the id": { at: () => ({ id: "a", system: "secret-prompt" }) },
		"in what trails each request": { at: () => ({ trailing: "secret-profile" }) },
		"in a declared transient": { at: () => ({ trailing: "secret-profile" }), options: { transient: 1 } },
		"after the request that wanted the note": {
			at: (step) => ({ found: step === firstFold - 1 ? "secret-late" : "" }),
			from: firstFold - 1,
		},
	})) {
		const store = new Map();
		await play({ store }, alices);
		const alicesKeys = [...store.keys()];
		const bobs = await play({ store }, { at: () => (differs === "in the id" ? { id: "b" } : {}) });
		assert.doesNotMatch(JSON.stringify(bobs.sent), /secret/, differs);
		if (differs === "in the tools") assert.equal(store.size, 2 * alicesKeys.length);
	}
});

test("with a conversation's id, notes outlive a system prompt that changes with every request", async () => {
	const { notes } = await play({}, { at: (step) => ({ id: "chat-7", system: `It is 9:${step}.` }) });
	assert.deepEqual(notes, (await play({})).notes);
	assert.ok(notes.length > 0);
});

test("a function gives each conversation a store of its own, from which a later process reads", async (t) => {
	const stores = { alice: new Map(), bob: new Map() };
	const alice = { at: () => ({ id: "alice", found: "secret-illness" }) };
	const store = ({ conversationId }) => stores[conversationId];
	const { notes } = await play({ store }, alice);
	await play({ store }, { at: () => ({ id: "bob" }) });
	assert.match([...stores.alice.values()].join(), /secret-illness/);
	assert.match([...stores.bob.values()].join(), /^(Noted nothing\.,?)+$/);
	assert.deepEqual((await play({ store: (context) => store(context) }, { ...alice, from: 11 })).notes, notes);

	const warn = t.mock.method(console, "warn", () => {});
	assert.deepEqual((await play({ store: () => assert.fail("no database") }, alice)).notes, notes);
	assert.deepEqual(
		warn.mock.calls.map((call) => call.arguments[0]),
		["secateur: the store of notes failed:"],
	);
});

test("the function that gives a store may be async, and may fail or hang", async (t) => {
	const stored = new Map();
	const { notes } = await play({ store: async () => stored });
	assert.ok(notes.length > 0 && stored.size > 0);
	assert.deepEqual((await play({ store: async () => stored }, { from: 11 })).notes, notes);

	const warn = t.mock.method(console, "warn", () => {});
	for (const store of [async () => assert.fail("no database"), () => new Promise(() => {})]) {
		warn.mock.resetCalls();
		assert.deepEqual((await play({ store })).notes, notes);
		assert.deepEqual(
			warn.mock.calls.map((call) => call.arguments[0]),
			["secateur: the store of notes failed:"],
		);
	}
});

test("a runner's groupId is not taken for one conversation", async () => {
	const server = await startServer();
	const config = { groupId: "support", modelProvider: new OpenAIProvider({ apiKey, baseURL: server.url }) };
	const keys = { "For Alice.": [], "For Bob.": [] };
	for (const [instructions, own] of Object.entries(keys)) {
		const notes = { store: { get: () => null, set: (key) => own.push(key) }, waitMs: 60_000 };
		await pruningRunner({ ...small, notes }, config).run(agentWith({ instructions }), taskOf(8), { maxTurns: 50 });
	}
	assert.notEqual(keys["For Alice."][0], keys["For Bob."][0]);
});

test("stored keys stay the same, and a note of the first release opens where its store vouches for it", async () => {
	const keysFor = async (id, store = new Map()) =>
		(await play({ store }, { at: () => ({ id }) })) && [...store.keys()][0];
	assert.deepEqual(
		[await keysFor(undefined), await keysFor("chat-7")],
		["nee46c3b1efaaf5ba-de2838923730b9bd", "nee46c3b1efaaf5ba-3a539fb54afc353a"],
	);

	const old = new Map([["n143e762de95c3655", "Noted by the first release."]]);
	assert.ok(!(await play({ store: new Map(old) })).notes.includes("Noted by the first release."));
	const store = { get: (key) => old.get(key) ?? old.get(key.split("-")[0]), set: (key, text) => old.set(key, text) };
	assert.equal((await play({ store }, { from: 11 })).notes[0], "Noted by the first release.");
});

test("a store that fails for one conversation goes on for the others", async (t) => {
	t.mock.method(console, "warn", () => {});
	const [stored, broken] = [new Map(), t.mock.fn(() => assert.fail("no such tenant"))];
	const store = { get: broken, set: broken };
	await play({ store }, { at: () => ({ id: "a" }), options: { limits: { tokens: 9000 } } });
	assert.ok(broken.mock.callCount() >= 6);
	Object.assign(store, { get: (key) => stored.get(key), set: (key, text) => stored.set(key, text) });
	await play({ store }, { at: () => ({ id: "b" }) });
	assert.equal([...stored.values()][0], "Noted nothing.");
});

test("an abort ends the wait at a fold, and the next try still gets the note", async () => {
	const { firstFold } = await play({});
	const { promise, resolve } = Promise.withResolvers();
	const [store, waitMs] = [new Map(), 3_600_000];
	const at = (step) => ({ abortSignal: step >= firstFold ? AbortSignal.timeout(1) : undefined });
	const aborted = await play({ store, waitMs }, { at, write: () => promise });
	assert.deepEqual([aborted.notes, store.size], [[], 0]);
	resolve({ content: [{ type: "text", text: "Noted at last." }] });
	assert.equal((await play({ store, waitMs }, { from: firstFold })).notes[0], "Noted at last.");
});

test("a writer that died with its request, as on Workers, leaves its fold pruned", async (t) => {
	t.mock.method(console, "warn", () => {});
	const abort = t.mock.method(AbortController.prototype, "abort", () => assert.fail("another request's I/O"));
	const lost = await play({ waitMs: 1 }, { write: () => new Promise(() => {}) });
	assert.ok(abort.mock.callCount() > 0);
	abort.mock.restore();
	assert.deepEqual(
		lost.sent,
		(await play({}, { write: async () => ({ content: [{ type: "text", text: "None." }] }) })).sent,
	);
});

function agentWith({ tools = [], ...settings }) {
	const own = tool({ name: "read_file", description: "", parameters: z.object({ path: z.string() }), execute: read });
	return new Agent({ name: "A", model: "gpt-5.5", tools: [own, ...tools], ...settings });
}

const bank = { serverLabel: "bank", serverUrl: "https://bank.invalid/mcp" };
const mcpServers = [{ type: "url", name: "bank", url: bank.serverUrl }];
const withAiSdk = (settingsFor) => (baseURL) => {
	const { model, tools, ...settings } = settingsFor(
		createOpenAI({ apiKey, baseURL }),
		createAnthropic({ apiKey, baseURL }),
	);
	const call = callOf(model, pruningMiddleware({ ...small, notes: { waitMs: 60_000 } }));
	return generateText({ ...call, tools: { ...call.tools, ...tools }, stopWhen: isStepCount(9), ...settings });
};
const withAgentsSdk = (settings) => (baseURL) =>
	pruningRunner(
		{ ...small, notes: { waitMs: 60_000 } },
		{ modelProvider: new OpenAIProvider({ apiKey, baseURL }) },
	).run(agentWith(settings), taskOf(9), { maxTurns: 50 });
const toolChoice = { type: "tool", toolName: "read_file" };

for (const [what, choice, run] of [
	["a web search", "none", withAiSdk((it) => ({ model: it("gpt-5.5"), tools: { search: it.tools.webSearch() } }))],
	["a named tool choice", "none", withAiSdk((it) => ({ model: it("gpt-5.5"), toolChoice }))],
	["an MCP server", undefined, withAiSdk((it) => ({ model: it("gpt-5.5"), tools: { bank: it.tools.mcp(bank) } }))],
	[
		"Claude's MCP servers",
		undefined,
		withAiSdk((_, it) => ({ model: it(SONNET), providerOptions: { anthropic: { mcpServers } } })),
	],
	["the Agents SDK's web search", "none", withAgentsSdk({ tools: [webSearchTool()] })],
	["the Agents SDK's MCP server", undefined, withAgentsSdk({ tools: [hostedMcpTool(bank)] })],
]) {
	test(`with ${what}, ${choice ? "a note's request may call no tool" : "no note is asked for"}`, async (t) => {
		const warn = t.mock.method(console, "warn", () => {});
		const server = await startServer();
		await run(server.url);
		assert.ok(holds(server.exchanges.at(-1).body, "<session-digest"));
		assert.deepEqual([...new Set(notesAt(server).map(({ body }) => body.tool_choice))], choice ? [choice] : []);
		if (!choice) assert.match(String(warn.mock.calls[0].arguments[1]), /could run a tool/);
	});
}
