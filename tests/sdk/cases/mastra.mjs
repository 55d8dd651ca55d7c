import assert from "node:assert/strict";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { RequestContext } from "@mastra/core/request-context";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { Memory } from "@mastra/memory";
import { pruningProcessor } from "secateur/mastra";
import { z } from "zod";
import * as task from "../support/long-task.mjs";
import { assertUsageAsBilled, SONNET, startClaude } from "../support/metered-claude.mjs";
import { apiKey, countRewrites, droppedThinking, holds, png, startServer, taskOf, valuesOf } from "../support/wire.mjs";

const { converse, STEPS } = task;
const CLAUDE = "claude-sonnet-5-5";
const SHORT = 16;
const eager = { preset: "lean", protect: { recentTokens: 1000 }, limits: { tokens: 7000 } };
const [thread, resource] = ["chat-7", "user-1"];

const claude = (baseURL, id = CLAUDE) => createAnthropic({ baseURL, apiKey })(id);
const reader = (rest) =>
	createTool({
		id: "read_file",
		description: "Read a file",
		inputSchema: z.object({ path: z.string() }),
		execute: async ({ path }) => task.readLog(path),
		...rest,
	});

/** Each turn has an agent of its own, as in a stateless handler, unless notes must be kept in memory. */
const host =
	({ stream = false, modelFor = claude, history = { lastMessages: 10_000 }, tool = reader(), ...callOptions } = {}) =>
	(url, options) => {
		const memory = new Memory({ storage: new InMemoryStore(), options: history });
		const define = () =>
			new Agent({
				id: "auditor",
				name: "Auditor",
				instructions: "Audit.",
				model: modelFor(url),
				tools: { read_file: tool },
				memory,
				inputProcessors: options ? [pruningProcessor(options)] : [],
			});
		const lasting = options?.notes && define();
		async function turn(text) {
			const given = { memory: { thread, resource }, maxSteps: 200, ...callOptions };
			const agent = lasting || define();
			if (!stream) return (await agent.generate(text, given)).text;
			return (await Array.fromAsync((await agent.stream(text, given)).textStream)).join("");
		}
		return { turn, stored: async () => (await memory.recall({ threadId: thread, perPage: false })).messages };
	};

test("a long task stays bounded and cached, and a later turn recalls from the thread", async (t) => {
	const run = await converse(host(), {}, STEPS);
	t.diagnostic(task.assertLongTask(run));
	assert.equal(valuesOf("cache_control", run.own.at(-1).body).length, 2);
	assert.deepEqual(droppedThinking(run.own), []);
});

for (const stream of [false, true]) {
	test(`with stream: ${stream}, shadow changes no byte`, () => task.assertShadowUnseen(host({ stream }), eager, SHORT));

	test(`with stream: ${stream}, every event is heard and a note enters at its fold`, async () => {
		const { options, contexts, assertHeard } = task.listening();
		const requestContext = new RequestContext([["plan", "pro"]]);
		const run = await converse(host({ stream, requestContext }), { ...eager, ...options, notes: true }, SHORT);
		task.assertRecalledLater(run);
		task.assertStoredWhole(run.stored, SHORT);
		task.assertNotesEntered(run);
		const ids = { conversationId: thread, resourceId: resource, agentId: "auditor" };
		assertHeard(run, { model: CLAUDE, provider: "anthropic.messages", ...ids });
		assert.equal(contexts[0].requestContext.get("plan"), "pro");
	});
}

const meteredModels = {
	"an AI SDK model": (url) => claude(url, SONNET),
	"a name for the router": (url, t) => {
		// The router keeps a client for each key, so each server needs a key of its own.
		t.mock.property(process, "env", { ...process.env, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: apiKey + url });
		return `anthropic/${SONNET}`;
	},
};
for (const [kind, modelAt] of Object.entries(meteredModels)) {
	for (const stream of [false, true]) {
		test(`with ${kind} and stream: ${stream}, cached tokens are counted and priced as Claude bills them`, async (t) => {
			const server = await startClaude();
			const { options, usages } = task.listening();
			const model = modelAt(server.url, t);
			await host({ stream, modelFor: () => model })(server.url, options).turn(taskOf(3));
			assertUsageAsBilled(usages, server);
		});
	}
}

