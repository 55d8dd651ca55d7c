// What the extension tells the core, and how it carries out the answers. `src/compaction/tests.rs` has the decisions.
import assert from "node:assert/strict";
import { test } from "node:test";
import { installedExtension, setUp, writeExtension } from "./support/agent.mjs";
import { assertRecalled, DONE, recallOf } from "./support/scenarios.mjs";
import { inOrder, REQUEST, steps } from "./support/task.mjs";
import { compactions, ledger, peak, refusals, resultIn, textOf } from "./support/wire.mjs";

const BROKEN = { status: 400, error: "the summariser is broken" };
const failure = (index) => ({ status: 500, error: `upstream failure ${index}` });

/** pi compacts past 30,000 tokens, long before pruning would have to act. */
const lowThreshold = (secateur) => ({
	window: 200_000,
	settings: { compaction: { reserveTokens: 170_000, keepRecentTokens: 8_000 }, secateur },
});

async function runTask(t, options) {
	const machine = await setUp(t, options);
	const agent = await machine.start();
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	await agent.stop();
	return machine;
}

test("failed turns in a row are dropped and recorded once, and the task goes on", async (t) => {
	const failures = Array.from({ length: 8 }, (_, index) => failure(index));
	const reply = inOrder(steps(0, 5), failures, steps(5, 15), DONE, DONE);
	const machine = await setUp(t, { reply, settings: { compaction: { keepRecentTokens: 5_000 } } });
	const first = await machine.start();
	assert.match(await first.prompt(REQUEST), /upstream failure 0/);
	for (let index = 1; index < 8; index++) assert.match(await first.prompt("Try again."), /upstream failure/);
	assert.equal(await first.prompt("Try again."), DONE.text);
	await first.stop();
	const second = await machine.start({ resume: true });
	assert.equal(await second.prompt("Is that all?"), DONE.text);
	assert.ok((await second.send({ type: "compact" })).success);
	await second.stop();

	assert.deepEqual(refusals(machine.server), []);
	assert.deepEqual(compactions(machine.entries()), ["model"]);
	const hygiene = ledger(machine.entries(), "context_hygiene");
	assert.ok(hygiene.every(({ version }) => version === 1));
	for (const point of ["send", "compaction"]) {
		const dropped = hygiene.filter(({ before }) => before === point).flatMap((entry) => entry.dropped);
		const numbers = dropped.map(({ errorMessage }) => Number(errorMessage.match(/failure (\d+)/)[1]));
		assert.deepEqual(numbers, [...Array(7).keys()], `all but the newest, before a ${point}`);
	}
});

test("failures that pi retries itself repeat one request, and no ledger entry", async (t) => {
	const retried = Array.from({ length: 8 }, () => ({ status: 529, error: "Overloaded" }));
	const settings = {
		retry: { enabled: true, maxRetries: 8, baseDelayMs: 0 },
		secateur: { limits: { tokens: 15_000 } },
	};
	// The failures begin on the request that carries the first batch.
	const work = inOrder(steps(0, 15), DONE);
	const reply = (request) => (textOf(request).includes("<session-digest") && retried.shift()) || work(request);
	const machine = await runTask(t, { settings, reply });
	const failed = machine.server.requests.filter(({ answer }) => answer.error);
	assert.equal(failed.length, 8);
	assert.equal(new Set(failed.map(textOf)).size, 1);
	const batches = ledger(machine.entries(), "secateur_batch").map((batch) => JSON.stringify(batch));
	assert.equal(new Set(batches).size, batches.length);
	assert.deepEqual(compactions(machine.entries()), []);
});

test("pi's threshold is answered without a model, and the context then stays under it", async (t) => {
	const machine = await runTask(t, { ...lowThreshold({}), reply: inOrder(steps(0, 40), recallOf(3), DONE) });
	const { server } = machine;
	assert.deepEqual(server.ofKind("summary"), []);
	assert.deepEqual(new Set(compactions(machine.entries())), new Set(["commit"]));
	assert.equal(ledger(machine.entries(), "secateur_limit")[0].reason, "threshold");
	assert.ok(peak(server.requests) < 32_000);
	assertRecalled(server.requests, 3);
});

test('with "compaction": "model" the model summarises at the threshold', async (t) => {
	const summarise = () => ({ text: "SUMMARY-BY-MODEL" });
	const options = { ...lowThreshold({ compaction: "model" }), summarise, reply: inOrder(steps(0, 70), DONE) };
	const machine = await runTask(t, options);
	const kinds = compactions(machine.entries());
	assert.ok(kinds.filter((kind) => kind === "model").length >= 2 && !kinds.includes("cut"), kinds.join());
	assert.match(textOf(machine.server.requests.at(-1)), /SUMMARY-BY-MODEL/);
	assert.ok(peak(machine.server.requests) < 32_000);
});

