import { test } from "node:test";
import { runWithCodex } from "./support/install.mjs";

test("the real Codex's logins and settings", (t) => runWithCodex(t, new URL("launch.suite.mjs", import.meta.url)));
