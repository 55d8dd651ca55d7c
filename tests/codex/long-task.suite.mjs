// One task of 150 steps with a resume, a subagent and a user's rule: through secateur, and in Codex alone.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { validate } from "secateur";
import { call, lastResult, recall, say, shell, startProvider } from "./support/provider.mjs";
import { codexSandbox, configFor } from "./support/sandbox.mjs";

const STEPS = 150;
const RESUMED_AT = 90;
const RULE = "Never change anything under vendor/.";
const PROJECT_RULE = "Indent with tabs.";
const REPORT = "The audit found that the orchard ledger is short by 41 crates.";
const FULL_ACCESS = ["-s", "danger-full-access"];

const logOf = (name) =>
	Array.from(
		{ length: 120 },
		(_, row) => `${name} row ${row}: crate ${(row * 7919) % 1000} was weighed and sent on\n`,
	).join("");
const read = (name) => shell(`cat logs/${name}.txt`);
const textOf = (request) => JSON.stringify(request.body.input);
const idOfRead = (request, name) => textOf(request).match(new RegExp(`logs/${name}\\.txt[^\\\\]*?(r\\d{12})`))?.[1];

function* mainTask(recalled) {
	for (let step = 0; step < STEPS; step++) {
		if (step === RESUMED_AT) yield say("I have read the first logs.");
		if (step === 20) {
			yield call("collaboration", "spawn_agent", {
				task_name: "audit",
				message: "Audit the ledger.",
				fork_turns: "none",
			});
			yield call("collaboration", "wait_agent", { timeout_ms: 300_000 });
		}
		yield read(`day${step}`);
	}
	const request = yield say("I have read all the logs.");
	if (!recalled) return;
	recalled.wasFolded = !textOf(request).includes("day10 row 60:");
	recalled.byId = lastResult(yield recall({ id: idOfRead(request, "day10") }));
	recalled.ofSubagent = lastResult(yield recall({ query: "ledger7" }));
	yield say("That is the log of day 10.");
}

function* audit(recalled) {
	yield read("ledger7");
	if (recalled) {
		recalled.bySubagent = lastResult(yield recall({ query: "ledger7" }));
		recalled.ofParent = lastResult(yield recall({ query: "day10" }));
	}
	yield say(REPORT);
}

async function runTask(t, { isPruned }) {
	const recalled = isPruned ? {} : undefined;
	const scripts = { main: mainTask(recalled), audit: audit(recalled) };
	const next = (request) => scripts[request.headers["x-openai-subagent"] ? "audit" : "main"].next(request).value;
	const provider = await startProvider(t, next);
	const box = codexSandbox(configFor(provider));
	mkdirSync(join(box.cwd, "logs"));
	for (const name of ["ledger7", ...Array.from({ length: STEPS }, (_, step) => `day${step}`)]) {
		writeFileSync(join(box.cwd, "logs", `${name}.txt`), logOf(name));
	}
	writeFileSync(join(box.cwd, "AGENTS.md"), PROJECT_RULE);
	const exec = isPruned ? (args) => box.exec(args, ["--upstream", provider.url]) : box.execAlone;
	const runs = [
		await exec([...FULL_ACCESS, `Read every log, and have a subagent audit the ledger. ${RULE}`]),
		await exec([...FULL_ACCESS, "resume", "--last", "Go on."]),
	];
	// With full access Codex asks for no approval at all. Here it would, and `exec` would refuse the call.
	if (isPruned) runs.push(await exec(["-s", "read-only", "resume", "--last", "Show me the log of day 10."]));
	for (const { code, stderr } of runs) assert.equal(code, 0, stderr.slice(-2000));
	const main = provider.requests.filter(({ thread }) => thread === provider.requests[0].thread);
	return { runs, recalled, main, requests: provider.requests };
}

const sum = (requests, key) => requests.reduce((total, request) => total + request[key], 0);
const peakOf = (requests) => Math.max(...requests.map(({ tokens }) => tokens));

test("a task of 150 steps", async (t) => {
	const [pruned, alone] = await Promise.all([runTask(t, { isPruned: true }), runTask(t, { isPruned: false })]);
	const { main, requests, recalled, runs } = pruned;
	assert.ok(main.length > STEPS && requests.length > main.length);

	await t.test("the context stays bounded, with no compaction", () => {
		t.diagnostic(`peak: ${peakOf(main)} tokens, and ${peakOf(alone.main)} in Codex alone`);
		assert.ok(peakOf(main) < 100_000 && peakOf(alone.main) > 200_000);
		assert.ok(!requests.some((request) => textOf(request).includes('"compaction')));
	});

	await t.test("nine in ten requests extend the one before, and so does the first after a resume", () => {
		const extendsLast = (index) => main[index].prefixes.includes(main[index - 1].prefixes.at(-1));
		const extending = main.filter((_, index) => index > 0 && extendsLast(index)).length;
		t.diagnostic(`${extending} of ${main.length - 1} extend the one before`);
		assert.ok(extending >= 0.9 * (main.length - 1) && extending < main.length - 1);
		// A new ask may bring a batch, which adds to the digest. A plan that was made anew would change it.
		const resumed = main.findIndex((request) => textOf(request).includes("Go on."));
		assert.ok(main[resumed].read > main[0].tokens);
	});

	await t.test("every request is valid, and none holds voided reasoning", () => {
		for (const { body } of requests) assert.deepEqual(validate(body.input, { format: "openai-responses" }), []);
		assert.equal(sum(requests, "voided"), 0);
		assert.equal(sum(alone.main.slice(0, 50), "voided"), 0);
		assert.ok(main.filter((request) => textOf(request).includes('"type":"reasoning"')).length > 0.9 * main.length);
	});

	await t.test("the rules stay in every request, and the subagent's report to the end", () => {
		for (const request of main) assert.ok(textOf(request).includes(RULE) && textOf(request).includes(PROJECT_RULE));
		assert.ok(textOf(main.at(-1)).includes(REPORT));
	});

	await t.test("a folded result is recalled exactly after a resume, with no approval", () => {
		assert.ok(recalled.wasFolded);
		assert.ok(recalled.byId.includes(logOf("day10")), recalled.byId);
	});

	await t.test("recall reads only the calling thread", () => {
		assert.match(recalled.bySubagent, /ledger7 row/);
		assert.doesNotMatch(recalled.ofSubagent, /ledger7 row/);
		assert.doesNotMatch(recalled.ofParent, /day10 row/);
	});

	await t.test("the bill is below that of Codex alone, and the last line says what was saved", () => {
		const share = sum(requests, "bill") / sum(alone.requests, "bill");
		t.diagnostic(`the bill is ${share.toFixed(2)} of that of Codex alone; ${runs[1].stderr.split("\n").at(-2)}`);
		assert.ok(share < 1);
		assert.match(
			runs[1].stderr,
			/\nsecateur: saved [\d.]+[kM] input tokens in \d+ requests, about \$[\d.]+ at API prices\n$/,
		);
		for (const { stderr } of runs) assert.equal(stderr.match(/^secateur:/gm).length, 1, stderr.slice(-1000));
	});
});
