// Measures the built package against its speed targets, and prints a Markdown table.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { GROUPS } from "./rows.mjs";

const USAGE = `Usage: npm run bench -- [SESSIONS_FOLDER] [--only GROUP,...] [--runs N]

Each time is the best of N fresh processes (default 5), so that no cache has seen the text.
Text to count comes from the folder's .json and .jsonl files where they have enough of a kind,
else from node_modules; Chinese is then generated. The histories to prune are always generated.

Groups: ${Object.keys(GROUPS).join(", ")}`;

function readArguments() {
	const options = { only: { type: "string" }, runs: { type: "string", default: "5" }, help: { type: "boolean" } };
	const { values, positionals } = parseArgs({ options, allowPositionals: true });
	const groups = values.only?.split(",") ?? Object.keys(GROUPS);
	const unknown = groups.find((group) => !Object.hasOwn(GROUPS, group));
	if (unknown !== undefined) throw new Error(`there is no group "${unknown}"; see --help`);
	if (!/^[1-9]\d*$/.test(values.runs)) throw new Error(`--runs must be a whole number above 0, not "${values.runs}"`);
	if (positionals.length > 1) throw new Error("give at most one folder");
	return { groups, runs: Number(values.runs), folder: positionals[0], help: values.help };
}

function createMeasurer(scratch, runs) {
	const inputFile = join(scratch, "input.json");
	const script = fileURLToPath(new URL("jobs.mjs", import.meta.url));
	const spawn = (job, args = {}) =>
		JSON.parse(execFileSync(process.execPath, ["--expose-gc", script, job, inputFile, JSON.stringify(args)]));
	const least = (results) =>
		Object.fromEntries(Object.keys(results[0]).map((key) => [key, Math.min(...results.map((result) => result[key]))]));
	return {
		/** The least of each figure for each `[job, args]`. The jobs take turns, so that a busy spell hits them all. */
		measure(input, ...jobs) {
			writeFileSync(inputFile, JSON.stringify(input));
			const rounds = Array.from({ length: runs }, () => jobs.map((job) => spawn(...job)));
			return jobs.map((_, index) => least(rounds.map((round) => round[index])));
		},
		measureOnce(input, job, args) {
			writeFileSync(inputFile, JSON.stringify(input));
			return spawn(job, args);
		},
	};
}

function formatRow({ work, figure, unit, target, detail = "" }) {
	const [sign, bound] = target ?? [];
	const isMet = sign === "≤" ? figure <= bound : figure >= bound;
	const verdict = target ? `${sign} ${bound}${unit}, ${isMet ? "met" : "MISSED"}` : "";
	return `| ${work} | ${Number(figure.toPrecision(3))}${unit} | ${verdict} | ${detail} |`;
}

async function main() {
	const { groups, runs, folder, help } = readArguments();
	if (help) return console.log(USAGE);
	const machine = `${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0].toFixed(1)}`;
	console.log(`Node ${process.version}, ${machine}, best of ${runs}\n`);
	console.log("| Work | Result | Target | Measured |\n|---|---:|---|---|");
	const scratch = mkdtempSync(join(tmpdir(), "secateur-bench-"));
	try {
		const tools = { ...createMeasurer(scratch, runs), folder };
		for (const group of groups) {
			for await (const row of GROUPS[group](tools)) console.log(formatRow(row));
		}
	} finally {
		rmSync(scratch, { recursive: true, force: true });
	}
}

await main().catch((error) => {
	console.error(`bench: ${error.message}`);
	process.exitCode = 1;
});
