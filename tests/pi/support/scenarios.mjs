// What has to hold in every host.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setUp } from "./agent.mjs";
import { tokensIn } from "./anthropic.mjs";
import { inOrder, REQUEST, sourcePath, steps } from "./task.mjs";
import {
	assertEndsWithBreakpoint,
	carries,
	compactions,
	extendsPrompt,
	idFor,
	ledger,
	peak,
	refusals,
	resultIn,
	rewrites,
	sumOf,
	textOf,
} from "./wire.mjs";

export const DONE = { text: "The audit is done." };
export const recallOf = (index) => (_request, requests) => ({
	call: "recall_history",
	input: { id: idFor(requests, sourcePath(index)) },
});

/** The last request carries, as the answer to a recall, just what step `index` first returned. */
export function assertRecalled(requests, index) {
	const callId = `toolu_step${index}`;
	const original = requests.map((request) => resultIn(request, callId)).find(Boolean);
	assert.ok(original[0].length > 1000);
	assert.equal(resultIn(requests.at(-1), callId), undefined, "the step was folded");
	assert.deepEqual(resultIn(requests.at(-1)), original);
}

/** Given a `source` for `pi install`, the host finds the extension by itself. `commits` says whether it can commit. */
export function testLongTask(host, { source, commits }) {
	test("a task of 150 steps", async (t) => {
		const followUp = { text: "Nothing else." };
		const reply = inOrder(steps(0, 150), DONE, followUp, followUp, recallOf(3), followUp);
		const machine = await setUp(t, { host, window: 128_000, reply });
		const { server } = machine;
		if (source) await machine.piInstall(await source());
		const extensions = source ? [] : undefined;
		const first = await machine.start({ extensions });
		assert.equal(await first.prompt(REQUEST), DONE.text);
		const run = [...server.requests];
		const entries = machine.entries();
		const savedSession = readFileSync(machine.sessionFile());
		await first.prompt("Anything else?");
		await first.stop();
		const uninterrupted = server.requests.at(-1);

		await t.test("is never refused and asks for no summary", () => {
			assert.equal(run.length, 151);
			assert.deepEqual(refusals(server), []);
			assert.deepEqual(server.ofKind("summary"), []);
			assert.deepEqual([...new Set(compactions(entries))], commits ? ["commit"] : []);
			for (const request of run) assert.ok(textOf(request).includes(REQUEST));
		});

		await t.test("keeps the context bounded", () => {
			const results = run.slice(1).reduce((sum, request) => sum + tokensIn(resultIn(request).join("")), 0);
			t.diagnostic(`peak ${peak(run)} tokens, ${results} in results, ${rewrites(run).length} rewrites`);
			assert.ok(results > 128_000, "unpruned, it would not have fitted");
			assert.ok(peak(run) - run[0].tokens < results / 2);
		});

		await t.test("extends the request before nine times in ten, and the cache shows it", () => {
			assert.ok(rewrites(run).length > 0 && rewrites(run).length <= 15);
			assertEndsWithBreakpoint(run);
			const sent = run.reduce((sum, { tokens }) => sum + tokens, 0);
			assert.ok(sumOf(run, "cache_read_input_tokens") > sent * 0.85);
		});

		await t.test("keeps the older chapters cached through a batch", () => {
			const last = rewrites(run).at(-1);
			const firstChapter = last.prefixes.find(({ block }) => block.text?.startsWith("<session-digest"));
			assert.ok(last.usage.cache_read_input_tokens >= firstChapter.tokens);
		});

		await t.test("has one ledger entry for each batch", () => {
			const batches = ledger(entries, "secateur_batch");
			assert.equal(batches.length, rewrites(run).length);
			for (const batch of batches) assert.ok(batch.version === 1 && batch.tokensAfter < batch.tokensBefore);
		});

		await t.test("sends the same after a resume, and records nothing twice", async () => {
			const batches = ledger(machine.entries(), "secateur_batch");
			writeFileSync(machine.sessionFile(), savedSession);
			const second = await machine.start({ extensions, resume: true });
			await second.prompt("Anything else?");
			await second.stop();
			const resumed = server.requests.at(-1);
			assert.notEqual(resumed, uninterrupted);
			assert.equal(textOf(resumed), textOf(uninterrupted));
			assert.deepEqual(ledger(machine.entries(), "secateur_batch"), batches);
			assert.equal(extendsPrompt(resumed, run.at(-1)), batches.length === ledger(entries, "secateur_batch").length);
		});

		await t.test("recalls a folded result exactly, in a new process", async () => {
			const third = await machine.start({ extensions, resume: true });
			await third.prompt("What was in the fourth module?");
			await third.stop();
			assertRecalled(server.requests, 3);
		});
	});
}

