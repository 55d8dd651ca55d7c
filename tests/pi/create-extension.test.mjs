import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SecateurError } from "secateur";
import { createExtension } from "secateur/pi";
import { installedExtension, setUp, writeExtension } from "./support/agent.mjs";
import { DONE, recallOf } from "./support/scenarios.mjs";
import { inOrder, REQUEST, source, steps } from "./support/task.mjs";
import { carries, compactions, extendsPrompt, resultIn, rewrites, textOf } from "./support/wire.mjs";

const withOptions = (options) =>
	writeExtension(`
		import { appendFileSync } from "node:fs";
		import { createExtension } from "secateur/pi";
		const log = (name) => (event) => appendFileSync("../" + name + ".jsonl", JSON.stringify(event) + "\\n");
		export default createExtension(${options});
	`);
const logged = (machine, name) =>
	readFileSync(join(machine.cwd, `../${name}.jsonl`), "utf8")
		.trim()
		.split("\n")
		.map(JSON.parse);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

test("a bad option is refused by name when the extension is made", () => {
	for (const [name, value] of Object.entries({
		preset: "short",
		onReport: 1,
		format: "gemini",
		limit: {},
		notes: { model: "haiku" },
		shadow: "yes",
		onUsage: {},
		foldBefore: [3],
		stampTimes: false,
		tools: { bash: { keep: "never" } },
	})) {
		const namesIt = (error) => error instanceof SecateurError && error.message.includes(name);
		assert.throws(() => createExtension({ [name]: value }), namesIt);
	}
});

