import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "./support/agent.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, steps } from "./support/task.mjs";
import { skip, startTerminal } from "./support/terminal.mjs";
import { compactions, ledger } from "./support/wire.mjs";

test("in pi's terminal UI", { skip }, async (t) => {
	const machine = await setUp(t, { window: 64_000, reply: inOrder(steps(0, 34), DONE) });
	const terminal = await startTerminal(t, machine);
	await terminal.enter(REQUEST);
	const screen = await terminal.shows(/The audit is done/);

	await t.test("a fold leaves one line, and a commit says that it loses nothing", () => {
		assert.deepEqual(compactions(machine.entries()), ["commit"]);
		const lines = screen.match(/secateur: \d+ messages folded.*/g);
		assert.ok(lines.length > 0 && new Set(lines).size === lines.length);
		assert.match(screen, /Compacted from [\d,]+ tokens.*\s+secateur: this compaction loses nothing/);
	});

	await t.test("one Enter runs a word that is typed in full", async () => {
		await terminal.type("/secateur lea");
		await terminal.shows(/lean +Set aside the most/);
		terminal.press("n");
		await terminal.shows((text) => text.includes("/secateur lean") && !text.includes("Set aside the most"));
		terminal.press("Enter");
		await terminal.shows(/secateur is lean for this session/);
	});

	await t.test("a message is pinned from a list", async () => {
		await terminal.enter("/secateur pin");
		await terminal.shows(/Pin which message\?[\s\S]*1\. The audit is done/);
		terminal.press("Enter");
		await terminal.shows(/pinned the message "The audit is done\."/);
		assert.equal(ledger(machine.entries(), "secateur_pins").length, 1);
	});

	await t.test("a fold says what it freed and what it costs", async () => {
		await terminal.enter("/secateur fold");
		await terminal.shows(/secateur: folded, \S+ → \S+ tokens\. That frees.*\s+It costs caching/);
	});

	await t.test("the lines wrap in a narrow window", async () => {
		terminal.resize(40);
		await terminal.shows(/secateur: \d+ messages folded, \S+ →\n/);
	});
});