test("a summariser that always fails is tried three times in a task, and then the digest steps in", async (t) => {
	const reply = inOrder(steps(0, 70), recallOf(3), DONE, steps(70, 110), DONE);
	const machine = await setUp(t, { ...lowThreshold({ compaction: "model" }), summarise: () => BROKEN, reply });
	const { server } = machine;
	const agent = await machine.start();
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	assert.equal(server.ofKind("summary").length, 3);
	assert.ok(compactions(machine.entries()).filter((kind) => kind === "cut").length >= 2);
	for (const request of server.ofKind("agent")) assert.ok(textOf(request).includes(REQUEST));
	assertRecalled(server.requests, 3);

	assert.equal(await agent.prompt("Now the next forty."), DONE.text);
	await agent.stop();
	assert.equal(server.ofKind("summary").length, 6, "a new task closes the breaker");
	assert.ok(peak(server.ofKind("agent")) < 36_000);
	assert.deepEqual(refusals(server), []);
});

test("a summary that frees little is not asked for again and again", async (t) => {
	const summarise = () => ({ text: `SUMMARY-BY-MODEL ${"and ".repeat(15_000)}` });
	const options = { ...lowThreshold({ compaction: "model" }), summarise, reply: inOrder(steps(0, 70), DONE) };
	const machine = await runTask(t, options);
	const { server } = machine;
	assert.equal(server.ofKind("summary").length, 1);
	assert.ok(compactions(machine.entries()).includes("cut"));
	assert.match(textOf(server.requests.at(-1)), /SUMMARY-BY-MODEL.*<session-digest/, "the summary stays");
	assert.ok(peak(server.requests) < 64_000);
	assert.deepEqual(refusals(server), []);
});

test("a task goes on when the summary after an overflow fails", async (t) => {
	const settings = { secateur: { compaction: "model" } };
	const reply = inOrder(steps(0, 50), DONE);
	const { server } = await runTask(t, { accepts: 40_000, settings, summarise: () => BROKEN, reply });
	assert.equal(refusals(server).length, 1);
	assert.equal(server.ofKind("summary").length, 1);
});

test("a reply that is cut short is retried, and lowers no limit", async (t) => {
	const cutShort = { text: "The audit is", stopReason: "max_tokens" };
	const machine = await runTask(t, { reply: inOrder(steps(0, 30), cutShort, DONE) });
	assert.deepEqual(compactions(machine.entries()), ["commit"]);
	assert.deepEqual(ledger(machine.entries(), "secateur_limit"), []);
});

test("a result larger than the window is sent as head and tail, and the rest can be paged", async (t) => {
	const line = (index) => `row ${index}: value ${(index * 7919) % 10007} is in range\n`;
	const dump = Array.from({ length: 12_000 }, (_, index) => line(index)).join("");
	const dumpTool = await writeExtension(`export default (pi) => pi.registerTool({
		name: "dump", label: "Dump", description: "Dumps the table", parameters: { type: "object", properties: {} },
		execute: async () => ({ content: [{ type: "text", text: ${JSON.stringify(dump)} }] }),
	});`);
	let id;
	const page = (number) => (request) => {
		id ??= resultIn(request, "toolu_dump")
			.join("")
			.match(/\br\d{12}\b/)[0];
		return { id: `toolu_page${number}`, call: "recall_history", input: { id, page: number } };
	};
	const reply = inOrder(steps(0, 25), { id: "toolu_dump", call: "dump" }, page(1), page(2), steps(25, 30), DONE);
	const machine = await setUp(t, { window: 64_000, reply });
	const agent = await machine.start({ extensions: [await installedExtension(), dumpTool] });
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	await agent.stop();

	const { server } = machine;
	const firstSent = (callId) => server.requests.map((request) => resultIn(request, callId)).find(Boolean);
	assert.ok(dump.length / 3 > 64_000);
	assert.deepEqual(refusals(server), []);
	assert.deepEqual(server.ofKind("summary"), []);
	const clipped = firstSent("toolu_dump").join("");
	assert.ok(clipped.includes(line(0)) && clipped.includes(line(11_999).trim()));
	const [one, two] = [1, 2].map((number) => firstSent(`toolu_page${number}`)[0].split(`\n[Page ${number} of `));
	assert.ok(two[0].length > 1000 && dump.startsWith(one[0] + two[0]));
	assert.ok(
		server.requests.every(({ body }) => body.max_tokens === 8_000),
		"there is always room for a reply",
	);
});
