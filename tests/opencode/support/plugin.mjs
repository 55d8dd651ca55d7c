// The packed package in the places where opencode looks for a plugin, and a model that reads files.
import { existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { steps as stepsOfPi } from "../../pi/support/task.mjs";
import * as wire from "../../pi/support/wire.mjs";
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

/** Version 1 calls a file's path `filePath`. */
export const steps = (from, to) =>
	stepsOfPi(from, to).map(({ input: { path, ...input }, ...step }) => ({
		...step,
		input: { filePath: path, ...input },
	}));

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const holds = (words) => (request) => wire.textOf(request).includes(words);
export const recallOf = (target) => wire.recalling(target);
export const TALL = `tall.txt\n${"x\n".repeat(2100)}end`;
/** Finds `TALL` by a search, and then opens it. */
export const recallsOfTall = [
	{ call: "recall_history", input: { query: "tall.txt" } },
	(request) => ({ call: "recall_history", input: { id: wire.resultIn(request)[0].match(/r\d{12}/)[0] } }),
];

export const toolParts = (messages) => messages.flatMap(({ parts }) => parts).filter(({ type }) => type === "tool");
