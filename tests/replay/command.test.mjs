import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { prune } from "secateur";
import { exec, node22 } from "../support/index.mjs";
import * as made from "./fixtures.mjs";
import { folderOf } from "./support.mjs";

const { jsonLines, save, secateur } = made;
const [PI, CLAUDE, CODEX] = [made.piRecords(), made.claudeRecords(), made.codexRecords()].map(jsonLines);

const sourcesOf = ({ stdout }) => JSON.parse(stdout).sessions.map(({ source }) => source);

test("the table shows the figures of --json, in 80 columns, and labels the sample", () => {
	const { stdout, status } = secateur(["replay", "--sample"]);
	const { outcomes } = JSON.parse(secateur(["replay", "--sample", "--json"]).stdout).total;
	assert.equal(status, 0);
	assert.match(stdout, /^Sample session \(generated/);
	const bills = Object.values(outcomes).map(({ bill }) => `$${bill.toFixed(2)}`);
	assert.deepEqual(stdout.match(/^bill +(.*)/m)[1].split(/ +/), bills);
	assert.ok(stdout.split("\n").every((line) => line.length <= 80));
	assert.ok(outcomes.balanced.bill < outcomes.none.bill);
});

test("with no path it finds each tool's sessions, where its variable says or else at home", () => {
	const home = folderOf({
		".pi/agent/sessions/--shop--/a.jsonl": PI,
		".pi/agent/sessions/--shop--/opened-and-closed.jsonl": jsonLines(made.piRecords([])),
		".claude/projects/-shop/b.jsonl": CLAUDE,
		".claude/projects/-shop/b/tool-results/c.json": "not a session",
		".codex/sessions/2026/03/01/rollout.jsonl": CODEX,
		".codex/archived_sessions/rollout.jsonl.gz": gzipSync(CODEX),
		"elsewhere/sessions/d.jsonl": PI,
	});
	const found = secateur(["replay", "--json"], { home });
	assert.deepEqual([found.status, sourcesOf(found)], [0, ["pi", "claude-code", "codex", "codex"]]);
	assert.match(found.stderr, /passed over 1 file with no reply/);
	const env = { PI_CODING_AGENT_DIR: "~/elsewhere", CLAUDE_CONFIG_DIR: join(home, "no"), CODEX_HOME: join(home, "no") };
	const names = JSON.parse(secateur(["replay", "--json"], { home, env }).stdout).sessions.map(({ name }) => name);
	assert.deepEqual(names, [join(home, "elsewhere/sessions/d.jsonl")]);
	const nothing = secateur(["replay"]);
	assert.equal(nothing.status, 1);
	assert.match(nothing.stderr, /no sessions in .*--sample/);
});

test("an unreadable file is named and skipped, the rest is summed, and the exit code says so", () => {
	const folder = folderOf({ "a.jsonl": PI, "b.jsonl": "<html>", "c.jsonl": CODEX });
	symlinkSync(folder, join(folder, "loop"));
	const { stdout, stderr, status } = secateur(["replay", folder, join(folder, "a.jsonl"), "missing.jsonl", "--json"]);
	const { sessions, total, skipped } = JSON.parse(stdout);
	assert.equal(status, 1);
	assert.match(stderr, /skipped .*b\.jsonl: not valid JSON/);
	assert.match(stderr, /skipped missing\.jsonl: no such file/);
	assert.deepEqual([sessions.length, skipped.length, total.requests], [2, 2, 8]);
	assert.equal(total.outcomes.lean.bill, sessions[0].outcomes.lean.bill + sessions[1].outcomes.lean.bill);
});

test("Codex's zstd files are read where Node can", async () => {
	const path = save("rollout.jsonl.zst", "");
	const pack = "fs.writeFileSync(process.argv[1], zlib.zstdCompressSync(process.argv[2]))";
	await exec(node22(), ["-e", pack, path, CODEX]);
	assert.deepEqual(sourcesOf(secateur(["replay", path, "--json"], { node: node22() })), ["codex"]);
});

test("--model changes the prices", () => {
	const bill = (model) =>
		JSON.parse(secateur(["replay", "-", "--json", "--model", model], { input: PI }).stdout).total.outcomes.none.bill;
	assert.ok(bill("claude-opus-4-5") > bill("claude-haiku-4-5"));
	assert.ok(bill(JSON.stringify(made.PROFILE)) > 1000);
});

test("only its owner may read a page, whether it is new or replaces another", () => {
	const folder = folderOf({ "a.jsonl": PI, "old.html": "<html>" });
	chmodSync(join(folder, "old.html"), 0o666);
	for (const page of ["new.html", "old.html"].map((name) => join(folder, name))) {
		assert.equal(secateur(["replay", join(folder, "a.jsonl"), "--html", page]).status, 0);
		assert.equal(statSync(page).mode & 0o777, 0o600);
	}
});

test("--html replaces a page but never a session", () => {
	const folder = folderOf({ "a.jsonl": PI, "b.jsonl": PI });
	const [a, b, page] = ["a.jsonl", "b.jsonl", "report.html"].map((name) => join(folder, name));
	assert.equal(secateur(["replay", "--html", a, b]).status, 2);
	assert.equal(readFileSync(a, "utf8"), PI);
	for (const path of [a, b]) assert.equal(secateur(["replay", path, "--html", page]).status, 0);
	assert.ok(readFileSync(page, "utf8").includes("b.jsonl"));
	assert.equal(secateur(["replay", a, "--html", join(folder, "no/report.html")]).status, 1);
	assert.ok(!existsSync(join(folder, "no")));
});

test("a file's name and model cannot steer the terminal", () => {
	const path = save("\x1b[2Jname.jsonl", PI.replaceAll("claude-sonnet-4-5", "\\u001b]0;title\\u0007"));
	const { stdout, stderr, status } = secateur(["replay", path]);
	assert.equal(status, 0);
	assert.doesNotMatch((stdout + stderr).replaceAll("\n", ""), /\p{Cc}/u);
	assert.ok(stdout.includes("\\u001b[2Jname") && stderr.includes("\\u001b]0;title"));
});

test("bad usage exits with 2 and names the cause; help and version exit with 0", () => {
	const cases = [
		[["repaly"], /unknown command "repaly"/],
		[["replay", "--jsno"], /--jsno/],
		[["replay", "--sample", "--model", "no-such-model"], /unknown model "no-such-model"/],
		[["replay", "--sample", "--format", "xml"], /format.*"xml"/],
		[["prune"], /expected one FILE/],
		[["prune", "-", "--preset", "harsh"], /preset.*"harsh"/],
		[["prune", "-", "--max-tokens", "10k"], /--max-tokens must be a whole number/],
		[["recall", "-"], /--id or --query/],
		[["recall", "-", "--query", "a", "--lines", "1-2"], /--lines needs --id/],
		[["recall", "-", "--query", "a", "--max-tokens", "5"], /from 100/],
	];
	for (const [args, message] of cases) {
		const { status, stdout, stderr } = secateur(args, { input: PI });
		assert.deepEqual([status, stdout], [2, ""], args.join(" "));
		assert.match(stderr, message);
	}
	for (const name of ["replay", "prune", "recall"]) {
		assert.match(secateur([name, "--help"]).stdout, new RegExp(`^Usage: secateur ${name}`));
	}
	assert.match(secateur(["--version"]).stdout, /^\d+\.\d+\.\d+\n$/);
});

const LONG = made.anthropicMessages({ steps: 60, lines: 120 }).slice(0, -1);

test("prune prints what the library gives, and recall brings back what went", () => {
	const input = JSON.stringify(LONG);
	const flags = ["--model", "claude-opus-4-5", "--preset", "lean", "--recall", "--max-tokens", "30000", "--report"];
	const { stdout, stderr, status } = secateur(["prune", "-", ...flags], { input });
	const expected = prune(LONG, { model: "claude-opus-4-5", preset: "lean", recall: true, limits: { tokens: 30_000 } });
	assert.equal(status, 0);
	assert.deepEqual(JSON.parse(stdout), expected.messages);
	assert.deepEqual(JSON.parse(stderr).edits, expected.report.edits);
	assert.ok(!stdout.includes(JSON.stringify(LONG[2])));
	const [id] = stdout.match(/r\d{12}/);
	assert.equal(JSON.parse(secateur(["recall", "-", "--id", id], { input }).stdout).text, LONG[2].content[0].content);

	const recalled = (...flags) => JSON.parse(secateur(["recall", "-", "--id", id, ...flags], { input }).stdout);
	assert.equal(recalled("--lines", "2-3").text, `${LONG[2].content[0].content.split("\n").slice(1, 3).join("\n")}\n`);
	assert.ok(recalled("--max-tokens", "200").pages > recalled().pages);
});

test("a body keeps its other fields and its untouched messages byte for byte", () => {
	const last = '{"role": "user", "content": "half \\ud83d, 100%s", "trace": 12345678901234567890}';
	const [before, after] = [
		'{"seed": 18446744073709551615, "top_p": 1.0,\n"messages": ',
		', "model": "claude-opus-4-5"}',
	];
	const messages = `${JSON.stringify([...LONG, { role: "assistant", content: "Done." }]).slice(0, -1)}, ${last}]`;
	const { stdout, stderr } = secateur(["prune", save("body.json", `\ufeff${before}${messages}${after}`)]);
	assert.equal(stderr, "");
	assert.ok(stdout.startsWith(`${before}[`) && stdout.endsWith(`${last}]${after}\n`));
	assert.ok(stdout.length < messages.length / 2);
	for (const input of ['{"model":"gpt-5.5","input":"Hello"}', '{"messages":[]}', "[]"]) {
		assert.equal(secateur(["prune", "-"], { input }).stdout, `${input}\n`);
	}
});

test("--mark adds a marker at the anchor, beside the body's own and with their lifetime", () => {
	const cache_control = { type: "ephemeral", ttl: "1h" };
	const input = JSON.stringify({ model: "claude-opus-4-5", cache_control, messages: LONG });
	const run = (...flags) => secateur(["prune", "-", "--max-tokens", "30000", "--report", ...flags], { input });
	const [plain, marked] = [run(), run("--mark")];
	const { messages } = JSON.parse(plain.stdout);
	assert.doesNotMatch(JSON.stringify(messages), /cache_control/);
	messages[JSON.parse(plain.stderr).cacheAnchor].content.at(-1).cache_control = cache_control;
	assert.deepEqual(JSON.parse(marked.stdout).messages, messages);
});

test("a body's system prompt counts against the limit, and a request that cannot fit exits with 3", () => {
	const run = (system) =>
		secateur(["prune", "-", "--max-tokens", "5000"], { input: JSON.stringify({ system, messages: LONG.slice(0, 1) }) });
	assert.equal(run("Be brief.").status, 0);
	const { status, stdout } = run("Be brief. ".repeat(5000));
	assert.deepEqual([status, JSON.parse(stdout).messages.length], [3, 1]);
});

test("prune refuses text that it would have to change, and input that is no history", () => {
	const cases = [
		[Buffer.from('[{"role":"user","content":"café"}]', "latin1"), /byte 31 is not UTF-8/],
		['{"name":"a package"}', /holds no messages/],
		["[1, 2]", /holds no messages/],
		['[{"role":"user"', /cut off/],
		['{"messages":[\n{"role":"user","content":"a"},\n{"role":"user","content":"b"}\n', /cut off/],
		['{"model":"m","messages":[{"role":"user","content":"a"}]}}', /not one array, one body/],
	];
	for (const [input, message] of cases) {
		const { status, stdout, stderr } = secateur(["prune", "-"], { input });
		assert.deepEqual([status, stdout], [1, ""]);
		assert.match(stderr, message);
	}
});
