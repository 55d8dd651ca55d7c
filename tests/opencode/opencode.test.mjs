import { test } from "node:test";
import { runOffline, tarball } from "../support/index.mjs";
import { binary } from "./support/opencode.mjs";

for (const suite of ["long-task", "sessions", "notes"]) {
	test(`in opencode: ${suite}`, async (t) => {
		// Whatever needs the registry happens before the network goes.
		binary();
		tarball();
		await runOffline(t, new URL(`${suite}.suite.mjs`, import.meta.url));
	});
}
