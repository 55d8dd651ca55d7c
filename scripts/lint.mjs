import { parseArgs } from "node:util";
import { lint } from "./lib/lint.mjs";
import { buildPackage } from "./lib/package.mjs";

// A build replaces pkg/, so a caller that has tests reading it passes --no-build.
const { values } = parseArgs({ options: { "no-build": { type: "boolean" } } });
if (!values["no-build"]) await buildPackage({ dev: true });
lint();
