// The first catalogue, that of @earendil-works/pi-ai (MIT), and the ids in Anthropic's SDK.

import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { readJson } from "./setup.mjs";
import { runAside } from "./shell.mjs";

const PI_AI = "@earendil-works/pi-ai";
const SDK = "@anthropic-ai/sdk";

/** Installs the newest of both in a temporary folder, since the project's own copies are locked to older versions. */
export async function npmCatalogues() {
	const folder = mkdtempSync(join(tmpdir(), "catalogues-"));
	const installed = (...path) => join(folder, "node_modules", ...path);
	try {
		// Without the tag, npm would pick the newest release that names this version of Node.
		const newest = [PI_AI, SDK].map((name) => `${name}@latest`);
		runAside("npm", ["install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--loglevel=error", ...newest]);
		writeFileSync(join(folder, "all.mjs"), `export * from "${PI_AI}/providers/all";`);
		const { getBuiltinModels, getBuiltinProviders } = await import(pathToFileURL(join(folder, "all.mjs")));
		const types = readFileSync(installed(SDK, "resources/messages/messages.d.ts"), "utf8");
		return {
			version: readJson(installed(PI_AI, "package.json")).version,
			models: getBuiltinProviders().flatMap((provider) => getBuiltinModels(provider)),
			claudeIds: /^export type Model = .*/m.exec(types)[0].match(/claude-[^']+/g),
		};
	} finally {
		rmSync(folder, { recursive: true });
	}
}