test("a model of Mastra's router is pruned, and is known by the API that it leads to", async () => {
	const { options, contexts, usages } = task.listening();
	const modelFor = (url) => ({ id: "local/gpt-4.1", url, apiKey });
	const run = await converse(host({ modelFor }), { ...eager, ...options, notes: true }, SHORT);
	task.assertRecalledLater(run);
	task.assertNotesEntered(run);
	assert.deepEqual([contexts[0].model, contexts[0].provider], ["gpt-4.1", "local.chat"]);
	assert.equal(usages[0].usage.input, run.own[0].reply.usage.prompt_tokens);
});

test("another model can write the notes", async () => {
	const writer = await startServer(task.script);
	const notes = { model: { id: "local/gpt-4.1", url: writer.url, apiKey } };
	const { options, usages } = task.listening();
	const run = await converse(host(), { ...eager, ...options, notes }, SHORT);
	assert.deepEqual([run.notes.length, writer.exchanges[0].body.model], [0, "gpt-4.1"]);
	assert.equal(usages.find(({ isNote }) => isNote).context.model, "gpt-4.1");
	assert.ok(holds(run.own.at(-1).body, task.NOTE));
});

for (const [kind, choose] of Object.entries({
	"another model": (url) => () => ({ model: claude(url) }),
	"a wrapper of ours": () => (step) => ({ model: Object.create(step.model) }),
})) {
	test(`a step for which prepareStep picks ${kind} is pruned once, and can recall`, async (t) => {
		const warn = t.mock.method(console, "warn", () => {});
		const { options, contexts } = task.listening();
		const start = (url, given) => host({ prepareStep: choose(url) })(url, given);
		const run = await converse(start, { ...eager, ...options }, SHORT);
		task.assertRecalledLater(run);
		assert.deepEqual([contexts.length, warn.mock.callCount()], [run.own.length, 2]);
	});
}

test("a subagent's requests are booked to it, and its report stays", async () => {
	const FINDING = `${"Much was checked. ".repeat(20)}The cause is the third worker.`;
	const script = (seen) => {
		if (!seen.tools.includes("agent-inner")) return { id: "said", thought: "Hm.", text: FINDING, calls: [] };
		const delegate = { id: "audit", thought: "Hm.", calls: [{ name: "agent-inner", args: { prompt: "Check." } }] };
		return seen.calls.length > 0 ? task.script(seen) : delegate;
	};
	const { url, exchanges } = await startServer(script);
	const { options, usages } = task.listening();
	const shared = {
		instructions: "Audit.",
		model: claude(url),
		inputProcessors: [pruningProcessor({ ...eager, ...options })],
	};
	const inner = new Agent({ ...shared, id: "inner", name: "Inner", description: "Checks" });
	const memory = new Memory({ storage: new InMemoryStore(), options: { lastMessages: 10_000 } });
	const agent = new Agent({
		...shared,
		id: "outer",
		name: "Outer",
		tools: { read_file: reader() },
		agents: { inner },
		memory,
	});
	await agent.generate(task.askToRead(SHORT), { memory: { thread, resource }, maxSteps: 50 });
	assert.deepEqual(
		usages.slice(0, 3).map(({ context }) => [context.agentId, context.conversationId === thread]),
		[
			["outer", true],
			["inner", false],
			["outer", true],
		],
	);
	assert.ok(exchanges.at(-1).body.messages.some((it) => holds(it, "<session-digest") && holds(it, FINDING)));
});

test("a call that is limited to some tools can still recall", async () => {
	task.assertRecalledLater(await converse(host({ activeTools: ["read_file"] }), eager, SHORT));
});

test("a recalled image reaches the model as an image, in later turns too", async () => {
	const image = { type: "media", mediaType: "image/png", data: png };
	const toModelOutput = (text) => ({
		type: "content",
		value: [{ type: "text", text }, ...(text === task.WANTED ? [image] : [])],
	});
	const { url, exchanges } = await startServer(task.script);
	const { turn } = host({ tool: reader({ toModelOutput }) })(url, eager);
	for (const text of [task.askToRead(SHORT), task.QUESTION, "Thanks."]) await turn(text);
	assert.deepEqual(
		exchanges.slice(-3).map(({ body }) => valuesOf("source", body).map(({ data }) => data)),
		[[], [png], [png]],
	);
});

