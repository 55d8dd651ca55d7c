// The manual as it is installed: its links, its commands and its worked example.
// Its TypeScript is run by tests/sdk/cases/manual.mjs, which has the SDKs.

import assert from "node:assert/strict";
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { exec, root, tarball, temporaryFolder } from "../support/index.mjs";
import { blocksOf, pagesIn } from "../support/manual.mjs";
import { historyAfter, options } from "./worked-example.mjs";

const [home, cwd] = [temporaryFolder(), temporaryFolder()];
const env = {
	HOME: home,
	PATH: join(home, "npm/bin") + delimiter + process.env.PATH,
	npm_config_prefix: join(home, "npm"),
	npm_config_offline: "true",
	PI_CODING_AGENT_DIR: undefined,
	PI_CODING_AGENT_SESSION_DIR: undefined,
	CLAUDE_CONFIG_DIR: undefined,
	CODEX_HOME: undefined,
	XDG_DATA_HOME: undefined,
	OPENCODE_DB: undefined,
};
const shell = async (command) => (await exec("sh", ["-ec", command], { cwd, env })).stdout;
const commandsOf = (page, start) =>
	blocksOf(page, "sh")
		.flatMap((block) => block.split("\n"))
		.filter((line) => line.startsWith(start));

copyFileSync(tarball(), join(cwd, basename(tarball())));
await shell(commandsOf("README.md", "npm install --global")[0]);
const installed = (await shell('echo "$(npm root --global)/secateur"')).trim();
const read = (page, folder = installed) => readFileSync(join(folder, page), "utf8");
const proseOf = (text) => text.replace(/^```.*?^```/gms, "");

