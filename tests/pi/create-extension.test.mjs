import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SecateurError } from "secateur";
import { createExtension } from "secateur/pi";
import { setUp, writeExtension } from "./support/agent.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, steps } from "./support/task.mjs";
import { extendsPrompt, resultIn, rewrites, textOf } from "./support/wire.mjs";

const withOptions = (options) =>
	writeExtension(`
		import { appendFileSync } from "node:fs";
		import { createExtension } from "secateur/pi";
		export default createExtension(${options});
	`);

test("a bad option is refused by name when the extension is made", () => {
	for (const [name, value] of Object.entries({
		preset: "short",
		onReport: 1,
		format: "gemini",
		limit: {},
		notes: { model: "haiku" },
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
