import assert from "node:assert/strict";
import { test } from "node:test";
import {
	Agent,
	MemorySession,
	OpenAIChatCompletionsModel,
	OpenAIProvider,
	OpenAIResponsesModel,
	Runner,
	RunState,
	setTracingDisabled,
	tool,
} from "@openai/agents";
import OpenAI from "openai";
import { prune } from "secateur";
import { pruningRunner, recallTools } from "secateur/openai-agents";
import { z } from "zod";
import * as task from "../support/long-task.mjs";
import { apiKey, holds, png, rewritingReplies, startServer, valuesOf } from "../support/wire.mjs";

setTracingDisabled(true);

const { converse, STEPS } = task;
const GPT = "gpt-5.6-sol";
const SHORT = 16;
const eager = { preset: "lean", protect: { recentTokens: 1000 }, limits: { tokens: 7000 } };

const reader = (execute = ({ path }) => task.readLog(path), rest = {}) =>
	tool({ name: "read_file", description: "Read a file", parameters: z.object({ path: z.string() }), execute, ...rest });
const auditor = (rest) =>
	new Agent({ name: "Auditor", model: GPT, instructions: "Audit.", tools: [reader()], ...rest });
const clientOf = (baseURL) => new OpenAI({ baseURL, apiKey, maxRetries: 0 });

function runnerFor(baseURL, options, config) {
	const whole = { modelProvider: new OpenAIProvider({ baseURL, apiKey }), ...config };
	return options ? pruningRunner(options, whole) : new Runner(whole);
}

/** Each turn has a runner of its own, as in a stateless handler, unless notes must be kept in memory. */
const host =
	({ stream = false, agentFor = () => auditor(), sessionId = "chat-7", ...runOptions } = {}) =>
	(url, options) => {
		const session = new MemorySession({ sessionId });
		const lasting = options?.notes && runnerFor(url, options);
		let agent = agentFor(url);
		async function turn(text) {
			const runner = lasting || runnerFor(url, options);
			const result = await runner.run(agent, text, { session, stream, maxTurns: 200, ...runOptions });
			if (stream) await Array.fromAsync(result).then(() => result.completed);
			agent = result.lastAgent;
			return result.finalOutput;
		}
		return { turn, stored: () => session.getItems() };
	};

const namesOffered = ({ body }) => body.tools.map(({ name }) => name);

test("a long task stays bounded and cached, and a later turn recalls from the session", async (t) => {
	const run = await converse(host(), {}, STEPS);
	t.diagnostic(task.assertLongTask(run));
	assert.equal(valuesOf("prompt_cache_breakpoint", run.own.at(-1).body).length, 1);
});

for (const stream of [false, true]) {
	test(`with stream: ${stream}, shadow changes no byte`, () => task.assertShadowUnseen(host({ stream }), eager, SHORT));

	test(`with stream: ${stream}, every event is heard and a note enters at its fold`, async () => {
		const { options, assertHeard } = task.listening();
		const run = await converse(host({ stream, context: { user: 7 } }), { ...eager, ...options, notes: true }, SHORT);
		task.assertRecalledLater(run);
		task.assertStoredWhole(run.stored, SHORT);
		task.assertNotesEntered(run);
		assertHeard(run, { model: GPT, conversationId: "chat-7", agent: "Auditor", runContext: { user: 7 } });
	});

	test(`with stream: ${stream}, cached tokens are counted apart, and priced as such`, async () => {
		const { url } = await startServer(task.script);
		const details = '"input_tokens":1000,"input_tokens_details":{"cached_tokens":700,"cache_write_tokens":200}';
		const fetch = rewritingReplies(/"input_tokens":\d+/g, details);
		const model = new OpenAIResponsesModel(new OpenAI({ baseURL: url, apiKey, fetch }), GPT);
		const { options, usages } = task.listening();
		const cost = { input: 10, output: 0, cacheRead: 1, cacheWrite: 20 };
		await host({ stream, agentFor: () => auditor({ model }) })(url, { ...options, model: { cost } }).turn(
			"Read 0 logs.",
		);
		const { input, cacheRead, cacheWrite } = usages[0].usage;
		assert.deepEqual([input, cacheRead, cacheWrite], [100, 700, 200]);
		assert.equal(usages[0].cost.toFixed(8), "0.00570000");
	});

	test(`with stream: ${stream}, input that is folded is stored whole, which an input filter would not do`, async () => {
		const { url, exchanges } = await startServer(task.script);
		const { history } = await runnerFor(url).run(auditor(), task.askToRead(SHORT), { maxTurns: 50 });
		const stored = async (options, config) => {
			const session = new MemorySession();
			const input = [...history, { role: "user", content: "Thanks." }];
			const result = await runnerFor(url, options, config).run(auditor(), input, { session, stream });
			if (stream) await Array.fromAsync(result).then(() => result.completed);
			return session.getItems();
		};
		const callModelInputFilter = ({ modelData }) => ({ ...modelData, input: prune(modelData.input, eager).messages });
		assert.ok(!holds(await stored(undefined, { callModelInputFilter }), task.WANTED));
		const plain = await stored();
		assert.deepEqual(await stored({ ...eager, stampTimes: false }), plain);
		assert.ok(holds(plain, task.WANTED) && !holds(exchanges.at(-1).body, task.WANTED));
	});

	test(`with stream: ${stream}, the agent that was handed the task recalls what the first one read`, async () => {
		const { options, contexts } = task.listening();
		const agentFor = (url) => {
			const second = auditor({ name: "Second", model: new OpenAIResponsesModel(clientOf(url), GPT) });
			return auditor({ handoffs: [second] });
		};
		const run = await converse(host({ stream, agentFor }), { ...eager, ...options }, SHORT);
		task.assertRecalledLater(run);
		task.assertStoredWhole(run.stored, SHORT);
		assert.deepEqual(
			[...new Set(contexts.map(({ agent, model }) => `${agent} ${model}`))],
			[`Auditor ${GPT}`, `Second ${GPT}`],
		);
	});
}

