// A place to run a host that would use a login if it found one: no network, a fresh home and an empty environment.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { firstThatExists, onPath } from "./programs.mjs";
import { temporaryFolder } from "./projects.mjs";

/** The PATH holds only these and the test's own programs, so that no copy of a host on this machine can be found. */
const SYSTEM_PROGRAMS = "sh bash env cat cp echo find grep head ls mkdir ps rm sed seq sleep tail uname wc which git";
const PATIENCE_MS = 600_000;

/**
 * Only for a suite that `runOffline` started with `needsNamespace`. `programs` are put on the PATH, by their names.
 * `env` is all the environment there is beside the PATH and the home: give it the fake key, and turn telemetry off.
 */
export function newSandbox({ programs = {}, env = {} } = {}) {
	assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "a sandbox needs a network with only loopback");
	const folder = temporaryFolder();
	const [home, cwd, bin, tmp] = ["home", "project", "bin", "tmp"].map((name) => join(folder, name));
	for (const path of [home, cwd, bin, tmp]) mkdirSync(path);
	const system = SYSTEM_PROGRAMS.split(" ").map((name) => [name, firstThatExists(onPath([name]))]);
	for (const [name, path] of Object.entries({ ...Object.fromEntries(system), node: process.execPath, ...programs })) {
		if (path) symlinkSync(path, join(bin, name));
	}
	const shell = join(bin, "bash");
	const fullEnv = { PATH: bin, HOME: home, TMPDIR: tmp, SHELL: shell, LANG: "C.UTF-8", DO_NOT_TRACK: "1", ...env };

	/** Gives the child process. Its `ended` resolves to `{ code, signal, stdout, stderr }`, whatever the code. */
	function start(command, args, options = {}) {
		const defaults = { cwd, stdio: ["ignore", "pipe", "pipe"], timeout: PATIENCE_MS };
		const child = spawn(command, args, { ...defaults, ...options, env: { ...fullEnv, ...options.env } });
		const printed = { stdout: "", stderr: "" };
		for (const stream of ["stdout", "stderr"]) {
			child[stream]?.setEncoding("utf8").on("data", (text) => {
				printed[stream] += text;
			});
		}
		const ended = new Promise((resolve, reject) => {
			child.on("error", reject).on("close", (code, signal) => resolve({ code, signal, ...printed }));
		});
		return Object.assign(child, { ended });
	}

	return { home, cwd, bin, tmp, env: fullEnv, start, run: (...command) => start(...command).ended };
}

/** The content of every file under a folder, by its relative path. Compare two to see that nothing was edited. */
export function filesIn(folder) {
	const isFile = (path) => statSync(join(folder, path), { throwIfNoEntry: false })?.isFile();
	const paths = readdirSync(folder, { recursive: true }).filter(isFile).sort();
	return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), "latin1")]));
}
