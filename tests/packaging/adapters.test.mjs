// An adapter must load the wasm by itself, in a program that never imports the main entry.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exec } from "../support/index.mjs";
import { esbuild } from "./bundlers.mjs";
import { createProject, env, runtimes, withoutRequireOfModules } from "./project.mjs";

const project = await createProject();

const HOSTS = { langchain: ["langchain"], "openai-agents": ["@openai/agents"] };

/** Writes a program that loads one adapter, by `import` or by `require`, and runs its check. */
function writeProgram(adapter, load) {
	const modules = [`secateur/${adapter}`, ...(HOSTS[adapter] ?? [])];
	const loaded = ["import('./adapters.js')", ...modules.map((name) => `${load}("${name}")`)];
	const name = `only-${adapter}.${load === "import" ? "mjs" : "cjs"}`;
	writeFileSync(
		join(project, name),
		`Promise.all([${loaded}]).then(([{ checks }, ...rest]) => checks["${adapter}"](...rest));`,
	);
	return name;
}

for (const adapter of ["ai-sdk", "langchain", "openai-agents", "mastra", "replay"]) {
	for (const [name, [command, ...args]] of Object.entries(runtimes)) {
		test(`${name} imports and requires secateur/${adapter}`, async () => {
			for (const load of ["import", "require"]) {
				await exec(command, [...args, writeProgram(adapter, load)], { cwd: project, env });
			}
		});
	}

	test(`a bundle of secateur/${adapter} holds the wasm`, async () => {
		const cwd = await esbuild(project, writeProgram(adapter, "import"), { platform: "node" });
		await exec(process.execPath, ["main.js"], { cwd });
	});
}

// `ai` itself is an ES module only.
for (const adapter of ["langchain", "openai-agents", "mastra", "replay"]) {
	test(`secateur/${adapter} loads as CommonJS`, async () => {
		await exec(process.execPath, [...withoutRequireOfModules, writeProgram(adapter, "require")], { cwd: project });
	});
}
