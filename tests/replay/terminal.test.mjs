// What `secateur replay` prints for a person.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { limitDetail, replay, reportHtml } from "secateur/replay";
import { temporaryFolder } from "../support/index.mjs";
import * as made from "./fixtures.mjs";

const { NOTEWORTHY, save, secateur } = made;
const unwrapped = (text) => text.replace(/\s+/g, " ");
const replayOf = (file, ...flags) => secateur(["replay", save("s.jsonl", file), ...flags]).stdout;

test("one session goes by its first prompt, with its bill in parts and the reason that it is dearer", async () => {
	const stdout = replayOf(NOTEWORTHY.dearer());
	const { explanations } = await replay(NOTEWORTHY.dearer());
	assert.match(stdout, /^Compacted by hand\.$/m);
	const labels = ["cache reads", "rewrites", "new input", "output", "re-fetches", "summaries"];
	for (const [at, cost] of Object.values(explanations.none.parts).entries()) {
		const [, shown] = stdout.match(new RegExp(`^  ${labels[at]} +\\$(\\S+)`, "m"));
		assert.ok(Math.abs(shown - cost) < 0.006, labels[at]);
	}
	assert.ok(unwrapped(stdout).includes(`balanced is dearer. ${explanations.balanced.whyDearer}`));
	assert.doesNotMatch(stdout, /!/);
});

test("a far-off session is flagged at its saving, and another model is said to be only its price", () => {
	const stdout = replayOf(NOTEWORTHY.farOff(), "--model", "claude-opus-4-5");
	assert.match(stdout, /^change ! /m);
	assert.match(stdout, /^! The replay is -\d+% from this session's recorded bill/m);
	assert.match(stdout, /^pi, claude-sonnet-4-5, priced as claude-opus-4-5, 13 requests$/m);
	assert.match(unwrapped(stdout), /at the recorded model's prices/);
});

test("many sessions take one line each, and the total and the page tell of every doubt", () => {
	const folder = temporaryFolder();
	for (const [name, make] of Object.entries(NOTEWORTHY)) save(`${name}.jsonl`, make(), folder);
	save("long.jsonl", made.piSession("設定を整理して ".repeat(20)), folder);
	save("skipped.jsonl", "<html>", folder);
	const page = join(temporaryFolder(), "report.html");
	const { stdout } = secateur(["replay", folder, "--html", page]);
	const lines = stdout.split("\n");
	assert.equal(lines.filter((line) => /^\d +\$/.test(line)).length, 5);
	assert.match(stdout, /^1 +\$\S+ +\$\S+ +dearer \+\d+% +0 {2}Compacted by hand\.$/m);
	assert.match(stdout, /^1 is dearer\. It kept more than/m);
	assert.match(stdout, /%! +0 {2}Never cached\.$/m);
	assert.match(stdout, /%\? +0 {2}On a new model\.$/m);
	assert.equal(lines.filter((line) => line.startsWith("bill ")).length, 1);
	for (const doubt of ["is more than 25% off", "is at default prices", "has a warning"]) {
		assert.ok(stdout.includes(`1 session ${doubt}`), doubt);
	}
	assert.match(stdout, /^1 file could not be replayed/m);
	assert.ok(lines.every((line) => line.replace(/[^\p{ASCII}…]/gu, "xx").length <= 80));
	assert.ok(readFileSync(page, "utf8").includes("skipped.jsonl"));
});

test("a prompt cannot steer the terminal, alone or in a list", () => {
	const files = ["One", "Two"].map((word) => save("s.jsonl", made.piSession(`${word}\x1b[2J\x9b\u202e\r\nend`)));
	for (const paths of [files.slice(0, 1), files]) {
		const { stdout } = secateur(["replay", ...paths]);
		assert.doesNotMatch(stdout.replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
		assert.ok(stdout.includes("One\\u001b[2J\\u009b\\u202e end"));
	}
});

test("a page keeps the detail of the largest bills that fit its budget, and refuses a bad list of skipped files", async () => {
	const small = await replay(made.piSession("Small."));
	const sized = (bill, megabytes) => ({ ...small, outcomes: { none: { bill } }, detail: "x".repeat(megabytes * 1e6) });
	const sessions = [sized(1, 5), sized(3, 30), sized(2, 30)];
	limitDetail(sessions);
	assert.deepEqual(
		sessions.map(({ detail }) => detail !== undefined),
		[true, true, false],
	);
	assert.throws(() => reportHtml([small], { skipped: ["a.jsonl"] }), { code: "invalid-option", message: /skipped/ });
});
