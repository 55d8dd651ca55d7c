import { test } from "node:test";
import { runWithCodex } from "./support/install.mjs";

test("the proxy and the launcher", (t) => runWithCodex(t, new URL("proxy.suite.mjs", import.meta.url)));
