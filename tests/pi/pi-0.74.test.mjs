import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { temporaryFolder } from "../support/index.mjs";
import { installedProject, setUp } from "./support/agent.mjs";
import { pi074 } from "./support/hosts.mjs";
import { runTask, testNotes } from "./support/notes.mjs";
import { DONE, testLongSession } from "./support/scenarios.mjs";
import { inOrder, REQUEST, steps } from "./support/task.mjs";
import { refusals } from "./support/wire.mjs";

// This pi takes `npm:secateur@file:…` for a version that it never finds, so it installs the unpacked tarball.
testLongSession(pi074, { source: async () => join(await installedProject(), "node_modules/secateur"), commits: false });
testNotes(pi074);

test("a session that has outgrown the window goes on after /secateur off", async (t) => {
	const machine = await setUp(t, { host: pi074, window: 48_000, reply: inOrder(steps(0, 55), DONE, DONE) });
	const agent = await machine.start();
	await agent.prompt(REQUEST);
	await agent.command("/secateur off");
	assert.equal(await agent.prompt("Is that all?"), DONE.text);
	await agent.stop();
	assert.deepEqual(refusals(machine.server), []);
	assert.ok(machine.server.requests.at(-1).tokens > 20_000);
	assert.deepEqual(machine.server.ofKind("summary"), []);
});

test("where pi's library cannot be found, one notice says why there are no notes", async (t) => {
	const [node, script] = pi074.command();
	const launcher = join(temporaryFolder(), "launcher.mjs");
	writeFileSync(launcher, `import ${JSON.stringify(pathToFileURL(script))};`);
	const host = { ...pi074, command: () => [node, launcher] };
	const { notes } = await runTask(t, { host, stepCount: 20, warnings: [/pi-ai was not found.*turn notes off/] });
	assert.deepEqual(notes, []);
});
