import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inOrder, REQUEST, sourcePath, steps } from "../pi/support/task.mjs";
import * as wire from "../pi/support/wire.mjs";
import { setUp, writeFile } from "./support/opencode.mjs";
import {
	holds,
	homeWithPackage,
	installed,
	listeningPlugin,
	recallOf,
	recallsOfTall,
	sum,
	TALL,
} from "./support/plugin.mjs";

const STEPS = 50;
const NOTE = "Module 3 holds the quota check.";
const SESSION = "ses_audit";
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const done = { text: "Done." };
const summary = { text: "## Objective\n- Audit the modules." };
const asksForSummary = holds("summarize the conversation above");

/** Each ask is a new process, and gives the requests that it led to. */
async function start(t, { note, ...setting }) {
	let next;
	const reply = (request, requests) => (asksForSummary(request) ? summary : next(request, requests));
	const { server, command2 } = await setUp(t, { ...setting, script: { reply, note } });
	async function run(args, ...answers) {
		const before = server.requests.length;
		next = inOrder(...answers);
		await command2("run", "--session", SESSION, "--title", "An audit", ...args);
		assert.deepEqual(wire.refusals(server), []);
		return server.requests.slice(before).filter(({ kind }) => kind !== "note");
	}
	return {
		server,
		command2,
		run,
		ask: (text, ...answers) => run([text], ...answers),
		stored: async () => JSON.parse((await command2("session", "export", SESSION)).stdout).messages,
	};
}

