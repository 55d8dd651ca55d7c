import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inOrder, REQUEST, sourcePath } from "../pi/support/task.mjs";
import * as wire from "../pi/support/wire.mjs";
import { MODEL, setUp } from "./support/opencode.mjs";
import { homeWithPackage, listeningPlugin, steps, toolParts } from "./support/plugin.mjs";

const STEPS = 150;
// For the whole task in shadow too: SHADOW_STEPS=150
const SHADOW_STEPS = Number(process.env.SHADOW_STEPS ?? 30);
// For the comparison in docs/measurements.md: SAVED_STEPS=150 SAVED_WINDOW=200000
const SAVED_WINDOW = Number(process.env.SAVED_WINDOW ?? 104_000);
const SAVED_STEPS = Number(process.env.SAVED_STEPS ?? 60);
/** Anthropic's list prices for the model's input, in dollars a million tokens. */
const PRICES = { input_tokens: 3, cache_read_input_tokens: 0.3, cache_creation_input_tokens: 3.75 };
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const dollarsOf = ({ usage }) => sum(Object.entries(PRICES).map(([kind, price]) => (usage[kind] * price) / 1e6));

test("a long task stays bounded and cached, and a later process recalls a folded result", async (t) => {
	const home = homeWithPackage();
	const plugin = listeningPlugin(home);
	const limit = { context: 120_000, output: 8000 };
	const script = { reply: inOrder(steps(0, STEPS), { text: "The audit is done." }) };
	const first = await setUp(t, { home, limit, script, config: { plugin: [plugin.path] } });
	const opencode = await first.serve();
	const session = await opencode.newSession();
	await opencode.ask(session, REQUEST);

	const { requests } = first.server;
	assert.deepEqual(wire.refusals(first.server), []);
	assert.deepEqual(new Set(requests.map(({ kind }) => kind)), new Set(["agent"]), "opencode never compacted");
	assert.equal(requests.length, STEPS + 1);
	assert.ok(requests.every((request) => wire.textOf(request).includes(REQUEST)));
	wire.assertEndsWithBreakpoint(requests);
	const [peak, rewrites] = [wire.peak(requests), wire.rewrites(requests).length];
	assert.ok(peak < limit.context - limit.output, `${peak} tokens`);
	assert.ok(rewrites > 0 && rewrites <= STEPS / 10, `${rewrites} rewrites`);

	const stored = await opencode.stored(session);
	assert.equal(stored.length, STEPS + 2);
	const firstSent = requests.slice(1).map((request) => wire.resultIn(request)[0]);
	assert.deepEqual(
		toolParts(stored).map(({ state }) => state.output),
		firstSent,
	);
	assert.doesNotMatch(JSON.stringify(stored), /session-digest|cacheControl|\br\d{12}\b/);

	const [reports, usages] = [plugin.reports(), plugin.events("usage")];
	const context = { model: MODEL.modelID, provider: MODEL.providerID, conversationId: session, agent: "build" };
	for (const event of [...reports, ...usages]) assert.deepEqual(event.context, context);
	assert.deepEqual(reports.at(-1).report.warnings, []);
	assert.ok(reports.at(-1).report.tokensBefore > limit.context, "the history outgrew the window");
	assert.equal(reports.filter(({ report }) => report.edits.some(({ isNew }) => isNew)).length, rewrites);
	assert.deepEqual(
		usages.map(({ usage }) => [usage.cacheRead, usage.cacheWrite]),
		requests.map(({ usage }) => [usage.cache_read_input_tokens, usage.cache_creation_input_tokens]),
	);
	const [cost, saved] = ["cost", "saved"].map((field) => sum(usages.map((event) => event[field])));
	assert.ok(Math.abs(cost - sum(stored.map(({ info }) => info.cost ?? 0))) < 1e-6, "the cost is opencode's own");
	const beforeAnyBatch = usages.filter(({ report }) => report.edits.length === 0);
	assert.ok(beforeAnyBatch.every((event) => Math.abs(event.saved) < 1e-9) && usages.some((event) => event.saved > 0));
	t.diagnostic(`peak ${peak} tokens, ${rewrites} rewrites, $${cost.toFixed(2)} spent, $${saved.toFixed(2)} saved`);
	await opencode.stop();

	assert.equal(wire.resultIn(requests.at(-1), "toolu_step3"), undefined, "that step is folded");
	const input = { id: wire.idFor(requests, sourcePath(3)) };
	const reply = inOrder({ call: "recall_history", input }, { text: "There it is." });
	const later = await setUp(t, { home, limit, script: { reply }, config: { plugin: ["secateur"] } });
	const { stdout } = await later.command("run", "--session", session, "What did module 3 hold?");
	assert.match(stdout, /There it is/);
	const [resumed, recalled] = later.server.requests;
	assert.ok(wire.extendsPrompt(resumed, requests.at(-1)), "the new process sends the same prefix");
	assert.deepEqual(wire.resultIn(recalled), [firstSent[3]]);
	const { input_schema } = resumed.body.tools.find(({ name }) => name === "recall_history");
	assert.deepEqual(input_schema.required ?? [], []);
});

test("past the window, `saved` is no more than the difference from opencode's bill with its own compaction", async (t) => {
	const limit = { context: SAVED_WINDOW, output: 32_000 };
	async function run(isPruned) {
		const home = homeWithPackage();
		const plugin = listeningPlugin(home);
		const script = { reply: inOrder(steps(0, SAVED_STEPS), { text: "Done." }) };
		const config = { plugin: isPruned ? [plugin.path] : [] };
		const { server, command } = await setUp(t, { home, limit, script, config });
		await command("run", "--title", "An audit", REQUEST);
		assert.equal(server.ofKind("summary").length > 0, !isPruned);
		return { cost: sum(server.requests.map(dollarsOf)), saved: sum(plugin.events("usage").map(({ saved }) => saved)) };
	}
	const [alone, pruned] = [await run(false), await run(true)];
	const figures = `$${pruned.saved.toFixed(2)} reported, and input bills of $${alone.cost.toFixed(2)} and $${pruned.cost.toFixed(2)}`;
	t.diagnostic(figures);
	assert.ok(pruned.saved <= alone.cost - pruned.cost, figures);
});

test("shadow changes no byte on the wire, opencode's own compaction included, and reports batches", async (t) => {
	const home = homeWithPackage();
	const plugin = listeningPlugin(home);
	const limit = { context: 20_000 + SHADOW_STEPS * 1000, output: 8000 };
	async function run(config) {
		rmSync(join(home, "project/notes"), { recursive: true, force: true });
		const script = { reply: inOrder(steps(0, SHADOW_STEPS), { text: "Done." }) };
		const { server, command } = await setUp(t, { home, limit, script, config });
		await command("run", "--title", "An audit", REQUEST);
		assert.ok(server.ofKind("summary").length > 0);
		assert.equal(server.ofKind("agent").length, SHADOW_STEPS + 1);
		return server.requests.map(({ body }) => JSON.stringify(body));
	}
	const plain = await run({});
	const shadowed = await run({ plugin: [[plugin.path, { shadow: true, notes: true }]] });
	assert.ok(shadowed.length === plain.length && shadowed.every((body, at) => body === plain[at]));
	assert.ok(plugin.reports().some(({ report }) => report.tokensAfter < report.tokensBefore));
	assert.equal(plugin.events("usage").length, plain.length);
});
