import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { inOrder, REQUEST, sourcePath } from "../pi/support/task.mjs";
import * as wire from "../pi/support/wire.mjs";
import { setUp, writeFile } from "./support/opencode.mjs";
import { homeWithPackage, installed, listeningPlugin, steps, toolParts } from "./support/plugin.mjs";

const limit = { context: 40_000, output: 4000 };
const done = { text: "Done." };
const recallOf = (target) => (_, requests) => ({ call: "recall_history", input: { id: wire.idFor(requests, target) } });
const offersRecall = ({ body }) => body.tools.some(({ name }) => name === "recall_history");

test("beside opencode's own subagents and compaction", async (t) => {
	const home = homeWithPackage();
	const plugin = listeningPlugin(home);
	let reply;
	const script = { reply: (...asked) => reply(...asked) };
	const { server, serve } = await setUp(t, { home, limit, script, config: { plugin: [plugin.path] } });
	const opencode = await serve();
	/** Gives the requests that the ask led to. */
	async function ask(session, text, ...answers) {
		const before = server.requests.length;
		reply = inOrder(...answers);
		await opencode.ask(session, text);
		assert.deepEqual(wire.refusals(server), []);
		return server.requests.slice(before);
	}
	const delegate = (subagent_type) => ({
		call: "task",
		input: { description: "Look", prompt: REQUEST, subagent_type },
	});

	await t.test("a subagent is pruned on its own, and recalls from its own session", async () => {
		const session = await opencode.newSession();
		const inner = [steps(100, 118), recallOf(sourcePath(101)), done];
		const requests = await ask(session, "Delegate.", delegate("general"), ...inner, done);
		assert.equal(wire.resultIn(requests.at(-3), "toolu_step101"), undefined);
		assert.deepEqual(wire.resultIn(requests.at(-2)), wire.resultIn(requests[3]));
		assert.ok(wire.extendsPrompt(requests.at(-1), requests[0]));
		const [{ found, context }] = plugin.events("recall");
		assert.deepEqual([found, context.agent, context.parentId], [true, "general", session]);
		assert.equal(plugin.events("usage").filter((it) => it.context.conversationId === session).length, 2);
	});

	await t.test("an agent that may not recall is not told to", async () => {
		const reads = steps(120, 140).filter(({ call }) => call === "read");
		const last = (await ask(await opencode.newSession(), "Delegate.", delegate("explore"), reads, done, done)).at(-2);
		assert.ok(!offersRecall(last));
		assert.match(wire.textOf(last), /session-digest/);
		assert.doesNotMatch(wire.textOf(last), /recall_history/);
	});

	await t.test("/compact gets a request that fits, keeps its tail whole, and recall reaches behind it", async () => {
		const session = await opencode.newSession();
		const task = await ask(session, REQUEST, steps(0, 36), done);
		await opencode.compact(session);
		const [summary, ...others] = server.ofKind("summary");
		assert.deepEqual([summary.refusal, others], [undefined, []]);
		assert.match(wire.textOf(summary), /session-digest.*recall_history tool can still fetch/);
		assert.equal(plugin.reports().at(-1).context.agent, "compaction");

		const [first, second] = await ask(session, "What did module 3 hold?", recallOf(sourcePath(3)), done);
		assert.match(wire.textOf(first), /A summary\./);
		assert.deepEqual(wire.resultIn(first), wire.resultIn(task.at(-1)));
		assert.deepEqual(plugin.reports().at(-1).report.edits, []);
		assert.deepEqual(wire.resultIn(second), wire.resultIn(task[4]));
	});

	await t.test("a page of more lines than opencode lets a tool give is recalled exactly", async () => {
		const content = "x\n".repeat(2100);
		const write = { call: "write", input: { filePath: "tall.txt", content } };
		const session = await opencode.newSession();
		const search = { call: "recall_history", input: { query: "tall.txt" } };
		const byId = (request) => ({
			call: "recall_history",
			input: { id: wire.resultIn(request)[0].match(/r\d{12}/)[0] },
		});
		await ask(session, `tall.txt\n${content}`, write, done);
		const requests = await ask(session, "Again?", search, byId, done);
		assert.deepEqual(wire.resultIn(requests.at(-1)), [`tall.txt\n${content}`]);
	});
});

test("in evicting, opencode's pruning clears nothing, the anchor is marked, and a folder's rules come back", async (t) => {
	const home = homeWithPackage();
	writeFile(join(home, "project/src/AGENTS.md"), "Never rename a module.");
	const remarked = steps(0, 60).map((step) => ({ text: "Next.", ...step }));
	const script = { reply: inOrder(remarked, done, done, done, done) };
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
	const lackRule = server.requests.map((request) => !wire.textOf(request).includes("Never rename a module."));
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
