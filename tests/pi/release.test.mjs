// The fixtures are sessions that version 0.1.0 stored in pi 1.10.0, with their folders renamed. Never write them anew.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setUp } from "./support/agent.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, source, sourcePath } from "./support/task.mjs";
import { carries, compactions, ledger, refusals, resultIn, textOf } from "./support/wire.mjs";

/** Resumes a fixture. The model first repeats the recall that it made there. */
async function resume(t, name, { answers, ...options }) {
	const fixture = readFileSync(new URL(`fixtures/${name}-0.1.0.jsonl`, import.meta.url), "utf8");
	const entries = fixture.trim().split("\n").map(JSON.parse);
	const blocks = entries.flatMap(({ message }) => message?.content ?? []);
	const input = blocks.find((block) => block.name === "recall_history").arguments;
	const reply = inOrder({ id: "toolu_again", call: "recall_history", input }, answers);
	const machine = await setUp(t, { ...options, reply });
	const text = fixture.replaceAll('"/project"', JSON.stringify(machine.cwd));
	writeFileSync(join(machine.sessions, "old.jsonl"), text);
	return { machine, server: machine.server, entries, text, agent: await machine.start({ resume: true }) };
}

// The user chose lean, two turns failed, an overflow lowered the limit, two commits followed, and the model recalled a file.
test("a session that 0.1.0 stored resumes with its commits, its ledger and its ids", async (t) => {
	const settings = { compaction: { keepRecentTokens: 2_000 } };
	const { machine, server, entries, text, agent } = await resume(t, "session", { settings, answers: [DONE, DONE] });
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

// With notes on, the user pinned a file and an answer and typed /compact. A commit followed. The system prompt is replaced.
test("a session that 0.1.0 stored keeps its pins and its notes, and recall reaches past its summary", async (t) => {
	const search = { call: "recall_history", input: { query: '"module 3: naïve"' } };
	const settings = { compaction: { reserveTokens: 4_000 }, secateur: { limits: { tokens: 11_000 } } };
	const { server, entries, agent } = await resume(t, "summary", { window: 24_000, settings, answers: [search, DONE] });
	assert.deepEqual(compactions(entries), ["model", "commit"]);
	const status = await agent.command("/secateur");
	assert.match(status, /Pinned +the file src\/module000.txt\n +the message "Always deploy.*\nNotes +4 written, for/);

	assert.equal(await agent.prompt("What was in those modules?"), DONE.text);
	await agent.stop();
	const [first, recalled, searched] = server.requests;
	for (const kept of ["SUMMARY-BY-MODEL", source(0).trim(), "Always deploy from port 8443.", "FINDING 4."]) {
		assert.ok(carries(first, kept), kept);
	}
	assert.deepEqual(resultIn(recalled), [source(30)]);
	assert.match(resultIn(searched)[0], /module003/);
	assert.deepEqual(refusals(server), []);
});
