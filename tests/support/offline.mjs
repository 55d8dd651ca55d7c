import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { exec } from "./projects.mjs";

const ISOLATE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

/** Runs a file of tests in a network namespace that has only loopback, where the system can make one. */
export async function runOffline(t, suite) {
	const canIsolate = spawnSync(ISOLATE[0], [...ISOLATE.slice(1), "true"]).status === 0;
	const node = [process.execPath, "--test-reporter=spec", fileURLToPath(suite)];
	const [program, ...args] = [...(canIsolate ? ISOLATE : []), ...node];
	const { stdout } = await exec(program, args, { timeout: 1_800_000 });
	assert.match(stdout, /pass [1-9]/);
	t.diagnostic(`${canIsolate ? "in" : "without"} a network namespace\n${stdout}`);
}
