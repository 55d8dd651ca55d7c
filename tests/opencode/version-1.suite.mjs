import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { inOrder, REQUEST, sourcePath } from "../pi/support/task.mjs";
import * as wire from "../pi/support/wire.mjs";
import { MODEL, setUp, writeFile } from "./support/opencode.mjs";
import {
	holds,
	homeWithPackage,
	installed,
	listeningPlugin,
	recallOf,
	recallsOfTall,
	steps,
	sum,
	TALL,
	toolParts,
} from "./support/plugin.mjs";

const STEPS = 45;
const NOTE = "Module 3 holds the quota check.";
const done = { text: "Done." };
const offersRecall = ({ body }) => body.tools.some(({ name }) => name === "recall_history");

test("a day's work in one server", async (t) => {
	const home = homeWithPackage();
	const plugin = listeningPlugin(home);
	const limit = { context: 50_000, output: 4000 };
	const options = { notes: { waitMs: 60_000 } };
	let [reply, note] = [undefined, () => ({ text: NOTE })];
	const script = { reply: (...asked) => reply(...asked), note: () => note() };
	const { server, serve, project } = await setUp(t, {
		home,
		limit,
		script,
		config: { plugin: [[plugin.path, options]] },
	});
	const opencode = await serve();
	/** Gives the agent's requests that the ask led to. */
	async function ask(session, text, ...answers) {
		const before = server.ofKind("agent").length;
		reply = inOrder(...answers);
		await opencode.ask(session, text);
		assert.deepEqual(wire.refusals(server), []);
		return server.ofKind("agent").slice(before);
	}
	const usagesOf = (id) =>
		plugin.events("usage").filter(({ context, isNote }) => context.conversationId === id && !isNote);
	const session = await opencode.newSession();
	const requests = await ask(session, REQUEST, steps(0, STEPS), done);
	const firstSent = requests.slice(1).map((request) => wire.resultIn(request)[0]);
	const [stored, rewrites] = [await opencode.stored(session), wire.rewrites(requests).length];

	await t.test("a long task stays bounded and cached, and is stored whole", () => {
		assert.deepEqual([requests.length, stored.length, server.ofKind("summary")], [STEPS + 1, STEPS + 2, []]);
		assert.ok(requests.every(holds(REQUEST)));
		wire.assertEndsWithBreakpoint(requests);
		assert.ok(wire.peak(requests) < limit.context - limit.output);
		assert.ok(rewrites > 1 && rewrites <= STEPS / 5, `${rewrites} rewrites`);
		assert.deepEqual(
			toolParts(stored).map(({ state }) => state.output),
			firstSent,
		);
		assert.doesNotMatch(JSON.stringify(stored), /session-digest|cacheControl|quota check|\br\d{12}\b/);
	});

	await t.test("the listeners hear of each request, at opencode's own prices", () => {
		const [reports, usages] = [plugin.reports(), usagesOf(session)];
		const context = { model: MODEL.modelID, provider: MODEL.providerID, conversationId: session, agent: "build" };
		for (const event of [...reports, ...usages]) assert.deepEqual(event.context, context);
		assert.deepEqual(reports.at(-1).report.warnings, []);
		assert.ok(reports.at(-1).report.tokensBefore > limit.context, "the history outgrew the window");
		assert.equal(reports.filter(({ report }) => report.edits.some(({ isNew }) => isNew)).length, rewrites);
		assert.deepEqual(
			usages.map(({ usage }) => [usage.cacheRead, usage.cacheWrite]),
			requests.map(({ usage }) => [usage.cache_read_input_tokens, usage.cache_creation_input_tokens]),
		);
		assert.ok(Math.abs(sum(usages.map(({ cost }) => cost)) - sum(stored.map(({ info }) => info.cost ?? 0))) < 1e-6);
		assert.ok(usages.every(({ report, saved }) => report.edits.length > 0 || Math.abs(saved) < 1e-9));
	});

	await t.test("a note is asked for with the agent's own request, and enters at its fold", () => {
		for (const asked of server.ofKind("note")) {
			assert.ok(
				requests.some((it) => it.prefixes.length === asked.prefixes.length - 1 && wire.extendsPrompt(asked, it)),
			);
			assert.deepEqual({ ...asked.body, messages: [] }, { ...requests[0].body, messages: [] });
		}
		assert.ok(requests.some(holds(NOTE)));
		assert.equal(requests.findIndex(holds(NOTE)), requests.findIndex(holds("session-digest")));
		const { context, usage, saved } = plugin.events("usage").find(({ isNote }) => isNote);
		assert.ok(context.conversationId === session && usage.cacheRead > 4 * usage.cacheWrite && saved < 0);
	});

	const shown = [...requests];
	await t.test("a later process sends the same prefix, and recalls a folded result", async (t) => {
		assert.equal(wire.resultIn(requests.at(-1), "toolu_step3"), undefined);
		const script = { reply: inOrder(recallOf(sourcePath(3)), done), note };
		const later = await setUp(t, { home, limit, script, config: { plugin: [["secateur", options]] } });
		await later.command("run", "--session", session, "What did module 3 hold?");
		const [resumed, ...recalls] = later.server.ofKind("agent");
		shown.push(...later.server.requests);
		assert.ok(wire.extendsPrompt(resumed, requests.at(-1)));
		assert.deepEqual(wire.resultIn(recalls.at(-1)), [firstSent[3]]);
		assert.deepEqual(resumed.body.tools.find(({ name }) => name === "recall_history").input_schema.required ?? [], []);
	});

	await t.test("/compact gets a request that fits, and recall reaches behind it", async () => {
		await opencode.compact(session);
		const [summary, ...others] = server.ofKind("summary");
		assert.deepEqual([summary.refusal, others], [undefined, []]);
		assert.match(wire.textOf(summary), /session-digest.*recall_history tool can still fetch/);
		assert.equal(plugin.reports().at(-1).context.agent, "compaction");

		const recall = { call: "recall_history", input: { id: wire.idFor(shown, sourcePath(4)) } };
		const [first, second] = await ask(session, "And module 4?", recall, done);
		assert.match(wire.textOf(first), /A summary\./);
		assert.deepEqual(plugin.reports().at(-1).report.edits, []);
		assert.deepEqual(wire.resultIn(second), [firstSent[4]]);
	});

	await t.test("a page of more lines than opencode lets a tool give is recalled exactly", async () => {
		const requests = await ask(await opencode.newSession(), TALL, recallsOfTall, done);
		assert.deepEqual(wire.resultIn(requests.at(-1)), [TALL]);
	});

	const delegate = (subagent_type) => ({
		call: "task",
		input: { description: "Look", prompt: REQUEST, subagent_type },
	});

	await t.test("a subagent is pruned, recalls and is billed on its own", async () => {
		const parent = await opencode.newSession();
		const requests = await ask(
			parent,
			"Delegate.",
			delegate("general"),
			steps(100, 122),
			recallOf(sourcePath(101)),
			done,
			done,
		);
		assert.equal(wire.resultIn(requests.at(-3), "toolu_step101"), undefined);
		assert.deepEqual(wire.resultIn(requests.at(-2)), wire.resultIn(requests[3]));
		assert.ok(wire.extendsPrompt(requests.at(-1), requests[0]));
		const { found, context } = plugin.events("recall").at(-1);
		assert.deepEqual([found, context.agent, context.parentId], [true, "general", parent]);
		assert.deepEqual([usagesOf(parent).length, usagesOf(context.conversationId).length], [2, requests.length - 2]);
	});

	await t.test("an agent that may not recall is not told to", async () => {
		const reads = steps(120, 145).filter(({ call }) => call === "read");
		const last = (await ask(await opencode.newSession(), "Delegate.", delegate("explore"), reads, done, done)).at(-2);
		assert.ok(!offersRecall(last));
		assert.match(wire.textOf(last), /session-digest/);
		assert.doesNotMatch(wire.textOf(last), /recall_history/);
	});

	await t.test("a writer that calls a tool, is cut off or hangs changes nothing, and leaves no session", async () => {
		const [session, before] = [await opencode.newSession(), server.ofKind("note").length];
		note = inOrder(
			{ text: "Let me go on.", call: "write", input: { filePath: "by-the-writer.txt", content: "No." } },
			{ text: "The timeout is 30", stopReason: "max_tokens" },
			() => new Promise(() => {}),
		);
		// The task ends once the third writer hangs, so that no fold waits for it.
		const work = steps(0, 60).map((step) => () => (server.ofKind("note").length - before < 3 ? step : done));
		const requests = await ask(session, REQUEST, work);
		assert.equal(server.ofKind("note").length - before, 3);
		assert.ok(!existsSync(join(project, "by-the-writer.txt")));
		assert.match(wire.textOf(requests.at(-1)), /session-digest/);
		assert.doesNotMatch(wire.textOf(requests.at(-1)), /model-note/);
		// This ends the plugin, as quitting does. It answers before the plugin has ended.
		await opencode.call("/instance/dispose", {});
		const children = () => opencode.call(`/session/${session}/children`);
		for (let tries = 0; tries < 100 && (await children()).length > 0; tries++) await sleep(200);
		assert.deepEqual(await children(), []);
	});
});

