// The fixture is a session that version 0.1.0 stored in pi 1.10.0, with its folders renamed. Never write it anew.
// The user chose lean, two turns failed, an overflow lowered the limit, two commits followed, and the model recalled a file.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setUp } from "./support/agent.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, source, sourcePath } from "./support/task.mjs";
import { carries, compactions, ledger, refusals, resultIn, textOf } from "./support/wire.mjs";

const fixture = readFileSync(new URL("fixtures/session-0.1.0.jsonl", import.meta.url), "utf8");
const entries = fixture.trim().split("\n").map(JSON.parse);
const blocks = entries.flatMap(({ message }) => message?.content ?? []);
const oldRecall = blocks.find(({ name }) => name === "recall_history").arguments;

test("a session that 0.1.0 stored resumes with its commits, its ledger and its ids", async (t) => {
	const reply = inOrder({ id: "toolu_again", call: "recall_history", input: oldRecall }, DONE, DONE);
	const machine = await setUp(t, { reply, settings: { compaction: { keepRecentTokens: 2_000 } } });
	const text = fixture.replaceAll('"/project"', JSON.stringify(machine.cwd));
	writeFileSync(join(machine.sessions, "old.jsonl"), text);
	const { server } = machine;
	const agent = await machine.start({ resume: true });
	assert.deepEqual(compactions(entries), ["commit", "commit"]);

	const status = await agent.command("/secateur");
	assert.match(status, /^secateur: lean\nContext .* kept under 11\.3k\n/);
	assert.match(status, /input tokens by 3 batches[\s\S]*77% hit rate over 19 requests/);

	assert.equal(await agent.prompt("What was in the second module?"), DONE.text);
	assert.deepEqual(resultIn(server.requests.at(-1), "toolu_again"), [source(1)]);
	assert.ok(carries(server.requests[0], REQUEST));
	assert.doesNotMatch(textOf(server.requests[0]), /<summary>/, "the commits are undone");
	assert.deepEqual(ledger(machine.entries(), "context_hygiene"), ledger(entries, "context_hygiene"));

	await agent.command("/secateur off");
	await agent.prompt("And unpruned?");
	assert.deepEqual(resultIn(server.requests.at(-1), "toolu_step0"), [source(0)]);
	assert.ok((await agent.send({ type: "compact" })).data.details.readFiles.includes(sourcePath(0)));
	await agent.stop();
	assert.deepEqual(refusals(server), []);
	assert.ok(readFileSync(machine.sessionFile(), "utf8").startsWith(text));
});
