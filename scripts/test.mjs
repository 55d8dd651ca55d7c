import { availableParallelism } from "node:os";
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
const { chromium, tarball, temporaryFolder } = await import("../tests/support/index.mjs");
const { skip } = chromium();
tarball();
process.env.SECATEUR_LOCKS = temporaryFolder();
// Tests often wait for a host or a timer, so one more than the cores keeps them busy. Each can take a gigabyte.
run(...nodeTests(["tests"], { concurrency: Math.min(availableParallelism() + 1, 6) }));
if (skip) console.warn(`The browser tests were skipped: ${skip}`);
