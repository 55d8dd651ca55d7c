import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inOrder, REQUEST, sourcePath, steps } from "../pi/support/task.mjs";
import * as wire from "../pi/support/wire.mjs";
import { setUp, writeFile } from "./support/opencode.mjs";
import { homeWithPackage, installed, listeningPlugin } from "./support/plugin.mjs";

const STEPS = 150;
const SESSION = "ses_audit";
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const done = { text: "Done." };
const summary = { text: "## Objective\n- Audit the modules." };
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const recallOf = (target) => (_, requests) => ({ call: "recall_history", input: { id: wire.idFor(requests, target) } });
const holds = (words) => (request) => wire.textOf(request).includes(words);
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
		return server.requests.slice(before);
	}
	return {
		server,
		command2,
		run,
		ask: (text, ...answers) => run([text], ...answers),
		stored: async () => JSON.parse((await command2("session", "export", SESSION)).stdout).messages,
	};
}

test("a long task stays bounded and cached, and a later process recalls a folded result", async (t) => {
	const home = homeWithPackage();
	const plugin = listeningPlugin(home);
	const limit = { context: 120_000, output: 8000 };
	const first = await start(t, { home, limit, config: { plugins: [plugin.path] } });
	const requests = await first.ask(REQUEST, steps(0, STEPS), done);

	assert.equal(requests.length, STEPS + 1, "opencode never compacted");
	assert.ok(requests.every(holds(REQUEST)));
	wire.assertEndsWithBreakpoint(requests);
	const [peak, rewrites] = [wire.peak(requests), wire.rewrites(requests)];
	assert.ok(peak < 0.85 * limit.context, `${peak} tokens`);
	assert.ok(rewrites.length > 1 && rewrites.length <= STEPS / 10, `${rewrites.length} rewrites`);
	const firstChapter = rewrites.at(-1).prefixes.find(({ block }) => block.text?.includes("session-digest"));
	assert.ok(rewrites.at(-1).usage.cache_read_input_tokens >= firstChapter.tokens, "a fold reads the digest back");

	const stored = await first.stored();
	const calls = stored.flatMap(({ content = [] }) => content).filter(({ type }) => type === "tool");
	const firstSent = requests.slice(1).map((request) => wire.resultIn(request)[0]);
	assert.deepEqual(
		calls.map(({ state }) => state.content[0].text),
		firstSent,
	);
	assert.doesNotMatch(JSON.stringify(stored), /session-digest|ephemeral|\br\d{12}\b/);

	const [reports, usages] = [plugin.reports(), plugin.events("usage")];
	const context = { model: "claude-sonnet-4-5", provider: "anthropic", conversationId: SESSION, agent: "build" };
	for (const event of [...reports, ...usages]) assert.deepEqual(event.context, context);
	assert.deepEqual(reports.at(-1).report.warnings, []);
	assert.ok(reports.at(-1).report.tokensBefore > limit.context, "the history outgrew the window");
	assert.deepEqual(
		usages.map(({ report, usage }) => [report.tokensAfter, usage.cacheRead]),
		requests.map(({ usage }, at) => [reports[at].report.tokensAfter, usage.cache_read_input_tokens]),
	);
	const cost = sum(usages.map((event) => event.cost));
	assert.ok(Math.abs(cost - sum(stored.map((message) => message.cost ?? 0))) < 1e-6, "the cost is opencode's own");
	t.diagnostic(`peak ${peak} tokens, ${rewrites.length} rewrites, $${cost.toFixed(2)} spent`);

	assert.equal(wire.resultIn(requests.at(-1), "toolu_step3"), undefined, "that step is folded");
	// This is the line that version 1 takes, too.
	const later = await start(t, { home, limit, config: { plugin: ["secateur"] } });
	const input = { id: wire.idFor(requests, sourcePath(3)) };
	const [resumed, recalled] = await later.ask("What did module 3 hold?", { call: "recall_history", input }, done);
	assert.ok(wire.extendsPrompt(resumed, requests.at(-1)), "the new process sends the same prefix");
	assert.deepEqual(wire.resultIn(recalled), [firstSent[3]]);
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

test("beside opencode's attachments, folder rules, subagents and compaction", async (t) => {
	const home = homeWithPackage();
	const plugin = listeningPlugin(home);
	const tall = "x\n".repeat(2100);
	writeFile(join(home, "project/src/AGENTS.md"), "Never rename a module.");
	writeFileSync(join(home, "project/pixel.png"), Buffer.from(PIXEL, "base64"));
	const limit = { context: 50_000, output: 4000 };
	const opencode = await start(t, { home, limit, config: { plugins: [plugin.path] } });
	const read = (path) => ({ call: "read", input: { path } });

	await t.test("a folder's rules outlast a fold, and an image and a failure are recalled", async () => {
		const args = [REQUEST, "--file", "pixel.png"];
		const recalls = [recallOf("read pixel.png"), recallOf("missing.txt FAILED")];
		const requests = await opencode.run(args, read("pixel.png"), read("missing.txt"), steps(0, 24), recalls, done);
		const [image, failure] = requests.slice(-2);
		assert.equal(wire.resultIn(image, "toolu_step0"), undefined);
		assert.ok(requests.slice(3).every(holds("Never rename a module.")));
		assert.match(JSON.stringify(image.body.messages.at(-1)), new RegExp(PIXEL));
		assert.match(wire.resultIn(failure)[0], /File not found: missing\.txt/);
		assert.deepEqual(plugin.reports().at(-1).report.warnings, []);
	});

	await t.test("a page of more lines than opencode lets a tool give is recalled exactly", async () => {
		const search = { call: "recall_history", input: { query: "tall.txt" } };
		const byId = (request) => ({
			call: "recall_history",
			input: { id: wire.resultIn(request)[0].match(/r\d{12}/)[0] },
		});
		const requests = await opencode.ask(`tall.txt\n${tall}end`, search, byId, done);
		assert.deepEqual(wire.resultIn(requests.at(-1)), [`tall.txt\n${tall}end`]);
	});

	await t.test("a subagent is pruned on its own, and recalls from its own session", async () => {
		const delegate = { call: "subagent", input: { description: "Look", prompt: REQUEST, agent: "general" } };
		const requests = await opencode.ask("Delegate.", delegate, steps(100, 124), recallOf(sourcePath(101)), done, done);
		assert.equal(wire.resultIn(requests.at(-3), "toolu_step101"), undefined);
		assert.deepEqual(wire.resultIn(requests.at(-2)), wire.resultIn(requests[3]));
		const { found, context } = plugin.events("recall").at(-1);
		assert.deepEqual([found, context.agent, context.parentId], [true, "general", SESSION]);
	});

	await t.test("/compact gets a request that fits, and its excerpt of a long ask is cut to fit", async () => {
		await opencode.ask("Go on.", steps(24, 104), done);
		await opencode.command2("api", "POST", `/api/session/${SESSION}/compact`, "--data", "{}");
		const last = (await opencode.ask("Thanks.", done)).at(-1);
		const summarised = opencode.server.requests.filter(asksForSummary);
		assert.ok(summarised.length > 0 && summarised.every(holds("session-digest")));
		assert.ok(holds("Audit the modules.")(last) && last.tokens < limit.context);
		assert.match(wire.textOf(last), /\br\d{12}\b/, "the excerpt can be recalled");
	});
});

for (const model of [undefined, "anthropic/claude-haiku-4-5"]) {
	test(`a note by ${model ?? "the agent's model"} enters at its fold, and leaves no trace in the session`, async (t) => {
		const text = "Module 3 holds the quota check.";
		const config = { plugins: [{ package: installed, options: { notes: { model, waitMs: 10_000 } } }] };
		const limit = { context: 60_000, output: 8000 };
		// The second note is still being written when opencode ends.
		const note = inOrder({ text }, () => new Promise(() => {}));
		const opencode = await start(t, { home: homeWithPackage(), limit, config, note });
		await opencode.ask(REQUEST, steps(0, 26), done);
		const [own, [asked, ...later]] = [opencode.server.ofKind("agent"), opencode.server.ofKind("note")];
		assert.equal(later.length, 1);
		assert.equal(asked.body.model, model ? "claude-haiku-4-5" : "claude-sonnet-4-5");
		if (!model) assert.ok(asked.usage.cache_read_input_tokens > 4 * asked.usage.cache_creation_input_tokens);
		assert.ok(own.some(holds(text)));
		assert.equal(own.findIndex(holds(text)), own.findIndex(holds("session-digest")));
		assert.doesNotMatch(JSON.stringify(await opencode.stored()), /quota check|handover note/);
		assert.doesNotMatch((await opencode.command2("api", "GET", "/api/session")).stdout, /Secateur's note/);
	});
}

test("markers live as long as opencode's own, and an evicted result keeps its call", async (t) => {
	const config = { plugins: [{ package: installed, options: { preset: "careful" } }] };
	const opencode = await start(t, { home: homeWithPackage(), config, settings: { cache: { ttl: "1h" } } });
	const requests = await opencode.ask(REQUEST, steps(0, 60), done);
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