test("an agent that a pruning runner has run sends what it did before under any other", async () => {
	const { url, exchanges } = await startServer(task.script);
	const agent = auditor({ model: new OpenAIResponsesModel(clientOf(url), GPT) });
	const sent = async (options) => {
		await runnerFor(url, options).run(agent, task.askToRead(2));
		return exchanges.splice(0).map(({ source }) => source);
	};
	const before = await sent();
	assert.notDeepEqual(await sent({}), before);
	assert.deepEqual([await sent(), await sent({ shadow: true })], [before, before]);
	assert.ok(agent.model instanceof OpenAIResponsesModel);
});

test("the runner's listeners work, and so does its config, also where it is changed later", async () => {
	const { url, exchanges } = await startServer(task.script);
	const { options, contexts } = task.listening();
	const runner = runnerFor(url, options, { model: "gpt-4.1", groupId: "group-1" });
	runner.config.modelSettings = { topP: 0.5 };
	const heard = [];
	runner.on("agent_tool_start", (_context, _agent, { name }) => heard.push(name));
	await runner.run(auditor({ model: undefined }), task.askToRead(1));
	assert.deepEqual(heard, ["read_file"]);
	assert.deepEqual(
		[exchanges[0].body.top_p, contexts[0].model, contexts[0].conversationId],
		[0.5, "gpt-4.1", "group-1"],
	);
});

for (const held of [{ previousResponseId: "resp_0" }, { conversationId: "conv_0" }]) {
	test(`with ${Object.keys(held)}, the server holds the history and the request goes as it came`, async () => {
		const sent = async (options) => {
			const { url, exchanges } = await startServer(() => ({ id: "a", text: "Yes.", calls: [] }));
			await runnerFor(url, options).run(auditor(), task.WANTED.repeat(30), held);
			return exchanges.map(({ source }) => source);
		};
		assert.deepEqual(await sent(eager), await sent());
	});
}

test("with recallTools, a run that waits for approval beside a recall is restored from a string", async () => {
	const calls = [
		{ name: "recall_history", args: { query: "kiwi" } },
		{ name: "read_file", args: { path: "1" } },
	];
	const script = (seen) => (seen.calls.length > 0 ? { id: "b", text: "Done.", calls: [] } : { id: "a", calls });
	const { url, exchanges } = await startServer(script);
	const define = () => auditor({ tools: [reader(undefined, { needsApproval: true }), ...recallTools()] });
	const paused = await runnerFor(url, {}).run(define(), "The password is kiwi.");

	const agent = define();
	const state = await RunState.fromString(agent, paused.state.toString());
	state.approve(state.getInterruptions()[0]);
	assert.equal((await runnerFor(url, {}).run(agent, state)).finalOutput, "Done.");
	assert.deepEqual(namesOffered(exchanges[1]), ["read_file", "recall_history"]);
	const outputs = exchanges[1].body.input.filter(({ type }) => type === "function_call_output");
	assert.ok(holds(outputs, "The password is kiwi."));
});

