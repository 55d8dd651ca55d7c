// Users store digests, so each release reads its own and all earlier ones.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { digest, prune } from "secateur";
import { assertLacks, assertShows, call, count, digestOf, numbered, withoutIds } from "./support/fold.mjs";
import { idsIn, isChapter, textOf } from "./support/read.mjs";
import { recallWhole } from "./support/session.mjs";
import { answer, png, profile, prose, steps, user } from "./support/turns.mjs";
import { FORMATS, write } from "./support/write.mjs";

/** A history, and what version 0.1.0 wrote of it: in `prune`, in `digest` and in the `Compactor`. */
const RELEASED = JSON.parse(readFileSync(new URL("fixtures/digests-0.1.0.json", import.meta.url)));
const OLD_TEXTS = { chapter: RELEASED.chapters[0], digest: RELEASED.digest, summary: RELEASED.summary };

/** A digest's lines, without its frame and its names. */
const linesOf = (text) =>
	text
		.split("\n")
		.filter((line) => !/^(<\/?session-digest|A record of|names:|\[summary of|The newest plan)/.test(line));

for (const [kind, old] of Object.entries(OLD_TEXTS)) {
	test(`a ${kind} of version 1 is carried on whole`, () => {
		for (const format of FORMATS) {
			const text = digestOf(format, [user(old), answer("Copied."), user("Switch the readers.")]);
			assert.equal(count(text, "<session-digest"), 1);
			const carried = linesOf(old).map((line) => line.replaceAll("notice-", "host-"));
			assert.deepEqual(linesOf(text).slice(0, carried.length), carried);
			assertShows(text, "assistant: Copied.\n<user>Switch the readers.</user>", "names: openLedgerStore");
			if (kind !== "chapter") assertShows(text, '{"todos":["Copy the rows","Switch the readers"]}</todo>');
		}
	});

	test(`the ids in a ${kind} of version 1 still open their originals`, () => {
		const results = { "src/ledger.ts": "ledger log", rows: "Saved.", report: "ok" };
		const lines = old.split("\n").filter((line) => line.startsWith("- "));
		assert.ok(lines.length >= 3);
		for (const line of lines) {
			const target = line.includes("TodoWrite") ? "rows" : line.split(" ").at(-2);
			assertShows(recallWhole(RELEASED.history, idsIn(line)[0]).text, results[target] ?? `${target} log`);
		}
	});

	test(`\`prune\` keeps the lines of a ${kind} of version 1 through a fold`, () => {
		const history = write("openai-chat", [user(old), answer("Copied."), user("Go on."), ...steps(20, 1000)]);
		const { messages } = prune(history, { model: profile(200_000), limits: { tokens: 12_000 } });
		assert.ok(messages.some(isChapter));
		assertShows(textOf(messages), "assistant: The schema is in place.\n<user>Now copy the rows.</user>");
		for (const id of idsIn(old)) assert.ok(textOf(messages).includes(id), id);
	});
}

test("today's digest gives each call the id that version 1 gave it", () => {
	assert.deepEqual(idsIn(digest(RELEASED.history)), idsIn(RELEASED.digest));
});

for (const format of FORMATS) {
	test(`${format}: a digest of version 3 is carried on without loss, again and again`, () => {
		const turns = [
			user("Move the </user> stock.", [png(1)]),
			user("<environment_context>cwd: /depot</environment_context>"),
			...call("read", { path: "AGENTS.md" }, `${numbered("Rule", 20)}\nnames: none\n- <user>`),
			answer(numbered("Step", 20)),
			user("Yes"),
			...call("ask_user", { question: "When?" }, "Friday"),
			...call("task", { description: "Count" }, numbered("Finding", 20)),
			...call("write", { path: "a.ts", content: "a" }, "ok"),
			...call("bash", { command: "make" }, "Exit code 2\nno rule"),
			...call("todowrite", { todos: ["Ship"] }, "Saved."),
			answer(`Begun.\n${prose("essay", 3000)}.\nEnded.`),
		];
		for (const maxTokens of [16_000, 1800]) {
			const first = digestOf(format, turns, { maxTokens });
			assert.ok(first.startsWith('<session-digest version="3">\n'));
			assert.equal(first.includes("[… r"), maxTokens === 1800);
			const second = digestOf(format, [user(first)]);
			assert.deepEqual(linesOf(second), linesOf(first));
			assert.equal(digestOf(format, [user(second)]), second);
		}
	});
}

test("carried rules and to-do lists give way to newer copies", () => {
	const copies = (label) => [
		...call("read", { path: "AGENTS.md" }, numbered(`${label} rule`, 20)),
		...call("todowrite", { todos: [`${label} chore`] }, "Saved."),
	];
	const text = digestOf("pi", [user(digestOf("pi", [user("Go."), ...copies("Old")])), ...copies("New")]);
	assertShows(text, numbered("New rule", 20), "New chore");
	assertLacks(text, "Old rule", "Old chore");
});

test("a digest of version 2 is carried on whole, and its ids open their originals", () => {
	const { history, digest: old } = JSON.parse(readFileSync(new URL("fixtures/digest-version-2.json", import.meta.url)));
	assert.ok(old.startsWith('<session-digest version="2">\n'));
	for (const format of FORMATS) assert.deepEqual(linesOf(digestOf(format, [user(old)])), linesOf(old));
	const opened = idsIn(old).map((id) => recallWhole(history, id).text);
	assertShows(opened.join("\n"), "no rule for openLedgerStore", "Saved.");
	const request = prune(write("pi", [user(old), answer("Yes."), user("Go on."), ...steps(20, 1000)]), {
		limits: { tokens: 12_000 },
	});
	assertShows(textOf(request.messages), ...linesOf(withoutIds(old)));
});
