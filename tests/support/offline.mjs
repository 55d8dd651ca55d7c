import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { exec } from "./projects.mjs";

const ISOLATE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];

/**
 * Runs a file of tests in a network namespace that has only loopback, where the system can make one. Where it cannot,
 * a suite that `needsNamespace` is skipped, or fails in CI.
 */
export async function runOffline(t, suite, { needsNamespace = false } = {}) {
	const canIsolate = spawnSync(ISOLATE[0], [...ISOLATE.slice(1), "true"]).status === 0;
	if (needsNamespace && !canIsolate) {
		const reason = "this system cannot make a network namespace, which takes Linux with `unshare` and `ip`";
		return process.env.CI ? assert.fail(reason) : t.skip(reason);
	}
	const node = [process.execPath, "--test-reporter=spec", fileURLToPath(suite)];
	const [program, ...args] = [...(canIsolate ? ISOLATE : []), ...node];
	const { stdout } = await exec(program, args, { timeout: 1_800_000 });
	assert.match(stdout, /pass [1-9]/);
	t.diagnostic(`${canIsolate ? "in" : "without"} a network namespace\n${stdout}`);
}
