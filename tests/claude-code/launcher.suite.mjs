import assert from "node:assert/strict";
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { filesIn } from "../support/index.mjs";
import { installed, newMachine, RECALL } from "./support/claude.mjs";
import { digestIn } from "./support/requests.mjs";

describe("the command and the plugin", { concurrency: 2 }, () => {
	test("a missing or old Claude Code gets a message that says what to do", async (t) => {
		const { bin, run, write } = await newMachine(t);
		rmSync(join(bin, "claude"));
		const missing = await run("secateur", ["claude"]);
		assert.equal(missing.code, 1);
		assert.match(missing.stderr, /"claude" is not on the PATH\. Install Claude Code with: npm install/);

		write(join(bin, "claude"), "#!/bin/sh\necho '2.1.99 (Claude Code)'\n");
		chmodSync(join(bin, "claude"), 0o755);
		const old = await run("secateur", ["claude"]);
		assert.equal(old.code, 1);
		assert.match(old.stderr, /Claude Code 2\.1\.99 is too old: .* Update it with: npm install/);
	});

	test("arguments and the exit code pass through, and no file of the user's is edited", async (t) => {
		const settings = JSON.stringify({ env: { CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: "80" } });
		const machine = await newMachine(t, { files: { ".claude/settings.json": settings, "CLAUDE.md": "A rule." } });
		machine.write(join(machine.home, ".claude/settings.json"), settings);
		const usersFiles = () => [filesIn(machine.cwd), filesIn(machine.home)[".claude/settings.json"]];
		const before = usersFiles();
		const { stdout } = await machine.ask("Read these.", machine.reads(0, 32), { args: ["--output-format", "json"] });
		assert.equal(JSON.parse(stdout).result, "Done.");
		assert.ok(digestIn(machine.last()));
		assert.deepEqual(usersFiles(), before);
		assert.deepEqual(
			readdirSync(machine.tmp).filter((name) => name.startsWith("secateur")),
			[],
		);

		const refused = await machine.run("secateur", ["claude", "--preset", "lean", "--", "--no-such-flag"]);
		assert.equal(refused.code, 1);
		assert.match(refused.stderr, /unknown option '--no-such-flag'/);
		assert.match((await machine.run("secateur", ["claude", "plugin", "list"])).stdout, /secateur/);
		for (const chore of [["--version"], ["mcp", "list"]]) {
			const { code, stderr } = await machine.run("secateur", ["claude", ...chore]);
			assert.deepEqual([code, stderr], [0, ""]);
		}
	});

	test("the host's subcommands run as they do alone, whether its help lists them or not", async (t) => {
		const { run, server } = await newMachine(t);
		const ofSessions = ["stop", "kill", "attach", "logs", "rm", "respawn"].map((name) => [name, "no-such-id"]);
		for (const args of [...ofSessions, ["daemon", "status"], ["agents", "--json"], ["auth", "status"]]) {
			assert.deepEqual(await run("secateur", ["claude", ...args]), await run("claude", args), args.join(" "));
		}
		const afterFlag = ["--dangerously-skip-permissions", "daemon", "status"];
		assert.match((await run("secateur", ["claude", ...afterFlag])).stdout, /^not running/);
		assert.equal(server.requests.length, 0);
	});

	test("a file descriptor that the host is told to open reaches it, and none of Node's does", async (t) => {
		const machine = await newMachine(t, { files: { "rule.txt": "MARK_RULE", "key.txt": "sk-ant-api03-also-fake" } });
		const inShell = (line) => machine.run("bash", ["-c", line], { timeout: 120_000 });
		const flag = "--append-system-prompt-file";
		for (const given of [" /dev/fd/3 3<rule.txt", "=/proc/self/fd/9 9< <(cat rule.txt)", " <(cat rule.txt)"]) {
			const { code, stderr } = await inShell(`secateur claude -p Hello. ${flag}${given}`);
			assert.equal(code, 0, stderr);
			assert.match(JSON.stringify(machine.last().body.system), /MARK_RULE/, given);
		}
		await inShell("ANTHROPIC_API_KEY= CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR=3 secateur claude -p Hello. 3<key.txt");
		assert.equal(machine.last().headers["x-api-key"], "sk-ant-api03-also-fake");

		rmSync(join(machine.bin, "claude"));
		const listsOpen = 'for path; do if [ -e "$path" ]; then echo "$path"; fi; done';
		machine.write(join(machine.bin, "claude"), `#!${join(machine.bin, "bash")}\n${listsOpen}\n`);
		chmodSync(join(machine.bin, "claude"), 0o755);
		const { stdout } = await inShell("secateur claude /dev/fd/{3..30} 7<rule.txt");
		assert.equal(stdout, "/dev/fd/7\n");
	});

	test("a prompt of one word is pruned, and a session without the mod says so", async (t) => {
		const machine = await newMachine(t);
		assert.match((await machine.run("secateur", ["claude", "hello"])).stderr, /nothing saved yet in 1 request\n$/);
		assert.ok(machine.last().body.tools.some(({ name }) => name === RECALL));
		const settings = JSON.stringify({ env: { CLAUDE_CODE_PLUGIN_DIRS: join(machine.cwd, "own") } });
		for (const args of [["--safe-mode"], ["--settings", settings]]) {
			assert.match((await machine.ask("hello", [], { args })).stderr, /saw no answered request/);
		}
	});

	test("under -p the user is told that no batch could be made, or that its saving is not known", async (t) => {
		const stuck = await newMachine(t, { env: { DISABLE_AUTO_COMPACT: "1" } });
		await stuck.ask("Read these.", stuck.reads(0, 6));
		await stuck.ask("/secateur fold", [], { args: ["--continue"] });
		const { stderr } = await stuck.ask("Go on.", stuck.reads(6, 9), { args: ["--continue"] });
		assert.match(stderr, /^secateur: batches wait .* Is auto-compact turned off\?\nsecateur: nothing saved yet/);

		const silent = await newMachine(t);
		const answers = [...silent.reads(0, 32), { text: "Done." }].map((answer) => ({ ...answer, hasNoUsage: true }));
		const run = await silent.ask("Read these.", answers);
		assert.match(run.stderr, /^secateur: made \d+ batch(es)? in 33 requests\. No usage was reported/);
	});

	test("the preset is the flag's, else the session's, else the plugin's, and off makes no batch", async (t) => {
		const machine = await newMachine(t);
		const settings = { pluginConfigs: { secateur: { options: { preset: "careful" } } } };
		machine.write(join(machine.home, ".claude/settings.json"), JSON.stringify(settings));
		const args = ["--continue"];
		const mode = async (...flags) => {
			const { stdout } = await machine.ask("/secateur", [], { args, command: ["secateur", "claude", ...flags] });
			return stdout.match(/^secateur: (\w+)/)[1];
		};
		await machine.ask("Hello.");
		assert.equal(await mode(), "careful");
		await machine.ask("/secateur off", [], { args });
		await machine.ask("Read these.", machine.reads(0, 32), { args });
		assert.deepEqual([digestIn(machine.last()), await mode(), await mode("--preset", "lean")], ["", "off", "lean"]);
		await machine.ask("Go on.", [], { args, command: ["secateur", "claude", "--preset", "lean"] });
		assert.ok(digestIn(machine.last()));
	});

	test("a signal in mid-request reaches the host", async (t) => {
		const machine = await newMachine(t);
		const child = machine.start("secateur", ["claude", "-p", "Wait."]);
		machine.script.push(() => new Promise(() => child.kill("SIGTERM")));
		const { code, signal, stderr } = await child.ended;
		assert.ok(code === 143 || signal === "SIGTERM", `${code} ${signal}`);
		assert.match(stderr, /saw no answered request/);
	});

	test("the same folder installs for good, and is loaded once beside the command", async (t) => {
		const machine = await newMachine(t);
		const folder = join(await installed(), "pkg/claude-code");
		for (const args of [
			["validate", folder],
			["marketplace", "add", folder],
			["install", "secateur@secateur"],
		]) {
			const { code, stdout, stderr } = await machine.run("claude", ["plugin", ...args]);
			assert.equal(code, 0, stdout + stderr);
		}
		const plain = { command: ["claude"], args: ["--continue"] };
		await machine.ask("Read these.", machine.reads(0, 6), { command: ["claude"] });
		assert.match((await machine.ask("/secateur fold", [], plain)).stdout, /folded, /);
		await machine.ask("Go on.", [], plain);
		assert.ok(digestIn(machine.last()));

		const recallTools = () => machine.last().body.tools.filter(({ name }) => name === RECALL).length;
		await machine.ask("With the command.");
		assert.equal(recallTools(), 1);
		await machine.ask("In shadow.", [], { command: ["secateur", "claude", "--shadow"] });
		assert.equal(recallTools(), 0);
	});
});
