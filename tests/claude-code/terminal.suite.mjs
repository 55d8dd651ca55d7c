import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { skip } from "../support/tmux.mjs";
import { newMachine, RECALL, startTerminal } from "./support/claude.mjs";
import {
	assertValid,
	breaksIn,
	digestIn,
	everythingIn,
	isExtension,
	resultIn,
	textOutsideResults,
} from "./support/requests.mjs";

const search = (query, id) => ({ id, call: RECALL, input: { query } });
const count = (text, part) => text.split(part).length - 1;

async function run(terminal, command, shown) {
	await terminal.enter(command);
	return terminal.shows(shown);
}

/** Goes back to just before a prompt, which is `steps` up in the host's list. */
async function rewind(terminal, steps, prompt) {
	await run(terminal, "/rewind", /❯ \(current\)/);
	terminal.press(...Array(steps).fill("Up"));
	await terminal.shows(new RegExp(`^ +❯ ${prompt}`, "m"));
	terminal.press("Enter");
	await terminal.shows(/Restore conversation/);
	terminal.press("Enter");
	await terminal.shows((screen) => !screen.includes("Restore conversation") && /─\n❯\s\S/.test(screen));
	terminal.press("C-c");
	await terminal.shows(/─\n❯\s*\n/);
}

describe("in the terminal", { concurrency: 2, skip }, () => {
	test("/secateur, a side question, /branch and /compact", async (t) => {
		const machine = await newMachine(t);
		const { reads, last } = machine;
		const terminal = await startTerminal(t, machine);
		await terminal.ask("Never touch vendor.", reads(0, 4));
		await terminal.ask("Read more.", reads(4, 8));
		await run(terminal, "/secateur", /secateur: balanced\n.*Context .*Read results.*Set aside +nothing yet/s);
		const folded = await run(terminal, "/secateur fold", /folded, .* That frees .*tokens are now set aside/s);
		assert.doesNotMatch(folded, /session-digest/);
		await run(terminal, "/secateur digest", /<user>Read more\.<\/user>.*in place of the past/s);

		await terminal.ask("Go on.");
		const afterFold = last();
		assert.ok(digestIn(afterFold));
		assert.doesNotMatch(everythingIn(afterFold), /That frees|Set aside/);
		assert.equal(count(terminal.screen(), "❯ Never touch vendor."), 1, "a kept prompt is not printed again");

		await run(terminal, "/btw what was the rule?", /esc to close/);
		await terminal.shows(() => machine.ofClass("auxiliary").some(digestIn));
		terminal.press("Escape");
		await terminal.shows((screen) => !screen.includes("esc to close"));
		await run(terminal, "/branch", /[Bb]ranched/);
		await terminal.ask("In the branch.", [search('"module 2:"', "toolu_branch")]);
		assert.match(resultIn(last(), "toolu_branch"), /module002/);
		assert.deepEqual(breaksIn(machine.ofClass("main")), [afterFold]);

		await run(terminal, "/secateur off", /off for this session/);
		await run(terminal, "/secateur fold", /so nothing was folded/);
		await run(terminal, "/secateur lean", /lean for this session/);
		assertValid(machine.ofClass("main"));
		assert.equal(machine.ofClass("compaction").length, 0);

		await run(terminal, "/compact", /Compacted/);
		await terminal.ask("After the summary.", [search('"module 3:"', "toolu_old"), ...reads(10, 16)]);
		assert.match(resultIn(last(), "toolu_old"), /module003/);
		assert.equal(breaksIn(machine.ofClass("main")).length, 2);
		await run(terminal, "/secateur fold", /After the summary.*That frees.*tokens are now set aside/s);
		await terminal.ask("At last.");
		assert.match(textOutsideResults(last()), /The host's own summary.*After the summary/s);
		assert.doesNotMatch(digestIn(last()), /own summary|vendor/);
		assert.equal(machine.ofClass("compaction").length, 1);
	});

	test("a rewind, also to before a batch, takes the work out of the history", async (t) => {
		const machine = await newMachine(t);
		const { reads, last } = machine;
		const terminal = await startTerminal(t, machine);
		await terminal.ask("First task.", reads(0, 4));
		await terminal.ask("Second task.", reads(4, 8));
		await run(terminal, "/secateur fold", /tokens are now set aside/);
		await terminal.ask("Third task.", reads(8, 9));
		await rewind(terminal, 1, "Third task");
		await terminal.ask("Another third.", [search('"module 8:"', "toolu_8"), search('"module 5:"', "toolu_5")]);
		assert.doesNotMatch(resultIn(last(), "toolu_8"), /module008/);
		assert.match(resultIn(last(), "toolu_5"), /module005/);

		// This is the copy of the prompt that stands before the digest. The host alone would keep nothing of the first task.
		await rewind(terminal, 2, "Second task");
		const searches = (run) => [search('"module 5:"', `toolu_5${run}`), search('"module 1:"', `toolu_1${run}`)];
		await terminal.ask("Another second.", searches("a"));
		assert.doesNotMatch(everythingIn(last()), /Second task|module005/);
		assert.match(resultIn(last(), "toolu_read1"), /module 1:/);
		await run(terminal, "/exit", /secateur: .* requests/);

		const live = last();
		await machine.ask("Resumed.", searches("b"), { args: ["--continue"] });
		assert.doesNotMatch(everythingIn(last()), /Second task|module005/);
		assert.equal(resultIn(last(), "toolu_read1"), resultIn(live, "toolu_read1"));
		// `claude -p` has other tools than the terminal, which voids the thinking with or without us.
		assertValid(machine.ofClass("main").slice(0, -3));
	});

	test("once something is folded, the closing line says how to resume with recall", async (t) => {
		const machine = await newMachine(t);
		const advice = /To keep recall, resume with "secateur claude --resume"/;
		assert.doesNotMatch((await machine.ask("Hello.")).stderr, advice);
		const terminal = await startTerminal(t, machine);
		await terminal.ask("Read these.", machine.reads(0, 6));
		await run(terminal, "/secateur fold", /tokens are now set aside/);
		const screen = await run(terminal, "/exit", /secateur: .* requests/);
		assert.match(screen.replaceAll(/\s/g, ""), new RegExp(advice.source.replaceAll(" ", "")));

		const [, id] = screen.match(/^claude --resume (\S+)$/m);
		const { stderr } = await machine.ask("Go on.", [search('"module 2:"', "toolu_2")], { args: ["--resume", id] });
		assert.match(resultIn(machine.last(), "toolu_2"), /module002/);
		assert.match(stderr, advice, "an earlier run's fold counts too");
	});

	test("in shadow, the hint on how to resume loads no mod, and the user's own plugins still load", async (t) => {
		const machine = await newMachine(t, {
			files: {
				"own/.claude-plugin/plugin.json": '{ "name": "own" }',
				"own/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: Tidies up\n---\nSort the imports.",
			},
		});
		machine.env.CLAUDE_CODE_PLUGIN_DIRS = join(machine.cwd, "own");
		const terminal = await startTerminal(t, machine, ["--shadow"]);
		await terminal.ask("Hello.");
		assert.match(everythingIn(machine.last()), /own:tidy/);
		const screen = await run(terminal, "/exit", /secateur: in shadow/);
		assert.match(screen, /^claude --resume \S+$/m);
	});

	test("where the host does not compact in mid-turn, the batch is made between turns", async (t) => {
		const machine = await newMachine(t, { env: { DISABLE_AUTO_COMPACT: "1" } });
		const { reads, last } = machine;
		const terminal = await startTerminal(t, machine);
		await terminal.ask("Read these.", reads(0, 36));
		assert.equal(breaksIn(machine.ofClass("main")).length, 0);
		await terminal.shows(/batches wait for the end of a turn.*tokens are now set aside/s);
		await run(terminal, "/exit", /secateur: .* requests/);

		const resumed = await startTerminal(t, machine, ["--continue"]);
		await resumed.ask("Go on.", reads(36, 38));
		const second = last();
		assert.ok(digestIn(second));
		await resumed.ask("And on.");
		assert.ok(isExtension(last(), second));
		assertValid(machine.ofClass("main"));
		assert.equal(machine.ofClass("compaction").length, 0);
	});
});