test("options reach prune, and onReport hears of every request", async (t) => {
	const extension = await withOptions(`{
		recall: "look_back",
		limits: { tokens: 15000 },
		onReport: (report) => appendFileSync("reports.jsonl", JSON.stringify(report) + "\\n"),
	}`);
	const search = { call: "look_back", input: { query: "module 2: naïve" } };
	const machine = await setUp(t, { reply: inOrder(steps(0, 25), search, DONE) });
	const agent = await machine.start({ extensions: [extension] });
	await agent.prompt(REQUEST);
	await agent.stop();
	const { requests } = machine.server;
	const reports = readFileSync(join(machine.cwd, "reports.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
	assert.equal(reports.length, requests.length);
	assert.ok(reports.every(({ format, tokensAfter }) => format === "pi" && tokensAfter <= 15_000));
	assert.deepEqual(
		rewrites(requests),
		requests.filter((_, index) => reports[index].edits.some(({ isNew }) => isNew)),
	);
	assert.match(textOf(requests.at(-2)), /look_back/);
	assert.match(resultIn(requests.at(-1))[0], /module002/);
});

test("when pruning fails, the last view and the new messages are sent, with one notice", async (t) => {
	const extension = await withOptions(`{
		limits: { tokens: 15000 },
		timeOf(message) {
			if (message.toolCallId === "toolu_step20") throw new Error("no clock");
			return message.timestamp;
		},
		onReport: async () => { throw new Error("no listener"); },
	}`);
	const machine = await setUp(t, { reply: inOrder(steps(0, 25), DONE) });
	const agent = await machine.start({ extensions: [extension] });
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	await agent.stop({ warnings: [/`onReport` failed: no listener/, /pruning failed.*timeOf/] });
	const { requests } = machine.server;
	assert.match(textOf(requests[20]), /<session-digest/);
	for (const request of requests.slice(21)) assert.ok(extendsPrompt(request, requests[20]));
	assert.ok(resultIn(requests.at(-1), "toolu_step24"));
});

test("onUsage hears of each reply and note at pi's prices, and onRecall of each recall", async (t) => {
	const extension = await withOptions(`{
		limits: { tokens: 25000 }, notes: { waitMs: 60000 }, onUsage: log("usage"), onRecall: log("recall"),
	}`);
	const reply = inOrder(steps(0, 20), recallOf(3), DONE, DONE);
	const machine = await setUp(t, { reply, note: () => ({ text: "A note." }) });
	const agent = await machine.start({ extensions: [extension] });
	await agent.prompt(REQUEST);
	const requests = machine.server.ofKind("agent");
	const replies = machine.entries().flatMap(({ message }) => (message?.role === "assistant" ? message : []));
	await agent.command("/secateur off");
	await agent.prompt("This one is not pruned, so no one hears of it.");
	await agent.stop();

	const events = logged(machine, "usage");
	const [own, notes] = [false, true].map((wanted) => events.filter(({ isNote }) => isNote === wanted));
	const context = { model: "test-model", conversationId: machine.entries()[0].id };
	for (const event of events) assert.deepEqual(event.context, context);
	assert.deepEqual(
		own.map(({ usage }) => usage.cacheRead),
		requests.map(({ usage }) => usage.cache_read_input_tokens),
	);
	assert.ok(Math.abs(sum(own.map(({ cost }) => cost)) - sum(replies.map(({ usage }) => usage.cost.total))) < 1e-9);
	assert.ok(own.every(({ report, saved }) => (report.edits.length === 0) === Math.abs(saved) < 1e-9));
	assert.ok(notes.length > 0 && notes.every(({ cost, saved }) => cost > 0 && saved === -cost));
	const recall = logged(machine, "recall").at(-1);
	assert.deepEqual([recall.found, recall.context, recall.hits.length], [true, context, 1]);
});

test("onRecall gives the message of each hit, on both sides of a compaction", async (t) => {
	const extension = await withOptions(`{
		onRecall: ({ hits, messageAt }) => log("recall")(hits.map(({ index }) => messageAt(index).toolCallId)),
	}`);
	const search = (word) => ({ call: "recall_history", input: { query: word } });
	const echo = (id, word) => ({ id, call: "bash", input: { command: `echo ${word}$((6*7))` } });
	const early = [echo("toolu_early", "ZEBRA"), ...steps(0, 6), DONE];
	const reply = inOrder(early, echo("toolu_late", "OKAPI"), DONE, search("ZEBRA42"), search("OKAPI42"), DONE);
	const machine = await setUp(t, { reply, settings: { compaction: { keepRecentTokens: 2000 } } });
	const agent = await machine.start({ extensions: [extension] });
	await agent.prompt(REQUEST);
	await agent.prompt("One more.");
	await agent.send({ type: "compact" });
	await agent.prompt("What were they?");
	await agent.stop();
	assert.deepEqual(
		logged(machine, "recall").map(([best]) => best),
		["toolu_early", "toolu_late"],
	);
});

test("shadow changes no byte on the wire, pi's own compaction included, and says what would be saved", async (t) => {
	let reply;
	const machine = await setUp(t, { window: 90_000, reply: (...asked) => reply(...asked) });
	async function run(extensions) {
		rmSync(join(machine.cwd, "notes"), { recursive: true, force: true });
		reply = inOrder(steps(0, 55), DONE);
		const agent = await machine.start({ extensions });
		await agent.prompt(REQUEST);
		return { agent, requests: machine.server.requests.splice(0) };
	}
	const plain = await run([]);
	await plain.agent.stop();
	const { agent, requests } = await run([await withOptions('{ shadow: true, notes: true, onUsage: log("usage") }')]);
	assert.ok(requests.some(({ kind }) => kind === "summary"));
	const [bodies, plainBodies] = [requests, plain.requests].map((all) => all.map(({ body }) => JSON.stringify(body)));
	assert.ok(bodies.length === plainBodies.length && bodies.every((body, at) => body === plainBodies[at]));

	assert.ok(logged(machine, "usage").some(({ report }) => report.tokensAfter < report.tokensBefore));
	assert.match(agent.footer(), /% in shadow$/);
	assert.match(
		await agent.command("/secateur"),
		/^secateur: balanced, in shadow.*\nSaved {6}\S+ input tokens by [1-9]/s,
	);
	assert.match(await agent.command("/secateur fold"), /in shadow and changes no request/);
	await agent.stop();
});

test("a policy holds in requests, in a commit and beside a summary, and an index always means the same", async (t) => {
	const extension = await withOptions(`{
		tools: { bash: { keep: "always" }, write: { outcome: ({ args }) => "noted in " + args.path } },
		sections: { release: "We ship from stable." },
		foldBefore: (message, index) => index > 1 && message.role === "user",
		protect: { messages: (message, index) => index === 7 },
		usageOf(message, index) {
			if (message.toolCallId === "toolu_step20") log("index")(index);
		},
	}`);
	const kept = { id: "toolu_kept", call: "bash", input: { command: "echo the port is 8443 | rev" } };
	const reply = inOrder(kept, steps(0, 11), DONE, steps(11, 36), DONE, DONE);
	// The setting adds to the tool's policy, and leaves its outcome.
	const settings = { compaction: { keepRecentTokens: 2000 }, secateur: { tools: { write: "write" } } };
	const machine = await setUp(t, { window: 64_000, settings, reply });
	const agent = await machine.start({ extensions: [extension] });
	await agent.prompt(REQUEST);
	await agent.prompt("Now the rest.");
	assert.ok((await agent.send({ type: "compact" })).success);
	const indexes = new Set(logged(machine, "index"));
	await agent.prompt("Is that all?");
	await agent.stop();

	const requests = machine.server.ofKind("agent");
	const atAsk = requests[13];
	assert.equal(resultIn(atAsk, "toolu_step10"), undefined, "the new ask brings a fold");
	assert.deepEqual(compactions(machine.entries()), ["commit", "model"]);
	const commit = machine.entries().find(({ type }) => type === "compaction").summary;
	// The system prompt, the ask, and a call and a result for each step make message 7 the result of step 1.
	for (const text of ["3448 si trop eht", "We ship from stable.", source(1).trim()]) {
		assert.ok(carries(atAsk, text) && commit.includes(text) && carries(requests.at(-1), text), text);
	}
	const outcome = "noted in notes/note9.md";
	assert.ok(carries(atAsk, outcome) && commit.includes(outcome));
	assert.deepEqual([...indexes], [47]);
	assert.match(textOf(requests.at(-1)), /A summary\..*<session-digest/);
	assert.equal(textOf(requests.at(-1)).split("We ship from stable.").length, 2, "no chapter repeats the section");
});

test("functions that throw give a notice each, and pi still prunes, commits and compacts", async (t) => {
	const extension = await withOptions(`{
		tools: { read: { outcome() { throw new Error("no outcome"); } } },
		protect: { messages(message) { if (message.toolCallId === "toolu_step30") throw new Error("no pin"); } },
		onUsage() { throw new Error("no meter"); },
	}`);
	const reply = inOrder(steps(0, 36), DONE, DONE);
	const machine = await setUp(t, { window: 64_000, settings: { compaction: { keepRecentTokens: 4000 } }, reply });
	const agent = await machine.start({ extensions: [extension] });
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	assert.match(textOf(machine.server.requests.at(-1)), /<session-digest/);
	assert.ok((await agent.send({ type: "compact" })).success);
	assert.equal(await agent.prompt("Is that all?"), DONE.text);
	assert.deepEqual(compactions(machine.entries()), ["commit", "model"]);
	await agent.stop({ warnings: [/no meter/, /outcome/, /protect\.messages/, /protect\.messages/] });
});

test("a copy in shadow beside the installed one says so", async (t) => {
	const machine = await setUp(t, { reply: inOrder(DONE) });
	const agent = await machine.start({
		extensions: [await withOptions("{ shadow: true }"), await installedExtension()],
	});
	await agent.prompt(REQUEST);
	await agent.stop({ warnings: [/loaded twice/, /loaded twice/] });
});