test("subagents that work side by side recall their own work, are booked to it, and their reports stay", async () => {
	const FINDING = `${"Much was checked. ".repeat(20)}The cause is the third worker.`;
	const said = (text) => ({ id: "said", text, calls: [] });
	const script = (seen) => {
		const last = seen.calls.at(-1);
		if (!seen.tools.includes("audit")) {
			const recall = { id: "recall", calls: [{ name: "recall_history", args: { query: "shard" } }] };
			return last ? said(`${seen.texts.at(-1).match(/shard \w+/)} ${FINDING}`) : recall;
		}
		const audits = ["red", "blue"].map((shard) => ({ name: "audit", args: { input: `Check shard ${shard}.` } }));
		return last ? task.script(seen) : { id: "audit", calls: audits };
	};
	const { url, exchanges } = await startServer(script);
	const { options, usages } = task.listening();
	const inner = auditor({ name: "Inner", tools: [reader(), ...recallTools()] });
	const agent = auditor({ tools: [reader(), inner.asTool({ toolName: "audit", toolDescription: "Audit" })] });
	await runnerFor(url, { ...eager, ...options }).run(agent, task.askToRead(SHORT), { maxTurns: 50 });

	const booked = usages.map(({ context }) => context.agent);
	assert.deepEqual(booked.slice(0, 6), ["Auditor", "Inner", "Inner", "Inner", "Inner", "Auditor"]);
	const reports = valuesOf("output", exchanges[5].body.input);
	assert.deepEqual(reports, [`shard red ${FINDING}`, `shard blue ${FINDING}`]);
	const [digest] = exchanges.at(-1).body.input.filter((item) => holds(item, "<session-digest"));
	assert.ok(reports.every((report) => holds(digest, report)));
});

test("an agent that stops at its first tool, or has the tools of a stored prompt, sends what it would anyway", async () => {
	for (const fields of [
		{ toolUseBehavior: "stop_on_first_tool" },
		{ toolUseBehavior: () => ({ isFinalOutput: true, finalOutput: "" }) },
		{ model: undefined, tools: undefined, prompt: { promptId: "pmpt_1" } },
	]) {
		const { url, exchanges } = await startServer(() => ({ id: "a", text: "Yes.", calls: [] }));
		for (const options of [undefined, {}]) await runnerFor(url, options).run(auditor(fields), "Go.");
		assert.deepEqual(...exchanges.map(({ body }) => [body.tools, body.model]));
	}
});

for (const [api, Model] of Object.entries({ Responses: OpenAIResponsesModel, Chat: OpenAIChatCompletionsModel })) {
	test(`through ${api}, a recalled image reaches the model`, async () => {
		const image = `data:image/png;base64,${png}`;
		const withImage = ({ path }) => [
			{ type: "text", text: task.readLog(path) },
			...(path.includes("003") ? [{ type: "image", image }] : []),
		];
		const agentFor = (url) => auditor({ model: new Model(clientOf(url), GPT), tools: [reader(withImage)] });
		const { own } = await converse(host({ agentFor }), { ...eager, model: GPT }, SHORT);
		assert.deepEqual(
			own.slice(-2).map(({ body }) => [holds(body, task.WANTED), holds(body, image)]),
			[
				[false, false],
				[true, true],
			],
		);
	});
}

test("another model can write the notes", async () => {
	const { options, usages } = task.listening();
	const run = await converse(host(), { ...eager, ...options, notes: { model: "gpt-5.6-luna" } }, SHORT);
	assert.deepEqual([...new Set(run.notes.map(({ body }) => body.model))], ["gpt-5.6-luna"]);
	assert.equal(usages.find(({ isNote }) => isNote).context.model, "gpt-5.6-luna");
	assert.ok(holds(run.own.at(-1).body, task.NOTE));
});

test("a fault in a callback does not stop the run", async (t) => {
	const warn = t.mock.method(console, "warn", () => {});
	const { url, exchanges } = await startServer(task.script);
	const fail = () => Promise.reject(new Error("down"));
	const runner = runnerFor(url, { ...eager, onUsage: fail });
	const { finalOutput } = await runner.run(auditor(), task.askToRead(SHORT), { maxTurns: 50 });
	assert.equal(finalOutput, "All read.");
	assert.ok(holds(exchanges.at(-1).body, "<session-digest"));
	assert.match(warn.mock.calls[0].arguments[0], /onUsage/);
});

test("a bad option is refused when the runner is made", () => {
	for (const options of [{ preset: "bushy" }, { notes: { model: 5 } }, { shadow: "yes" }, null])
		assert.throws(() => pruningRunner(options), { code: "invalid-option" });
});
