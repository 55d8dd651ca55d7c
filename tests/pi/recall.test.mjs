import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installedExtension, setUp, writeExtension } from "./support/agent.mjs";
import { assertRecalled, DONE, recallOf } from "./support/scenarios.mjs";
import { inOrder, REQUEST, steps } from "./support/task.mjs";
import { compactions, recalling, resultIn, textOf } from "./support/wire.mjs";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";
const settings = { secateur: { limits: { tokens: 15_000 } } };

test("an image comes back as an image, and a bad id as advice", async (t) => {
	const look = { call: "read", input: { path: "shot.png" } };
	const reply = inOrder(
		look,
		steps(0, 20),
		recalling("shot.png"),
		{ call: "recall_history", input: { id: "r0" } },
		DONE,
	);
	const machine = await setUp(t, { settings, model: { input: ["text", "image"] }, reply });
	writeFileSync(join(machine.cwd, "shot.png"), PIXEL, "base64");
	const agent = await machine.start();
	await agent.prompt(REQUEST);
	await agent.stop();
	const { requests } = machine.server;
	const imageIn = (request) => textOf(request).match(/"type":"image","source":(\{.*?\})/)?.[1];
	assert.ok(imageIn(requests[1]));
	assert.equal(imageIn(requests.at(-3)), undefined);
	assert.equal(imageIn(requests.at(-2)), imageIn(requests[1]));
	assert.match(resultIn(requests.at(-1))[0], /query/);
});

test("a result that an earlier extension rewrites is recalled as the model saw it", async (t) => {
	const annotate = await writeExtension(`export default (pi) => pi.on("context", ({ messages }) => {
		for (const message of messages) if (message.toolName === "read") message.content[0].text += "(checked)";
	});`);
	const machine = await setUp(t, { settings, reply: inOrder(steps(0, 20), recallOf(3), DONE) });
	const agent = await machine.start({ extensions: [annotate, await installedExtension()] });
	await agent.prompt(REQUEST);
	await agent.stop();
	assertRecalled(machine.server.requests, 3);
	assert.match(resultIn(machine.server.requests.at(-1))[0], /\(checked\)$/);
});

test("a command that the user kept from the model stays out of commits and of recall", async (t) => {
	const search = { call: "recall_history", input: { query: "word" } };
	const machine = await setUp(t, { window: 48_000, reply: inOrder(steps(0, 30), search, DONE) });
	const agent = await machine.start();
	await agent.send({ type: "bash", command: "echo private-word", excludeFromContext: true });
	await agent.send({ type: "bash", command: "echo public-word" });
	await agent.prompt(REQUEST);
	await agent.stop();
	const entries = machine.entries();
	assert.ok(compactions(entries).includes("commit"));
	assert.match(JSON.stringify(entries), /private-word/);
	assert.match(resultIn(machine.server.requests.at(-1))[0], /public-word/);
	assert.doesNotMatch(machine.server.requests.map(textOf).join(), /private-word/);
	assert.doesNotMatch(entries.map(({ summary }) => summary).join(), /private-word/);
});

test("under a small limit a page is cut to fit, and is sent whole", async (t) => {
	const text = Array.from({ length: 900 }, (_, n) => `row ${n}: ${n * 7919}`).join("\n");
	const recallClipped = (request) => ({
		call: "recall_history",
		input: { id: resultIn(request)[0].match(/r\d{12}/)[0] },
	});
	const reply = inOrder({ call: "read", input: { path: "rows.txt" } }, recallClipped, DONE);
	const machine = await setUp(t, { settings: { secateur: { limits: { tokens: 5000 } } }, reply });
	writeFileSync(join(machine.cwd, "rows.txt"), text);
	const agent = await machine.start();
	await agent.prompt(REQUEST);
	await agent.stop();
	const [page, note] = resultIn(machine.server.requests.at(-1))[0].split("\n[");
	assert.ok(page.length > 500 && text.startsWith(page));
	assert.match(note, /Page 1 of/);
});