test("a pause between two turns counts as a cold cache, and only a reported batch rewrites a request", async (t) => {
	t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
	const secondTurn = async (pauseMs) => {
		const { url, exchanges } = await startServer(task.script);
		const reasons = [];
		const onReport = ({ edits }) => reasons.push(edits.filter(({ isNew }) => isNew).map(({ reason }) => reason));
		// With reads this cheap, no rent brings the fold before the pause does.
		const { turn } = host()(url, { model: { cost: { cacheRead: 0.001 } }, onReport });
		await turn(task.askToRead(70));
		t.mock.timers.tick(pauseMs);
		await turn("Thanks.");
		assert.equal(countRewrites(exchanges), reasons.filter((it) => it.length > 0).length);
		return reasons.at(-1).includes("cold-cache");
	};
	assert.deepEqual([await secondTurn(10_000), await secondTurn(3_600_000)], [false, true]);
});

test("a call that waits for approval beside a recall is resumed, and both are answered", async () => {
	const calls = [
		{ name: "read_file", args: { path: "1" } },
		{ name: "recall_history", args: { query: "kiwi" } },
	];
	const script = (seen) => ({
		id: "a",
		thought: "Hm.",
		...(seen.calls.length > 0 ? { text: "Done.", calls: [] } : { calls }),
	});
	const { url, exchanges } = await startServer(script);
	const tools = { read_file: reader({ requireApproval: true }) };
	const inputProcessors = [pruningProcessor()];
	const agent = new Agent({ id: "a", name: "A", instructions: "Audit.", model: claude(url), tools, inputProcessors });
	new Mastra({ agents: { agent }, storage: new InMemoryStore(), logger: false });
	const paused = await agent.stream("The password is kiwi.");
	await Array.fromAsync(paused.fullStream);
	assert.equal(await (await agent.approveToolCall({ runId: paused.runId })).text, "Done.");
	assert.ok(holds(exchanges.at(-1).body.messages.at(-1), "The password is kiwi."));
});

async function warnedTurns(t, history, turns) {
	const warn = t.mock.method(console, "warn", () => {});
	const { url, exchanges } = await startServer(() => ({ id: "a", thought: "Hm.", text: task.WANTED, calls: [] }));
	const warned = [];
	const onReport = ({ warnings }) => warned.push(warnings.some(({ code }) => code === "sliding-window"));
	const { turn } = host({ history })(url, { onReport, notes: true });
	for (let count = 0; count < turns; count++) await turn(`Question ${count}.`);
	const hasSlid = exchanges.map(({ body }) => !holds(body, "Question 0."));
	return { warned, hasSlid, logged: warn.mock.calls.map((call) => call.arguments.join(" ")) };
}

test("the default memory is warned of when its window slides, and once on the console", async (t) => {
	const { warned, hasSlid, logged } = await warnedTurns(t, {}, 8);
	assert.deepEqual([warned, warned.indexOf(true)], [hasSlid, 6]);
	assert.equal(logged.length, 1);
});

test("a memory that is bounded in tokens is warned of once it has cut", async (t) => {
	const { warned, hasSlid, logged } = await warnedTurns(t, { messageHistory: { maxTokens: 3000 } }, 8);
	assert.ok(hasSlid.includes(true) && !warned[0] && warned.at(-1), `${warned} ${hasSlid}`);
	assert.match(logged.join(), /start slides/);
});

test("a memory that loads the whole thread is not warned of", async (t) => {
	const { warned, logged } = await warnedTurns(t, { lastMessages: 10_000 }, 8);
	assert.deepEqual([warned.includes(true), logged], [false, []]);
});

test("an agent with no memory is pruned, and recalls from the messages that it is given", async () => {
	const { url, exchanges } = await startServer(task.script);
	const inputProcessors = [pruningProcessor(eager)];
	const tools = { read_file: reader() };
	const agent = new Agent({ id: "a", name: "A", instructions: "Audit.", model: claude(url), tools, inputProcessors });
	const ask = { role: "user", content: task.askToRead(SHORT) };
	const { response } = await agent.generate([ask], { maxSteps: 50 });
	const { text } = await agent.generate([ask, ...response.messages, { role: "user", content: task.QUESTION }]);
	assert.equal(text, task.ANSWER);
	assert.ok(holds(exchanges.at(-1).body, "<session-digest"));
});

test("a bad option is refused when the processor is made", () => {
	for (const options of [{ preset: "bushy" }, { notes: { model: 5 } }, { shadow: "yes" }, null])
		assert.throws(() => pruningProcessor(options), { code: "invalid-option" });
});
