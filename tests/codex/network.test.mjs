import { test } from "node:test";
import { runWithCodex } from "./support/install.mjs";

test("the real Codex's network", (t) => runWithCodex(t, new URL("network.suite.mjs", import.meta.url)));
