// Started by oh-my-pi.test.mjs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "./support/agent.mjs";
import { ohMyPi } from "./support/hosts.mjs";
import { runTask, testNotes, withNotes } from "./support/notes.mjs";
import { DONE, testLongSession } from "./support/scenarios.mjs";
import { inOrder, REQUEST, sourcePath, steps } from "./support/task.mjs";
import { resultIn } from "./support/wire.mjs";

testLongSession(ohMyPi, { commits: true, compaction: { methodOrder: ["soft"] } });
// Its system prompt and tools take over 20,000 tokens.
const LIMIT = 45_000;
testNotes(ohMyPi, LIMIT);

test("a pin holds the newest whole read of its file, and the lines that were chosen after the path since", async (t) => {
	const path = sourcePath(199);
	const paths = [`${path}:1-3`, `${path}:raw`, `${path}:10-20`, `${path}:-5`, `${sourcePath(198)}:10-20`];
	const reads = paths.map((path, index) => ({ id: `toolu_part${index}`, call: "read", input: { path } }));
	const settings = { secateur: { limits: { tokens: LIMIT } } };
	const machine = await setUp(t, { host: ohMyPi, settings, reply: inOrder(reads, steps(0, 40), DONE) });
	const agent = await machine.start();
	await agent.command(`/secateur pin ${path}`);
	await agent.prompt(REQUEST);
	await agent.stop();
	const kept = reads.map(({ id }) => resultIn(machine.server.requests.at(-1), id) !== undefined);
	assert.deepEqual(kept, [false, true, true, true, false]);
});

test("notes are off, with one notice, while oh-my-pi hides secrets", async (t) => {
	const settings = { ...withNotes({}, LIMIT), secrets: { enabled: true } };
	const { notes } = await runTask(t, { host: ohMyPi, stepCount: 20, settings, warnings: [/notes are off.*secrets/] });
	assert.deepEqual(notes, []);
});

test("a note that is still being written stays out of a new session", async (t) => {
	let answer;
	const note = () =>
		new Promise((resolve) => {
			answer = resolve;
		});
	const work = inOrder(steps(0, 40));
	const reply = () => (answer ? DONE : work());
	const machine = await setUp(t, { host: ohMyPi, settings: withNotes({}, LIMIT), note, reply });
	const agent = await machine.start();
	await agent.prompt(REQUEST);
	assert.ok((await agent.send({ type: "new_session" })).success);
	answer({ text: "Of the old session." });
	await agent.prompt("Something else.");
	assert.match(await agent.command("/secateur"), /Notes +none yet/);
	await agent.stop();
});
