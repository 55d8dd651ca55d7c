// Test files run side by side, and several may want to install the same thing.

import { mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";

const RETRY_MS = 200;

/** Does the work while no other test file holds the lock of this name. `npm test` names the folder for the locks. */
export function exclusively(name, work) {
	if (!process.env.SECATEUR_LOCKS) return work();
	const lock = join(process.env.SECATEUR_LOCKS, encodeURIComponent(name.slice(-80)));
	while (!wasMade(lock)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, RETRY_MS);
	const release = () => rmdirSync(lock);
	// A failed install ends the process.
	process.once("exit", release);
	try {
		return work();
	} finally {
		process.off("exit", release);
		release();
	}
}

function wasMade(folder) {
	try {
		mkdirSync(folder);
		return true;
	} catch (error) {
		if (error.code !== "EEXIST") throw error;
		return false;
	}
}
