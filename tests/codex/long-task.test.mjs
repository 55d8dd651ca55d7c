import { test } from "node:test";
import { runWithCodex } from "./support/install.mjs";

test("a long task in the real Codex", (t) => runWithCodex(t, new URL("long-task.suite.mjs", import.meta.url)));
