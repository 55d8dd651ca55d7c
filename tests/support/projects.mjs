// Throwaway projects that hold the packed package, and the hosts that tests run it in.

import { execFileSync, spawn } from "node:child_process";
import { existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { installPackages } from "../../scripts/lib/setup.mjs";
import { root } from "../../scripts/lib/shell.mjs";
import { exclusively } from "./lock.mjs";

export { root };

const temporaryFolders = [];
process.on("exit", () => {
	for (const folder of temporaryFolders) rmSync(folder, { recursive: true, force: true });
});

/** An empty folder that is removed when the process ends. */
export function temporaryFolder() {
	const folder = realpathSync(mkdtempSync(join(tmpdir(), "secateur-")));
	temporaryFolders.push(folder);
	return folder;
}

/** Runs a program to its end and gives `{ stdout, stderr }`. If it fails, so does this, with all that it printed. */
export function exec(command, args, { env, timeout = 600_000, ...options } = {}) {
	// A child that inherits NODE_TEST_CONTEXT takes itself for a part of this test run.
	const childEnv = { ...process.env, NODE_TEST_CONTEXT: undefined, ...env };
	const child = spawn(command, args, { stdio: ["ignore", "pipe", "pipe"], env: childEnv, timeout, ...options });
	const printed = { stdout: "", stderr: "" };
	for (const stream of ["stdout", "stderr"]) {
		child[stream].setEncoding("utf8").on("data", (text) => {
			printed[stream] += text;
		});
	}
	return new Promise((succeed, reject) => {
		child.on("error", reject).on("close", (code, signal) => {
			if (code === 0) return succeed(printed);
			const message = `${command} ${args.join(" ")} ended with ${signal ?? code}\n${printed.stdout}${printed.stderr}`;
			reject(Object.assign(new Error(message), printed, { code }));
		});
	});
}

/** The path of a tarball of pkg/ as it stands. `npm test` packs once for all its files. */
export function tarball() {
	if (!process.env.SECATEUR_TARBALL) {
		if (!existsSync(join(root, "pkg"))) throw new Error("pkg/ is missing: run `npm run build` first");
		const folder = temporaryFolder();
		const args = ["pack", "--ignore-scripts", "--silent", "--pack-destination", folder];
		process.env.SECATEUR_TARBALL = join(folder, execFileSync("npm", args, { cwd: root, encoding: "utf8" }).trim());
	}
	return process.env.SECATEUR_TARBALL;
}

/** Installs the tarball in a new, empty project, and gives its folder. */
export async function installTarball() {
	const folder = temporaryFolder();
	writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
	await exec("npm", ["install", "--offline", "--no-audit", "--no-fund", tarball()], { cwd: folder });
	return folder;
}

/** Installs the locked packages of a folder (a path or a file URL) unless they are there, and gives its path. */
export function installFixture(folder, options) {
	const path = resolve(folder instanceof URL ? fileURLToPath(folder) : folder);
	exclusively(path, () => installPackages(path, options));
	return path;
}

/** The path of a Node of version 22 or later: this one if it will do. */
export function node22() {
	if (Number.parseInt(process.versions.node, 10) >= 22) return process.execPath;
	return join(installFixture(new URL("node22", import.meta.url), { scripts: true }), "node_modules/node/bin/node");
}
