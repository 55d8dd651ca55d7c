// Finds and installs the programs that npm does not bring.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { exclusively } from "./lock.mjs";

export const onPath = (names) =>
	process.env.PATH.split(delimiter).flatMap((folder) => names.map((name) => join(folder, name)));

export const firstThatExists = (paths) => paths.find((path) => path && existsSync(path));

/** A failure is no error: the caller looks for the program afterwards. */
export function attempt(command, ...args) {
	spawnSync(command, args, { stdio: ["ignore", 2, 2], env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" } });
}

/** It does nothing unless the user is root. */
export function installFromDebian(name) {
	if (process.getuid?.() !== 0) return;
	exclusively("apt", () => {
		attempt("apt-get", "update");
		attempt("apt-get", "install", "--yes", "--no-install-recommends", name);
	});
}