test("shadow changes no byte on the wire, opencode's own compaction included, and reports batches", async (t) => {
	const STEPS_IN_SHADOW = 20;
	const home = homeWithPackage();
	const plugin = listeningPlugin(home);
	const limit = { context: 20_000 + STEPS_IN_SHADOW * 1000, output: 8000 };
	async function run(config) {
		rmSync(join(home, "project/notes"), { recursive: true, force: true });
		const script = { reply: inOrder(steps(0, STEPS_IN_SHADOW), { text: "Done." }) };
		const { server, command } = await setUp(t, { home, limit, script, config });
		await command("run", "--title", "An audit", REQUEST);
		assert.ok(server.ofKind("summary").length > 0);
		assert.equal(server.ofKind("agent").length, STEPS_IN_SHADOW + 1);
		return server.requests.map(({ body }) => JSON.stringify(body));
	}
	const plain = await run({});
	const shadowed = await run({ plugin: [[plugin.path, { shadow: true, notes: true }]] });
	assert.ok(shadowed.length === plain.length && shadowed.every((body, at) => body === plain[at]));
	assert.ok(plugin.reports().some(({ report }) => report.tokensAfter < report.tokensBefore));
	assert.equal(plugin.events("usage").length, plain.length);
});

test("in evicting, opencode's pruning clears nothing, the anchor is marked, and a folder's rules come back", async (t) => {
	const home = homeWithPackage();
	writeFile(join(home, "project/src/AGENTS.md"), "Never rename a module.");
	const remarked = steps(0, 60).map((step) => ({ text: "Next.", ...step }));
	const script = { reply: inOrder(remarked, done, done, done, steps(60, 61), done) };
	const config = { compaction: { prune: true }, plugin: [[installed, { preset: "careful" }]] };
	const { server, serve } = await setUp(t, { home, script, config });
	const opencode = await serve();
	const session = await opencode.newSession();
	for (const text of [REQUEST, "Thanks.", "Thanks again.", "And again."]) await opencode.ask(session, text);

	assert.ok(toolParts(await opencode.stored(session)).some(({ state }) => state.time.compacted));
	assert.doesNotMatch(wire.textOf(server.requests.at(-1)), /content cleared/);
	assert.deepEqual(wire.refusals(server), []);
	wire.assertEndsWithBreakpoint(server.requests);
	const markers = server.requests.map(({ prefixes }) => prefixes.filter(({ marked }) => marked).length);
	assert.equal(Math.max(...markers), 4);

	// The rule comes with the first read. Once that is evicted, opencode sends it with the next.
	const afterReads = server.requests.filter(({ body }) => body.messages.at(-1).content[0].type === "tool_result");
	const lackRule = afterReads.map((request) => !wire.textOf(request).includes("Never rename a module."));
	assert.doesNotMatch(wire.resultIn(server.requests.at(-1), "toolu_step0")[0], /Never rename/);
	assert.ok(lackRule.filter(Boolean).length <= 3 && !lackRule.at(-1));
});

test("a file in the plugins folder loads it, and a misspelt option is named and breaks nothing", async (t) => {
	const home = homeWithPackage();
	const source = 'import { createPlugin } from "secateur/opencode"; export default createPlugin({ presett: "lean" });';
	writeFile(join(home, ".config/opencode/plugins/secateur.js"), source);
	const { server, command } = await setUp(t, { home, script: { reply: () => done } });
	const { stdout, stderr } = await command("run", "--title", "A greeting", "Hello");
	assert.match(stderr, /secateur: nothing is pruned: .*presett/);
	assert.ok(stdout.includes(done.text) && !offersRecall(server.requests[0]));
});
