// An install from git runs this as `postprepare`. npm warns of a `prepare` even in a tarball, where it never runs.

import { parseArgs } from "node:util";
import { buildPackage } from "./lib/package.mjs";

await buildPackage(parseArgs({ options: { dev: { type: "boolean" } } }).values);
