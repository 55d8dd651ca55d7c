import { describe, test } from "node:test";
import { runOffline, tarball } from "../support/index.mjs";
import { binary } from "./support/claude.mjs";

// Whatever needs the registry happens before the network goes.
binary();
tarball();

describe("in Claude Code", { concurrency: 2 }, () => {
	for (const suite of ["long-task", "sessions", "rules", "terminal", "launcher"]) {
		test(suite, (t) => runOffline(t, new URL(`${suite}.suite.mjs`, import.meta.url), { needsNamespace: true }));
	}
});