test("a day's work in one session", async (t) => {
	const home = homeWithPackage();
	const plugin = listeningPlugin(home);
	writeFile(join(home, "project/src/AGENTS.md"), "Never rename a module.");
	writeFileSync(join(home, "project/pixel.png"), Buffer.from(PIXEL, "base64"));
	const limit = { context: 50_000, output: 16_000 };
	const config = { plugins: [{ package: plugin.path, options: { notes: { waitMs: 60_000 } } }] };
	const opencode = await start(t, { home, limit, config, note: () => ({ text: NOTE }) });
	const read = (path) => ({ call: "read", input: { path } });
	const args = [REQUEST, "--file", "pixel.png", "--model", "anthropic/claude-sonnet-4-5#high"];
	const requests = await opencode.run(args, read("pixel.png"), read("missing.txt"), steps(0, STEPS), done);
	const firstSent = requests.slice(3).map((request) => wire.resultIn(request)[0]);
	const stored = await opencode.stored();
	const usagesOf = (id) => plugin.events("usage").filter(({ context }) => context.conversationId === id);

	await t.test("a long task stays bounded and cached, keeps a folder's rules, and is stored whole", () => {
		assert.equal(requests.length, STEPS + 3, "opencode never compacted");
		assert.ok(requests.every(holds(REQUEST)) && requests.slice(3).every(holds("Never rename a module.")));
		wire.assertEndsWithBreakpoint(requests.toSpliced(3, 1));
		const rewrites = wire.rewrites(requests);
		assert.ok(wire.peak(requests) < 0.85 * limit.context);
		assert.ok(rewrites.length > 1 && rewrites.length <= STEPS / 5, `${rewrites.length} rewrites`);
		const firstChapter = ({ prefixes }) => prefixes.find(({ block }) => block.text?.includes("session-digest"));
		assert.ok(
			rewrites.some((it) => it.usage.cache_read_input_tokens >= firstChapter(it).tokens),
			"a fold reads the digest back",
		);
		const calls = stored.flatMap(({ content = [] }) => content).filter(({ type }) => type === "tool");
		assert.deepEqual(
			calls.slice(2).map(({ state }) => state.content[0].text),
			firstSent,
		);
		assert.doesNotMatch(JSON.stringify(stored), /session-digest|ephemeral|quota check|handover note|\br\d{12}\b/);
	});

	await t.test("the listeners hear of each request, at opencode's own prices", () => {
		const [reports, usages] = [plugin.reports(), usagesOf(SESSION)];
		const context = { model: "claude-sonnet-4-5", provider: "anthropic", conversationId: SESSION, agent: "build" };
		for (const event of [...reports, ...usages]) assert.deepEqual(event.context, context);
		assert.deepEqual(reports.at(-1).report.warnings, []);
		assert.ok(reports.at(-1).report.tokensBefore > limit.context, "the history outgrew the window");
		assert.deepEqual(
			usages.map(({ report, usage }) => [report.tokensAfter, usage.cacheRead]),
			requests.map(({ usage }, at) => [reports[at].report.tokensAfter, usage.cache_read_input_tokens]),
		);
		assert.ok(Math.abs(sum(usages.map(({ cost }) => cost)) - sum(stored.map(({ cost = 0 }) => cost))) < 1e-6);
	});

	await t.test("a note's request has the agent's thinking budget, and the note enters at its fold", () => {
		const [asked] = opencode.server.ofKind("note");
		const own = requests.findLast((request) => wire.extendsPrompt(asked, request));
		assert.ok(own.body.thinking.budget_tokens > 4096);
		assert.deepEqual({ ...asked.body, messages: [] }, { ...own.body, messages: [] });
		assert.ok(asked.usage.cache_read_input_tokens > 4 * asked.usage.cache_creation_input_tokens);
		assert.ok(requests.some(holds(NOTE)));
		assert.equal(requests.findIndex(holds(NOTE)), requests.findIndex(holds("session-digest")));
	});

	await t.test("a later process sends the same prefix, and recalls a result, an image and a failure", async () => {
		assert.equal(wire.resultIn(requests.at(-1), "toolu_step3"), undefined);
		const recalls = [sourcePath(3), "read pixel.png", "missing.txt FAILED"].map(recallOf);
		// The first ask after a long task may bring a fold of its own.
		const [before] = await opencode.ask("Is that all?", done);
		const [resumed, ...answered] = await opencode.ask("What was there?", recalls, done);
		const [result] = answered.filter((request) => !/^- /m.test(wire.resultIn(request)[0]));
		assert.ok(wire.extendsPrompt(resumed, before));
		assert.deepEqual(wire.resultIn(result), [firstSent[3]]);
		assert.ok(answered.some(({ body }) => JSON.stringify(body.messages.at(-1)).includes(PIXEL)));
		assert.match(wire.resultIn(answered.at(-1))[0], /File not found: missing\.txt/);
	});

	await t.test("a page of more lines than opencode lets a tool give is recalled exactly", async () => {
		assert.deepEqual(wire.resultIn((await opencode.ask(TALL, recallsOfTall, done)).at(-1)), [TALL]);
	});

	await t.test("a subagent is pruned, recalls and is billed on its own", async () => {
		const before = usagesOf(SESSION).length;
		const delegate = { call: "subagent", input: { description: "Look", prompt: REQUEST, agent: "general" } };
		const requests = await opencode.ask("Delegate.", delegate, steps(100, 124), recallOf(sourcePath(101)), done, done);
		assert.equal(wire.resultIn(requests.at(-3), "toolu_step101"), undefined);
		assert.deepEqual(wire.resultIn(requests.at(-2)), wire.resultIn(requests[3]));
		const { found, context } = plugin.events("recall").at(-1);
		assert.deepEqual([found, context.agent, context.parentId], [true, "general", SESSION]);
		assert.deepEqual(
			[usagesOf(SESSION).length - before, usagesOf(context.conversationId).length],
			[2, requests.length - 2],
		);
	});

	await t.test("/compact gets a request that fits, and its excerpt of a long ask is cut to fit", async () => {
		await opencode.ask("Go on.", steps(50, 130), done);
		await opencode.command2("api", "POST", `/api/session/${SESSION}/compact`, "--data", "{}");
		const last = (await opencode.ask("Thanks.", done)).at(-1);
		const summarised = opencode.server.requests.filter(asksForSummary);
		assert.ok(summarised.length > 0 && summarised.every(holds("session-digest")));
		assert.ok(holds("Audit the modules.")(last) && last.tokens < limit.context);
		assert.match(wire.textOf(last), /\br\d{12}\b/, "the excerpt can be recalled");
	});
});

