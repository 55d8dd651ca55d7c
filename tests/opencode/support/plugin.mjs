// The packed package in the places where opencode looks for a plugin, and a model that reads files.
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { sourcePath } from "../../pi/support/task.mjs";
import { installTarball } from "../../support/index.mjs";
import { newHome, writeFile } from "./opencode.mjs";

export const installed = join(await installTarball(), "node_modules/secateur");

function link(path) {
	mkdirSync(dirname(path), { recursive: true });
	symlinkSync(installed, path, "junction");
}

/** A home in which opencode has already fetched the package, as it does on meeting its name. */
export function homeWithPackage() {
	const home = newHome();
	link(join(home, ".cache/opencode/packages/secateur@latest/node_modules/secateur"));
	link(join(home, ".cache/opencode/npm/secateur@latest/1/node_modules/secateur"));
	link(join(home, "node_modules/secateur"));
	return home;
}

/** A folder whose file calls `createPlugin`. Gives its `path`, and a function for the arguments that a callback has had. */
export function listeningPlugin(home) {
	const [path, log] = [join(home, "listening"), join(home, "events.jsonl")];
	writeFile(
		join(path, "index.js"),
		`import { appendFileSync } from "node:fs";
		import { createPlugin } from "secateur/opencode";
		const record = (name) => (...args) => appendFileSync(${JSON.stringify(log)}, JSON.stringify({ name, args }) + "\\n");
		export default createPlugin({ onReport: record("report"), onUsage: record("usage"), onRecall: record("recall") });`,
	);
	const calls = () => (existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").map(JSON.parse) : []);
	return {
		path,
		reports: () =>
			calls().flatMap(({ name, args: [report, context] }) => (name === "report" ? { report, context } : [])),
		events: (wanted) => calls().flatMap(({ name, args }) => (name === wanted ? args[0] : [])),
	};
}

/** Reads, with a remark and a file written now and then. */
export function steps(from, to) {
	return Array.from({ length: to - from }, (_, offset) => {
		const [index, id] = [from + offset, `toolu_step${from + offset}`];
		if (index % 10 !== 9) return { id, call: "read", input: { filePath: sourcePath(index) } };
		const input = { filePath: `notes/note${index}.md`, content: `Modules up to ${index} export only checks.\n` };
		return { id, text: `Noting what I found up to module ${index}.`, call: "write", input };
	});
}

export const toolParts = (messages) => messages.flatMap(({ parts }) => parts).filter(({ type }) => type === "tool");
