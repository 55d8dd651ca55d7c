import { installFixture, runOffline, tarball } from "../../support/index.mjs";
import { firstThatExists, installFromDebian, onPath } from "../../support/programs.mjs";

/** Installs Codex from npm and packs secateur, and then runs the suite where there is only loopback. */
export function runWithCodex(t, suite) {
	installFixture(new URL("../host", import.meta.url));
	if (!firstThatExists(onPath(["openssl"]))) installFromDebian("openssl");
	tarball();
	return runOffline(t, suite, { needsNamespace: true });
}