export function testOverflow(host) {
	test("an overflow is answered with the digest, and does not come again", async (t) => {
		const machine = await setUp(t, { host, accepts: 40_000, reply: inOrder(steps(0, 60), recallOf(3), DONE) });
		const agent = await machine.start();
		assert.equal(await agent.prompt(REQUEST), DONE.text);
		await agent.stop();
		const { server } = machine;
		assert.equal(refusals(server).length, 1);
		assert.match(refusals(server)[0], /^prompt is too long/);
		assert.deepEqual(server.ofKind("summary"), []);
		assert.deepEqual(compactions(machine.entries()), ["commit"]);
		const [limit, ...more] = ledger(machine.entries(), "secateur_limit");
		assert.deepEqual(
			{ ...limit, tokens: 0 },
			{ version: 1, model: "scripted/test-model", tokens: 0, reason: "overflow" },
		);
		assert.deepEqual(more, []);
		assert.ok(limit.tokens > 30_000 && limit.tokens < 40_000);
		assert.match(agent.notices().join(), new RegExp(`stay under ${limit.tokens} tokens`));
		assert.ok(textOf(server.requests.at(-1)).includes(REQUEST));
		assertRecalled(server.requests, 3);
	});
}

export function testSettings(host) {
	test("settings are read, and a bad one gives one notice and its default", async (t) => {
		const settings = { secateur: { preset: "lean", compaction: "magic" } };
		const machine = await setUp(t, { host, settings, reply: inOrder(steps(0, 3), DONE) });
		const agent = await machine.start();
		assert.equal(await agent.prompt(REQUEST), DONE.text);
		assert.match(await agent.command("/secateur"), /^secateur: lean\n[\s\S]*system prompt and tools/);
		await agent.stop({ warnings: [/compaction must be one of digest, model, not "magic"/] });
	});
}

export function testControlsOfOlderHost(host) {
	test("pins, the digest and the line for a fold work", async (t) => {
		const settings = { secateur: { limits: { tokens: 45_000 } } };
		const machine = await setUp(t, { host, settings, reply: inOrder(steps(0, 40), DONE) });
		const agent = await machine.start();
		assert.match(await agent.command(`/secateur pin ${sourcePath(0)}`), /pinned the file/);
		assert.equal(await agent.prompt(REQUEST), DONE.text);
		assert.match(agent.notices().join(), /messages folded/);
		assert.match(await agent.command("/secateur digest"), /^<session-digest/);
		await agent.stop();
		const kept = (step) => resultIn(machine.server.requests.at(-1), `toolu_step${step}`) !== undefined;
		assert.deepEqual([kept(0), kept(1)], [true, false]);
	});
}

const RULES = Array.from({ length: 60 }, (_, n) => `- Rule ${n}: never rename the export of module ${n}.`).join("\n");

export function testManualCompaction(host, settings) {
	test("/compact lets the model summarise a pruned history, and keeps the files, the rules and recall", async (t) => {
		const readRules = { call: "read", input: { path: "src/AGENTS.md" } };
		const reply = inOrder(readRules, steps(0, 110), DONE, recallOf(3), DONE);
		const summarise = () => ({ text: "SUMMARY-BY-MODEL" });
		const machine = await setUp(t, { host, window: 100_000, settings, reply, summarise });
		writeFileSync(join(machine.cwd, "src/AGENTS.md"), RULES);
		const agent = await machine.start();
		await agent.prompt(REQUEST);
		const compacted = await agent.send({ type: "compact" });
		assert.ok(compacted.success, compacted.error);
		await agent.prompt("What was in the fourth module?");
		await agent.stop();

		const { server } = machine;
		const [summary] = server.ofKind("summary");
		assert.match(textOf(summary), /session-digest/);
		assert.doesNotMatch(textOf(summary), /module 3: naïve/);
		assert.equal(compactions(machine.entries()).at(-1), "model");
		assert.deepEqual(refusals(server), []);
		assertRecalled(server.ofKind("agent"), 3);

		const entries = machine.entries();
		const { details, firstKeptEntryId } = entries.findLast(({ type }) => type === "compaction");
		const summarised = entries.slice(
			0,
			entries.findIndex(({ id }) => id === firstKeptEntryId),
		);
		const blocks = summarised.flatMap(({ message }) => message?.content ?? []);
		const pathsOf = (tool) => blocks.flatMap((block) => (block.name === tool ? block.arguments.path : [])).sort();
		assert.ok(pathsOf("read").length > 70);
		assert.deepEqual([details.readFiles, details.modifiedFiles], [pathsOf("read"), pathsOf("write")]);

		const [first, second] = server.ofKind("agent").slice(-2);
		assert.match(textOf(first), /SUMMARY-BY-MODEL.*<rules from=.*still stored: recall_history searches it/);
		for (const rule of RULES.split("\n")) assert.ok(carries(first, rule), rule);
		assert.ok(extendsPrompt(second, first));
	});
}