test("shadow changes no byte on the wire, opencode's own compaction included, and reports batches", async (t) => {
	const home = homeWithPackage();
	const plugin = listeningPlugin(home);
	async function run(config) {
		for (const folder of ["project/notes", ".local"]) rmSync(join(home, folder), { recursive: true, force: true });
		const opencode = await start(t, { home, limit: { context: 60_000, output: 8000 }, config });
		const requests = await opencode.ask(REQUEST, steps(0, 30), done);
		assert.ok(requests.some(asksForSummary));
		return requests.map(({ body }) => JSON.stringify(body));
	}
	const plain = await run({});
	const shadowed = await run({ plugins: [{ package: plugin.path, options: { shadow: true, notes: true } }] });
	assert.ok(shadowed.length === plain.length && shadowed.every((body, at) => body === plain[at]));
	assert.ok(plugin.reports().some(({ report }) => report.tokensAfter < report.tokensBefore));
	assert.equal(plugin.events("usage").length, plain.length);
});

test("another model writes notes in a session of its own, which is gone when opencode ends", async (t) => {
	const notes = { model: "anthropic/claude-haiku-4-5", waitMs: 10_000 };
	// This is the spelling that version 1 takes, too. The second note is still being written at the end.
	const config = { plugin: [["secateur", { notes }]] };
	const note = inOrder({ text: NOTE }, () => new Promise(() => {}));
	const opencode = await start(t, { home: homeWithPackage(), limit: { context: 60_000, output: 8000 }, config, note });
	// The task ends once the second writer hangs, so that no fold gives it up and asks for a third.
	const work = steps(0, 60).map((step) => () => (opencode.server.ofKind("note").length < 2 ? step : done));
	assert.ok((await opencode.ask(REQUEST, work)).some(holds(NOTE)));
	assert.deepEqual(
		opencode.server.ofKind("note").map(({ body }) => body.model),
		Array(2).fill("claude-haiku-4-5"),
	);
	assert.doesNotMatch((await opencode.command2("api", "GET", "/api/session")).stdout, /Secateur's note/);
});

test("markers live as long as opencode's own, and an evicted result keeps its call", async (t) => {
	const config = { plugins: [{ package: installed, options: { preset: "careful", protect: { recentTokens: 5000 } } }] };
	const opencode = await start(t, { home: homeWithPackage(), config, settings: { cache: { ttl: "1h" } } });
	const requests = await opencode.ask(REQUEST, steps(0, 32), done);
	assert.match(wire.resultIn(requests.at(-1), "toolu_step0")[0], /\br\d{12}\b/);
	const marked = requests.map(({ prefixes }) => prefixes.filter((it) => it.marked));
	assert.ok(
		marked.some((prefixes) => prefixes.filter(({ role }) => ["user", "assistant"].includes(role)).length === 2),
	);
	assert.deepEqual(new Set(marked.flat().map(({ block }) => block.cache_control.ttl)), new Set(["1h"]));
});

test("a file in the plugins folder loads it, and a misspelt option is named and breaks nothing", async (t) => {
	const home = homeWithPackage();
	const source = 'import { createPlugin } from "secateur/opencode"; export default createPlugin({ presett: "lean" });';
	writeFile(join(home, ".config/opencode/plugins/secateur.js"), source);
	const { command2 } = await setUp(t, { home, script: { reply: () => done } });
	const { stdout, stderr } = await command2("run", "--print-logs", "--title", "A greeting", "Hello");
	assert.match(stderr, /failed to load plugin.*presett/);
	assert.ok(stdout.includes(done.text));
});
