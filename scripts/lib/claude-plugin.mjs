// Makes pkg/claude-code/: a plugin that holds our mod, and a marketplace that lists it, so that it can be installed.

import { join } from "node:path";
import { build } from "esbuild";
import { generatedModules } from "./generated.mjs";
import { readJson } from "./setup.mjs";
import { root } from "./shell.mjs";

/** The host wants each key that a mod stores to be declared. */
const STATE_TYPES = `declare module "claude-code" {
	interface PluginState {
		secateur: { session: { mode?: string; folds?: string[]; transcripts?: string[] } };
	}
}
`;

/** Returns the content of each file, by its name in pkg/. A mod may load no file from outside its own folder. */
export async function claudePlugin(wasm) {
	const { outputFiles } = await build({
		absWorkingDir: root,
		entryPoints: ["pkg-template/claude-code/register.ts"],
		inject: ["pkg-template/claude-code/text-encoder.ts"],
		bundle: true,
		format: "esm",
		platform: "neutral",
		target: "es2022",
		write: false,
		logLevel: "warning",
		plugins: [generatedModules],
	});
	const { name, version, description, license } = readJson(join(root, "package.json"));
	const preset = {
		type: "string",
		title: "Preset",
		description: "How much to set aside: careful the least, lean the most",
		options: ["careful", "balanced", "lean"],
		default: "balanced",
	};
	const json = (value) => `${JSON.stringify(value, null, "\t")}\n`;
	const files = {
		".claude-plugin/plugin.json": json({
			name,
			version,
			description,
			license,
			types: "./state.d.ts",
			userConfig: { preset },
		}),
		".claude-plugin/marketplace.json": json({ name, description, owner: { name }, plugins: [{ name, source: "./" }] }),
		"state.d.ts": STATE_TYPES,
		"hooks/hooks.json": json({ modules: ["./register.js"] }),
		"hooks/register.js": outputFiles[0].text,
		"hooks/secateur.wasm": wasm,
	};
	return Object.entries(files).map(([path, content]) => [`claude-code/${path}`, content]);
}
