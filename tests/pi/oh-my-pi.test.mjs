// oh-my-pi has no offline switch. Its configuration keeps it off the network, and where the system can make one,
// its tests also run in a network namespace that has only loopback.
import { test } from "node:test";
import { runOffline, tarball } from "../support/index.mjs";
import { ohMyPi } from "./support/hosts.mjs";

test("in oh-my-pi", async (t) => {
	// Whatever needs the registry happens before the network goes.
	ohMyPi.command();
	tarball();
	await runOffline(t, new URL("oh-my-pi.suite.mjs", import.meta.url));
});
