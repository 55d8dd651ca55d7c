// Builds secateur, installs it here and serves the page: `npm start [-- PORT]`.

import { fileURLToPath } from "node:url";
import { buildPackage } from "../../scripts/lib/package.mjs";
import { run } from "../../scripts/lib/shell.mjs";

await buildPackage({ dev: true });
// Imported late, since they need the packages just installed.
const { installWithSecateur } = await import("../install.mjs");
const { node22 } = await import("../../tests/support/index.mjs");
const cwd = fileURLToPath(new URL(".", import.meta.url));
installWithSecateur(cwd);
run(node22(), ["--experimental-strip-types", "--no-warnings", "serve.ts", ...process.argv.slice(2)], { cwd });
