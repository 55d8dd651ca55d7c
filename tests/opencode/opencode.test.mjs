import { describe, test } from "node:test";
import { runOffline, tarball } from "../support/index.mjs";
import { binary } from "./support/opencode.mjs";

// Whatever needs the registry happens before the network goes.
binary();
tarball();

describe("in opencode", { concurrency: true }, () => {
	for (const suite of ["version-1", "version-2", "many-sessions", "command", "deleting"]) {
		test(suite, (t) => runOffline(t, new URL(`${suite}.suite.mjs`, import.meta.url)));
	}
});
