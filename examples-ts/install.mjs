import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { installFixture, tarball } from "../tests/support/index.mjs";

export const examples = fileURLToPath(new URL(".", import.meta.url));

/** Installs the SDKs, and secateur from its tarball. A link would have it load the repository's copies of the SDKs. */
export function installExamples() {
	installWithSecateur(examples);
}

export function installWithSecateur(folder) {
	const target = join(installFixture(folder), "node_modules", "secateur");
	rmSync(target, { recursive: true, force: true });
	mkdirSync(target);
	execFileSync("tar", ["-xzf", tarball(), "-C", target, "--strip-components=1"]);
}