function anchorsOf(path) {
	const headings = proseOf(readFileSync(path, "utf8")).match(/(?<=^#+ ).*/gm) ?? [];
	return headings.map((heading) =>
		heading
			.toLowerCase()
			.replace(/[^\w -]/g, "")
			.replaceAll(" ", "-"),
	);
}

function deadLinksOf(page, folder) {
	const links = proseOf(read(page, folder)).match(/(?<=\]\()(?!https?:)[^)]+/g) ?? [];
	const dead = links.filter((link) => {
		const [file, anchor] = link.split("#");
		const path = file ? join(folder, dirname(page), file) : join(folder, page);
		return !existsSync(path) || (anchor !== undefined && !anchorsOf(path).includes(anchor));
	});
	return dead.map((link) => `${page}: ${link}`);
}

test("every link and anchor resolves inside the installed package", () => {
	assert.deepEqual(pagesIn(installed).sort(), pagesIn(root).sort());
	assert.deepEqual(
		pagesIn(installed).flatMap((page) => deadLinksOf(page, installed)),
		[],
	);
});

test("the examples' links resolve in the repository", () => {
	const pages = ["", "browser-agent/", "playground/"].map((folder) => `examples-ts/${folder}README.md`);
	assert.deepEqual(
		pages.flatMap((page) => deadLinksOf(page, root)),
		[],
	);
});

test("the index lists every page", () => {
	const index = read("docs/README.md");
	const pages = pagesIn(installed).filter((page) => page.startsWith("docs/") && page !== "docs/README.md");
	assert.deepEqual(
		pages.filter((page) => !index.includes(`(${page.slice("docs/".length)})`)),
		[],
	);
});

test("no page fetches the name from npm, or names another version's tarball", () => {
	const fetchesName =
		/npx secateur|npm:secateur\b(?!@file)|npm (i|install)( -\S+)* secateur\s|"plugins?": \[+"secateur"/;
	for (const page of pagesIn(installed)) {
		assert.doesNotMatch(read(page), fetchesName, page);
		for (const name of read(page).match(/secateur-[\d.]+tgz/g) ?? []) assert.equal(name, basename(tarball()), page);
	}
});

test("the reference names every export", async () => {
	const reference = ["api", "founding-rules"].map((name) => read(`docs/reference/${name}.md`)).join();
	for (const entry of ["node", "replay", "slim"]) {
		const names = Object.keys(await import(pathToFileURL(join(installed, `pkg/${entry}.js`))));
		assert.deepEqual(
			names.filter((name) => !new RegExp(`\`(new )?${name}\\b`).test(reference)),
			[],
		);
	}
});

test("the replay commands find a session, and write the report", async () => {
	const sessions = join(home, ".pi", "agent", "sessions", "project");
	const messages = [
		{ role: "user", content: "Say hello.", timestamp: 1_767_225_600_000 },
		{ role: "assistant", content: [{ type: "text", text: "Hello." }], model: "claude-opus-4-5", stopReason: "stop" },
	];
	const lines = messages.map((message) => JSON.stringify({ type: "message", message })).join("\n");
	mkdirSync(sessions, { recursive: true });
	writeFileSync(join(sessions, "one.jsonl"), lines);
	writeFileSync(join(cwd, "session.jsonl"), lines);

	assert.match(await shell(commandsOf("README.md", "secateur replay")[0]), /one\.jsonl/);
	assert.match(read("report.html", cwd), /^<!doctype html>/i);
	const commands = commandsOf("docs/guides/replaying.md", "secateur");
	assert.ok(commands.length > 0);
	for (const command of commands) assert.match(await shell(command), /no pruning/, command);
});

test("the commands for other languages prune a request body and recall from it", async () => {
	writeFileSync(join(cwd, "request.json"), JSON.stringify({ model: "claude-sonnet-4-5", messages: historyAfter(30) }));
	const [pruning, recalling] = commandsOf("docs/hosts/any-sdk.md", "secateur");
	assert.match(await shell(pruning), /<session-digest.*recall_history.*cache_control/s);
	assert.match(JSON.parse(await shell(recalling)).text, /cursor is closed/);
});

test("the session in How it works goes as it is told", async () => {
	const { prune, recall } = await import(pathToFileURL(join(installed, "pkg/node.js")));
	const page = read("docs/how-it-works.md");
	const after = (steps, more) => prune(historyAfter(steps), { ...options, ...more });
	const isBatch = ({ report }) => report.edits.some((edit) => edit.isNew);

	const steps = Array.from({ length: 42 }, (_, index) => index + 1);
	assert.deepEqual(
		steps.filter((step) => isBatch(after(step))),
		[24, 42],
	);

	const { cacheRead, cacheWrite } = options.model.cost;
	const cents = (tokens, cached) => `${((cached * cacheRead + (tokens - cached) * cacheWrite) / 1e4).toFixed(1)}¢`;
	for (const step of [23, 24, 25, 41, 42]) {
		const [last, now] = [after(step - 1), after(step)];
		const { tokensBefore, tokensAfter } = now.report;
		const cached = isBatch(now) ? 0 : last.report.tokensAfter;
		const sizes = [tokensBefore, tokensAfter].map((tokens) => (Math.round(tokens / 100) * 100).toLocaleString("en"));
		const row = `| ${[step, ...sizes, cents(tokensBefore, last.report.tokensBefore), cents(tokensAfter, cached)].join(" | ")} |`;
		assert.ok(page.includes(row), row);
	}

	const written = after(24).messages[0].content[0].text.split("\n");
	const shown = blocksOf("docs/how-it-works.md", "")[0].trimEnd().split("\n");
	const shortened = written.map((line, index) =>
		shown[index]?.endsWith(" …") ? `${line.slice(0, shown[index].length - 1)}…` : line,
	);
	assert.deepEqual(shown, shortened);

	const [, id] = page.match(/with the id `(r\d+)`/);
	assert.equal(recall(historyAfter(42), { id }).text, historyAfter(2).at(-1).content[0].content);
	const hourBeforeResult = (_message, index) => (index === 44 ? 3_600_000 : 1);
	assert.equal(after(22, { timeOf: hourBeforeResult }).report.edits[0].reason, "cold-cache");
});
