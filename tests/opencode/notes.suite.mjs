import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inOrder, REQUEST } from "../pi/support/task.mjs";
import * as wire from "../pi/support/wire.mjs";
import { setUp } from "./support/opencode.mjs";
import { homeWithPackage, listeningPlugin, steps } from "./support/plugin.mjs";

const limit = { context: 70_000, output: 8000 };
const done = { text: "Done." };

/** Runs a task in which `writer` answers the requests for notes. */
async function runTask(t, { count, writer, waitMs }) {
	const home = homeWithPackage();
	const plugin = listeningPlugin(home);
	const script = { reply: inOrder(steps(0, count), done), note: writer };
	const config = { plugin: [[plugin.path, { notes: { waitMs } }]] };
	const { server, serve, project } = await setUp(t, { home, limit, script, config });
	const opencode = await serve();
	const session = await opencode.newSession();
	await opencode.ask(session, REQUEST);
	assert.deepEqual(wire.refusals(server), []);
	const [own, notes] = [server.ofKind("agent"), server.ofKind("note")];
	assert.equal(own.length, count + 1);
	assert.equal((await opencode.stored(session)).length, count + 2);
	// This ends the plugin, as quitting does.
	await opencode.call("/instance/dispose", {});
	assert.deepEqual(await opencode.call(`/session/${session}/children`), []);
	await opencode.stop();
	return { home, project, plugin, config, session, own, notes };
}

test("a note is asked for with the agent's own request, enters at its fold, and outlasts the process", async (t) => {
	const text = "Module 3 holds the quota check.";
	const task = await runTask(t, { count: 40, writer: () => ({ text }), waitMs: 60_000 });
	const { home, config, own, notes } = task;
	assert.ok(notes.length > 0);
	for (const note of notes) {
		assert.ok(own.some((it) => it.prefixes.length === note.prefixes.length - 1 && wire.extendsPrompt(note, it)));
	}
	const holds = (words) => (request) => wire.textOf(request).includes(words);
	assert.ok(own.some(holds(text)));
	assert.equal(own.findIndex(holds(text)), own.findIndex(holds("session-digest")));
	const [billed] = task.plugin.events("usage").filter(({ isNote }) => isNote);
	assert.equal(billed.context.conversationId, task.session);
	assert.ok(billed.usage.cacheRead > 4 * billed.usage.cacheWrite && billed.saved < 0);

	const later = await setUp(t, { home, limit, script: { reply: () => done, note: () => ({ text }) }, config });
	await later.command("run", "--session", task.session, "Thanks.");
	assert.ok(wire.extendsPrompt(later.server.ofKind("agent")[0], own.at(-1)));
});

test("a writer that calls a tool, hangs or fails changes nothing", async (t) => {
	const writer = inOrder(
		{ text: "Let me go on.", call: "write", input: { filePath: "by-the-writer.txt", content: "No." } },
		() => new Promise(() => {}),
		{ status: 400, error: "no notes today" },
	);
	const { project, own, notes } = await runTask(t, { count: 70, writer, waitMs: 10_000 });
	assert.equal(notes.length, 3, "after three failures the writer is rested");
	assert.ok(!existsSync(join(project, "by-the-writer.txt")));
	assert.doesNotMatch(wire.textOf(own.at(-1)), /Let me go on|no notes today/);
});
