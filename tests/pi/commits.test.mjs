import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installedExtension, setUp, writeExtension } from "./support/agent.mjs";
import { tokensIn } from "./support/anthropic.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, source, steps } from "./support/task.mjs";
import { compactions, extendsPrompt, refusals, resultIn, textOf } from "./support/wire.mjs";

const WINDOW = 48_000;

test("a session five windows long goes on after the extension is removed", async (t) => {
	const reply = inOrder(steps(0, 200), DONE, steps(0, 2), DONE);
	const machine = await setUp(t, { window: WINDOW, reply });
	const { server } = machine;
	const pruned = await machine.start();
	assert.equal(await pruned.prompt(REQUEST), DONE.text);
	await pruned.stop();
	const results = server.requests.slice(1).reduce((sum, request) => sum + tokensIn(resultIn(request).join("")), 0);
	assert.ok(results > 5 * WINDOW);
	assert.deepEqual(server.ofKind("summary"), []);

	const bare = await machine.start({ extensions: [], resume: true });
	assert.equal(await bare.prompt("Check the first two again."), DONE.text);
	await bare.stop();
	assert.deepEqual(refusals(server), []);
	const request = server.ofKind("agent").at(-3);
	assert.ok(textOf(request).includes(REQUEST), "pi still knows what was asked");
	assert.ok(resultIn(request, "toolu_step198"), "and has the newest steps");
});

test("commits change nothing on the wire, beside system updates and another extension's edits", async (t) => {
	const neighbour = await writeExtension(`export default (pi) => {
		let turns = 0;
		pi.on("tool_result", () => {
			if (++turns % 7 === 0) pi.setActiveTools(["read", "write", "recall_history", turns % 2 ? "bash" : "edit"]);
		});
		pi.on("context", ({ messages }) => {
			const last = messages.at(-1);
			if (last.role === "user") last.content.push({ type: "text", text: "A reminder from the neighbour." });
		});
	};`);
	const run = async (enabled) => {
		const machine = await setUp(t, {
			window: 80_000,
			model: { compat: { supportsMidConvoSystemMessages: true } },
			settings: { compaction: { enabled }, retry: { enabled: true, baseDelayMs: 0 } },
			reply: inOrder(steps(0, 10), { status: 529, error: "Overloaded" }, steps(10, 60), DONE, steps(60, 110), DONE),
		});
		const agent = await machine.start({ extensions: [neighbour, await installedExtension()] });
		for (const prompt of [REQUEST, "Now the next fifty."]) assert.equal(await agent.prompt(prompt), DONE.text);
		await agent.stop();
		const anonymous = ({ body }) =>
			JSON.stringify([body.system, body.tools, body.messages]).replaceAll(machine.cwd, "");
		return { sent: machine.server.requests.map(anonymous), entries: machine.entries() };
	};
	const committed = await run(true);
	const plain = await run(false);
	assert.ok(compactions(committed.entries).length >= 2);
	assert.deepEqual(compactions(plain.entries), []);
	assert.ok(committed.entries.filter(({ message }) => message?.role === "system").length > 10);
	assert.match(committed.sent[62], /A reminder from the neighbour/);
	assert.equal(committed.sent.length, plain.sent.length);
	assert.equal(
		committed.sent.findIndex((request, index) => request !== plain.sent[index]),
		-1,
	);
});

test("a conversation without tool calls is committed too", async (t) => {
	const machine = await setUp(t, { window: WINDOW, reply: () => DONE });
	const agent = await machine.start();
	for (let turn = 0; turn < 24; turn++) await agent.prompt(`Review this:\n${source(turn)}${source(turn + 50)}`);
	await agent.stop({ warnings: [/the digest has no room for \d+ of the user's messages/] });
	assert.deepEqual(new Set(compactions(machine.entries())), new Set(["commit"]));
	assert.deepEqual(refusals(machine.server), []);
});

test("pi keeps refreshing the cache after a commit, and a refreshed pause is not taken for a cold one", async (t) => {
	// pi refreshes ten seconds before the lifetime ends, if the prices make that worth it.
	const model = { promptCache: { short: 10.2 }, cost: { input: 30, output: 150, cacheRead: 0.3, cacheWrite: 37.5 } };
	const machine = await setUp(t, { window: 100_000, model, reply: inOrder(steps(0, 62), DONE, DONE, DONE) });
	const { server } = machine;
	const agent = await machine.start();
	await agent.prompt(REQUEST);
	assert.ok(compactions(machine.entries()).includes("commit"));
	const before = server.ofKind("agent").at(-1);
	await agent.next("entry_appended", ({ entry }) => entry.kind === "cache_warm");
	await agent.stop();

	// With a lifetime of five minutes, the session is resumed six minutes later: with a refresh half-way, and without.
	const models = join(machine.agentFolder, "models.json");
	writeFileSync(models, readFileSync(models, "utf8").replace("10.2", "300"));
	const entries = machine.entries();
	for (const [refreshedMinutesAgo, isWarm] of [
		[3, true],
		[6, false],
	]) {
		const aged = entries.map((entry) => {
			const ms = 60_000 * (entry.kind === "cache_warm" ? refreshedMinutesAgo : 6);
			const message = entry.message && { ...entry.message, timestamp: entry.message.timestamp - ms };
			return { ...entry, message, timestamp: new Date(Date.parse(entry.timestamp) - ms).toISOString() };
		});
		writeFileSync(machine.sessionFile(), aged.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
		const resumed = await machine.start({ resume: true });
		await resumed.prompt("Is that all?");
		await resumed.stop();
		assert.equal(extendsPrompt(server.ofKind("agent").at(-1), before), isWarm);
	}
});
