// What another extension hides stays hidden, in every host.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installedExtension, setUp, writeExtension } from "./agent.mjs";
import { DONE } from "./scenarios.mjs";
import { inOrder, REQUEST, source, steps } from "./task.mjs";
import { compactions, idFor, refusals, resultIn, textOf } from "./wire.mjs";

// It leaves summaries and recalls alone, so nothing that we bring back gets a second chance to be masked.
// It edits results in place, makes the user's messages anew without their times, and removes `!` commands.
export const REDACTOR = `export default (pi) => pi.on("context", ({ messages }) => {
	const masked = (content) => JSON.parse(JSON.stringify(content).replaceAll("plum-quartz", "[masked]"));
	for (const message of messages) if (message.toolName === "read") message.content = masked(message.content);
	const anew = (message) => ({ role: "user", content: masked(message.content), timestamp: 1 });
	const shown = messages.filter(({ role }) => role !== "bashExecution");
	return { messages: shown.map((message) => (message.role === "user" ? anew(message) : message)) };
});`;

export const SEARCH = { call: "recall_history", input: { query: "vault word" } };

export function assertNothingShows(machine) {
	const shown = [...machine.server.requests.map(textOf), ...machine.entries().map(({ summary }) => summary ?? "")];
	assert.deepEqual(
		[...shown.keys()].filter((index) => shown[index].includes("plum-quartz")),
		[],
	);
	assert.match(JSON.stringify(machine.entries()), /plum-quartz/, "the session has the original");
}

/** `options` have to bring about a commit. */
export function testRedaction(host, options) {
	test("what a context hook hides stays hidden through a commit, a resume and a summary", async (t) => {
		const open = (_request, requests) => ({ call: "recall_history", input: { id: idFor(requests, "vault.txt") } });
		const read = { call: "read", input: { path: "vault.txt" } };
		const reply = inOrder(read, steps(0, 30), DONE, steps(30, 33), open, DONE, SEARCH, DONE);
		const machine = await setUp(t, { host, reply, ...options });
		const { server } = machine;
		writeFileSync(join(machine.cwd, "vault.txt"), `The old vault word was plum-quartz.\n${source(199)}`);
		const extensions = [await writeExtension(REDACTOR), await installedExtension()];
		const first = await machine.start({ extensions });
		await first.send({ type: "bash", command: "echo a third vault word is plum-quartz" });
		assert.equal(await first.prompt(`${REQUEST} My vault word is plum-quartz.`), DONE.text);
		await first.stop();
		assert.ok(compactions(machine.entries()).includes("commit"));

		const second = await machine.start({ extensions, resume: true });
		const digest = await second.command("/secateur digest");
		assert.match(digest, /vault\.txt/);
		assert.doesNotMatch(digest, /plum-quartz/);
		assert.equal(await second.prompt("What was in that file?"), DONE.text);
		assert.match(resultIn(server.requests.at(-1)).join(), /The old vault word was \[masked\]/);
		await second.stop();

		const third = await machine.start({ extensions, resume: true });
		const compacted = await third.send({ type: "compact" });
		assert.ok(compacted.success, compacted.error);
		assert.match(server.ofKind("summary").map(textOf).join(), /My vault word is \[masked\]/);
		assert.equal(await third.prompt("What was my word?"), DONE.text);
		await third.stop();
		assert.match(resultIn(server.requests.at(-1)).join(), /My vault word is \[masked\]/);
		assertNothingShows(machine);
		assert.deepEqual(
			refusals(server).filter((refusal) => !refusal.includes("too long")),
			[],
		);
	});
}
