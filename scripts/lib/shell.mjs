import { spawnSync, spawn as start } from "node:child_process";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";

export const root = dirname(dirname(dirname(fileURLToPath(import.meta.url))));

// On Windows npm is a batch file, which only a shell can start.
const spawn = (command, args, options) =>
	spawnSync(command, args, { cwd: root, shell: process.platform === "win32" && command === "npm", ...options });

/** Runs a command in the repository, and ends this process with its exit code if it fails. */
export function run(command, args, options) {
	const { status, error } = spawn(command, args, { stdio: "inherit", ...options });
	if (error) fail(`could not run ${command}: ${error.message}`);
	if (status !== 0) process.exit(status ?? 1);
}

/** Like `run`, but on stderr: stdout belongs to `npm pack --json` and `npm start -- --json`. */
export function runAside(command, args, options) {
	run(command, args, { stdio: ["ignore", 2, 2], ...options });
}

/** Runs named `[command, args]` at once. It prints a line for each, then the output of those that failed, and fails too. */
export async function runSideBySide(commands) {
	const started = performance.now();
	const results = await Promise.all(
		Object.entries(commands).map(async ([name, [command, args]]) => {
			const { passed, printed } = await collect(command, args);
			console.log(`${name}: ${passed ? "passed" : "FAILED"} in ${Math.round((performance.now() - started) / 1000)} s`);
			return { name, passed, printed };
		}),
	);
	const failures = results.filter(({ passed }) => !passed);
	if (failures.length === 0) return;
	for (const { name, printed } of failures) console.error(`\n${name}:\n${printed}`);
	console.error(`error: ${failures.map(({ name }) => name).join(" and ")} failed`);
	// `process.exit` could cut a long output short.
	process.exitCode = 1;
}

function collect(command, args) {
	const child = start(command, args, { cwd: root, stdio: ["ignore", "pipe", "pipe"] });
	const chunks = [];
	for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => chunks.push(chunk));
	return new Promise((resolve) => {
		child.on("error", (error) => resolve({ passed: false, printed: `could not run ${command}: ${error.message}` }));
		child.on("close", (status) => resolve({ passed: status === 0, printed: Buffer.concat(chunks).toString() }));
	});
}

/** What a command prints, or undefined if it is missing or fails. */
export function output(command, args) {
	const { status, stdout } = spawn(command, args, { encoding: "utf8" });
	return status === 0 ? stdout.trim() : undefined;
}

export function fail(message) {
	console.error(`error: ${message}`);
	process.exit(1);
}
