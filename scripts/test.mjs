import { lint } from "./lib/lint.mjs";
import { buildPackage } from "./lib/package.mjs";
import { WASM_TARGET } from "./lib/setup.mjs";
import { run } from "./lib/shell.mjs";
import { NATIVE_TESTS, nodeTests } from "./lib/tests.mjs";

await buildPackage();
lint();
run(...NATIVE_TESTS);
run("cargo", ["test", "--target", WASM_TARGET, "--tests"]);

// Imported late, since it needs the packages just installed.
const { chromium, tarball } = await import("../tests/support/index.mjs");
const { skip } = chromium();
tarball();
// One file at a time: several install into the same folders, and most start hosts that take a core each.
run(...nodeTests(["tests"], { concurrency: 1 }));
if (skip) console.warn(`The browser tests were skipped: ${skip}`);
