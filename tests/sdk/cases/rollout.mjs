// Seeing what the adapters do, and trying them without a change: `shadow`, `onUsage`, `onRecall` and the context.

import assert from "node:assert/strict";
import { test } from "node:test";
import * as aiSdk from "secateur/ai-sdk";
import * as langchain from "secateur/langchain";
import { agents } from "../support/agents.mjs";
import { assertUsageAsBilled, SONNET, startClaude } from "../support/metered-claude.mjs";
import { answer, eager, SHORT, valuesOf } from "../support/wire.mjs";

const sumOf = (key, events) => events.reduce((sum, event) => sum + event[key], 0);
const assertNear = (actual, expected, share) =>
	assert.ok(Math.abs(actual - expected) <= Math.abs(expected) * share, `${actual} is not near ${expected}`);

async function watched(agent, options, task) {
	const claude = await startClaude();
	const seen = { reports: [], usages: [], recalls: [] };
	const listeners = {
		onReport: (report, context) => seen.reports.push({ report, context }),
		onUsage: (event) => seen.usages.push(event),
		onRecall: (event) => seen.recalls.push(event),
	};
	return { claude, ...seen, text: await agent(claude.url, options && { ...options, ...listeners }, task) };
}

for (const [name, agent] of Object.entries(agents)) {
	test(`${name}: each request, reply and recall is told of, with its conversation and model`, async () => {
		const { claude, reports, usages, recalls, text } = await watched(agent, eager, { logs: SHORT });
		assert.equal(text, answer);
		assertUsageAsBilled(usages, claude);
		for (const [index, { report, isNote }] of usages.entries()) {
			assert.equal(report, reports[index].report);
			assert.equal(isNote, false);
		}
		assert.equal(recalls.length, 1);
		assert.match(recalls[0].args.id, /^r\d{12}$/);
		assert.equal(recalls[0].found, true);
		assert.match(JSON.stringify(recalls[0].messageAt(recalls[0].hits[0].index)), /deploy/);
		for (const { context } of [...reports, ...usages, ...recalls]) {
			assert.deepEqual([context.model, context.conversationId], [SONNET, "chat-7"]);
		}
	});

	test(`${name}: shadow changes no byte on the wire, and reports what would have been done`, async () => {
		const plain = await watched(agent, undefined, { logs: SHORT });
		const shadow = await watched(agent, { ...eager, shadow: true, notes: true }, { logs: SHORT });
		const wire = ({ claude }) => claude.exchanges.map(({ body }) => JSON.stringify(body));
		assert.deepEqual(wire(shadow), wire(plain));
		assert.ok(shadow.reports.at(-1).report.tokensAfter <= eager.limits.tokens);
		assert.ok(shadow.reports.at(-1).report.tokensBefore > eager.limits.tokens);
		assertNear(sumOf("cost", shadow.usages), plain.claude.bill(), 1e-9);
	});
}

test("`saved` is the difference between the bills with and without pruning, live and in shadow", async (t) => {
	const task = { logs: 60, cached: true };
	const live = await watched(agents.generateText, { preset: "lean" }, task);
	const shadow = await watched(agents.generateText, { preset: "lean", shadow: true }, task);
	const unmarked = await watched(agents.generateText, { preset: "lean", shadow: true }, { logs: 60 });
	// The pruned run ends with a recall, which the whole one has no need of.
	const requests = shadow.usages.length;
	const difference = shadow.claude.bill() - sumOf("dollars", live.claude.exchanges.slice(0, requests));
	const [saved, wouldSave] = [live, shadow].map(({ usages }) => sumOf("saved", usages.slice(0, requests)));
	t.diagnostic(JSON.stringify({ difference, saved, wouldSave }));
	assert.ok(difference > 0.3);
	assertNear(saved, difference, 0.05);
	assertNear(wouldSave, difference, 0.05);
	// Where the host caches nothing, pruning for real would. Its batches must not pass for free.
	assertNear(sumOf("saved", unmarked.usages), difference, 0.05);
	for (const { usages } of [live, shadow]) {
		const batch = usages.findIndex(({ report }) => report.edits.length > 0);
		assert.ok(usages[batch].saved < usages[batch + 1].saved, "a batch bears the price of its rewrite");
	}
});

test("markers make a one-shot call a quarter dearer, unless they are turned off", async () => {
	const firstRequest = async (options) =>
		(await watched(agents.generateText, options, { logs: 0 })).claude.exchanges[0];
	const [marked, unmarked] = [await firstRequest({}), await firstRequest({ model: { cache: { kind: "none" } } })];
	assert.equal(marked.reply.usage.cache_creation_input_tokens, unmarked.reply.usage.input_tokens);
	assert.deepEqual(valuesOf("cache_control", unmarked.body), []);
});

test("a listener that throws or rejects is logged once, and the run goes on", async (t) => {
	const warn = t.mock.method(console, "warn", () => {});
	const options = { ...eager, onUsage: () => assert.fail("no meter"), onRecall: async () => assert.fail("no log") };
	assert.equal(await agents.streamText((await startClaude()).url, options, { logs: SHORT }), answer);
	const logged = warn.mock.calls.map((call) => call.arguments[0]);
	assert.deepEqual(logged, ["secateur: `onUsage` failed:", "secateur: `onRecall` failed:"]);
});

test("a Claude that gets no cache marker is logged, also beside an onReport", async (t) => {
	const warn = t.mock.method(console, "warn", () => {});
	const { transformParams } = aiSdk.pruningMiddleware({ onReport() {} });
	const prompt = [{ role: "user", content: [{ type: "text", text: "Hello." }] }];
	const model = { provider: "anthropic.messages", modelId: "our-deployment" };
	await transformParams({ type: "generate", model, params: { prompt } });
	assert.deepEqual(
		warn.mock.calls.map((call) => call.arguments[0]),
		["secateur: the prompt may not be cached:"],
	);
});

test("each function in the options that fails is named", async (t) => {
	t.mock.method(console, "warn", () => {});
	const failing = () => assert.fail("a slip");
	const options = { ...eager, foldBefore: failing, tools: { read_file: { outcome: failing } } };
	const { reports } = await watched(agents.generateText, options, { logs: SHORT });
	const named = reports.at(-1).report.warnings.map(({ message }) => message.match(/`(.*?)`/)[1]);
	assert.deepEqual(named, ["foldBefore", "tools.read_file.outcome"]);
});

test("a bad option is refused by name when the middleware is made", () => {
	const bad = [
		[{ shadow: "yes" }, /`shadow` must be a boolean/],
		[{ onUsage: 1 }, /`onUsage` must be a function/],
		[{ onRecall: {} }, /`onRecall` must be a function/],
		[{ notes: "on" }, /`notes` must be a boolean/],
		[{ notes: { stor: new Map() } }, /`notes.stor` is unknown/],
		[{ notes: { store: {} } }, /`notes.store` must have/],
		[{ notes: { waitMs: -1 } }, /`notes.waitMs`/],
		[{ notes: { model: 7 } }, /`notes.model`/],
	];
	for (const { pruningMiddleware } of [aiSdk, langchain]) {
		for (const [options, message] of bad)
			assert.throws(() => pruningMiddleware(options), { code: "invalid-option", message });
	}
});
