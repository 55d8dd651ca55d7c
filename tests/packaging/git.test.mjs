import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { cache } from "../../scripts/lib/wasm.mjs";
import { exec, root, temporaryFolder } from "../support/index.mjs";
import { assertPrints } from "./project.mjs";

/** A repository of the working tree as it stands, uncommitted changes included. */
async function snapshot() {
	const cwd = temporaryFolder();
	const { stdout } = await exec("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
	for (const name of stdout.split("\0")) {
		if (name && existsSync(join(root, name))) cpSync(join(root, name), join(cwd, name));
	}
	const settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
	for (const args of [["init"], ["add", "."], ["commit", "--message", "Snapshot"]]) {
		await exec("git", [...settings, ...args], { cwd });
	}
	return cwd;
}

const skip = !existsSync(join(root, ".git")) && "this copy is not a git checkout";

test("npm install from a git URL builds the package", { skip }, async () => {
	const project = temporaryFolder();
	cpSync(new URL("app", import.meta.url), project, { recursive: true });
	writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
	const url = `git+${pathToFileURL(await snapshot())}`;
	// Compiling the same Rust again takes minutes, so only CI does it. Elsewhere the clone finds this checkout's wasm,
	// provided that git holds every file that went into it.
	const env = process.env.CI ? {} : { SECATEUR_BUILD_CACHE: cache };
	await exec("npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", url], {
		cwd: project,
		env,
		timeout: 1_800_000,
	});
	await assertPrints(project, process.execPath, "print.cjs");
});
