import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { skip } from "../support/tmux.mjs";
import { newMachine, RECALL, startStream, startTerminal } from "./support/claude.mjs";
import { assertValid, breaksIn, digestIn, everythingIn, resultIn, textOutsideResults } from "./support/requests.mjs";

const log = (name, length) => Array.from({ length }, (_, line) => `log ${name}.${line} something happened`).join("\n");
const hook = (command) => [{ hooks: [{ type: "command", command }] }];

function assertOnceOutsideResults(requests, words) {
	for (const [number, request] of requests.entries()) {
		const counts = [textOutsideResults(request), everythingIn(request)].map((text) => text.split(words).length - 1);
		assert.deepEqual(counts, [1, 1], `"${words}" in request ${number}`);
	}
}

describe("the user's rules and hooks", { concurrency: 2 }, () => {
	test("CLAUDE.md stays in the user's turn, after a short first prompt or a long one", async (t) => {
		for (const prompt of ["Read these.", `Read these.\n${log("a", 700)}`]) {
			const machine = await newMachine(t, { files: { "CLAUDE.md": "Use tabs." } });
			machine.write(join(machine.home, ".claude/CLAUDE.md"), "Write British English.");
			await machine.ask(prompt, machine.reads(0, 32));
			assert.ok(digestIn(machine.last()));
			await machine.ask("Read more.", machine.reads(32, 64), { args: ["--continue"] });
			const requests = machine.ofClass("main");
			for (const rule of ["Use tabs.", "Write British English."]) assertOnceOutsideResults(requests, rule);
			assertValid(requests);
		}
	});

	test("a short prompt stays in the user's turn, however much is pasted after it", async (t) => {
		const machine = await newMachine(t);
		const stream = startStream(t, machine);
		await stream.ask("Start.");
		await stream.ask("Never push to main.");
		for (let index = 0; index < 12; index++) await stream.ask(log(index, 100), [machine.read(index)]);
		await stream.ask("/secateur fold");
		await stream.ask("Go on.");
		assert.ok(digestIn(machine.last()));
		assert.match(textOutsideResults(machine.last()), /Never push to main\./);
		assert.doesNotMatch(textOutsideResults(machine.last()), /log 0\.50 /);
	});

	test("a folder's rules outlast a fold whole, live and resumed, and can be recalled", async (t) => {
		const rules = (name) => `${log(name, 60)}\nObey ${name}.\n${log(name, 60)}`;
		const files = {
			"my app/CLAUDE.md": `${rules("the folder")}\n@style.md`,
			"my app/style.md": rules("the import"),
			"my app/a.txt": "Hello.",
			".claude/rules/app.md": '---\npaths: ["**/a.txt"]\n---\nObey the path.',
		};
		const machine = await newMachine(t, { files });
		const visit = { call: "Read", input: { file_path: join(machine.cwd, "my app/a.txt") } };
		await machine.ask("Read these.", [visit, ...machine.reads(0, 32)]);
		const search = { id: "toolu_search", call: RECALL, input: { query: '"Obey the path"' } };
		await machine.ask("Go on.", [search], { args: ["--continue"] });
		const requests = machine.ofClass("main");
		assert.ok(digestIn(requests[33]));
		assert.ok(!breaksIn(requests).includes(requests[34]), "the resumed session is planned as the live one was");
		for (const request of requests.slice(1)) {
			for (const name of ["folder", "import", "path"])
				assert.ok(everythingIn(request).includes(`Obey the ${name}.`), name);
		}
		assert.match(resultIn(machine.last(), "toolu_search"), /Obey the path\./);
	});

	test("hooks see the user's own threshold, and what a SessionStart hook says stands once", async (t) => {
		const hooks = {
			SessionStart: hook("echo Use pnpm."),
			PostToolBatch: hook('echo "batch[$CLAUDE_AUTOCOMPACT_PCT_OVERRIDE]" >>log'),
			PreCompact: hook("echo before >>log"),
			PostCompact: hook("echo after >>log"),
		};
		const machine = await newMachine(t, { files: { ".claude/settings.json": JSON.stringify({ hooks }) } });
		await machine.ask("Read these.", machine.reads(0, 32));
		await machine.ask("Read more.", machine.reads(32, 80), { args: ["--continue"] });
		assert.ok(breaksIn(machine.ofClass("main")).length >= 3);
		assertOnceOutsideResults(machine.ofClass("main"), "Use pnpm.");
		// The manual says that PreCompact does not run. The host runs it only as a part of its own summary.
		const lines = readFileSync(join(machine.cwd, "log"), "utf8").trim().split("\n");
		assert.deepEqual(new Set(lines), new Set(["batch[]", "after"]));
	});

	test("all of it stands once after a fold between turns too", { skip }, async (t) => {
		const atStartup = { matcher: "startup", ...hook("echo Said at startup.")[0] };
		const settings = JSON.stringify({ hooks: { SessionStart: [...hook("echo Use pnpm."), atStartup] } });
		const machine = await newMachine(t, { files: { "CLAUDE.md": "Use tabs.", ".claude/settings.json": settings } });
		const terminal = await startTerminal(t, machine);
		const fold = async (times) => {
			await terminal.enter("/secateur fold");
			await terminal.shows((screen) => screen.split("tokens are now set aside").length > times);
		};
		await terminal.ask("Read these.", machine.reads(0, 6));
		await fold(1);
		await terminal.ask("Go on.", machine.reads(6, 12));
		await fold(2);
		await terminal.ask("And on.", machine.reads(12, 44));
		assert.ok(breaksIn(machine.ofClass("main")).length >= 3);
		for (const words of ["Use tabs.", "Use pnpm.", "Said at startup."]) {
			assertOnceOutsideResults(machine.ofClass("main"), words);
		}
	});
});
