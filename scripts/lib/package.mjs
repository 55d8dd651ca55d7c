import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { declarations } from "./declarations.mjs";
import { installPackages } from "./setup.mjs";
import { root } from "./shell.mjs";
import { splitOffTypes } from "./types.mjs";
import { bindingsFolder, buildWasm } from "./wasm.mjs";

/** Joins the compiled crate and pkg-template/ in pkg/. `dev` gives up a fast, small wasm for a quick build. */
export async function buildPackage({ dev = false } = {}) {
	installPackages();
	buildWasm({ dev });
	splitOffTypes();
	// Imported late, since it needs the packages just installed.
	const { bundle } = await import("./bundle.mjs");
	const { claudePlugin } = await import("./claude-plugin.mjs");
	const wasm = readFileSync(join(bindingsFolder, "secateur_bg.wasm"));
	const files = [["secateur.wasm", wasm], ...(await bundle()), ...(await claudePlugin(wasm)), ...declarations()];

	rmSync(join(root, "pkg"), { recursive: true, force: true });
	for (const [name, content] of files) {
		const path = join(root, "pkg", name);
		mkdirSync(dirname(path), { recursive: true });
		writeFileSync(path, content, { mode: name === "cli.js" ? 0o755 : 0o644 });
	}
}
