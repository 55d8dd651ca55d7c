// The part of `npm test` that needs no release build, no host and no browser.

import { availableParallelism } from "node:os";
import { buildPackage } from "./lib/package.mjs";
import { runSideBySide } from "./lib/shell.mjs";
import { NATIVE_TESTS, nodeTests } from "./lib/tests.mjs";

await buildPackage({ dev: true });
await runSideBySide({
	lint: [process.execPath, ["scripts/lint.mjs", "--no-build"]],
	"native tests": NATIVE_TESTS,
	"JS tests": nodeTests(["tests/core", "tests/rules"], { concurrency: availableParallelism() }),
});
