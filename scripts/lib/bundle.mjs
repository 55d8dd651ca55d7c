// Turns pkg-template/ into the package's JavaScript. The entries share chunks, and so one core and one wasm instance.

import { basename } from "node:path";
import { build } from "esbuild";
import { generatedModules } from "./generated.mjs";
import { bundleLibraries, linkToLibraries } from "./libraries.mjs";
import { root } from "./shell.mjs";

const ENTRIES = [
	"node",
	"inline",
	"workerd",
	"edge-light",
	"slim",
	"ai-sdk",
	"langchain",
	"openai-agents",
	"mastra",
	"replay",
	"pi",
	"opencode",
	"cli",
	"body",
];
const COMMONJS_ENTRIES = ["node", "slim", "ai-sdk", "langchain", "openai-agents", "mastra", "replay"];

const shared = {
	absWorkingDir: root,
	outdir: "pkg",
	bundle: true,
	target: "es2022",
	write: false,
	logLevel: "warning",
};

/** Returns the text of each file, by its name in pkg/. */
export async function bundle() {
	const modules = await bundleModules();
	return new Map([...modules, ...(await toCommonJs(modules)), ...(await bundleLibraries())]);
}

async function bundleModules() {
	const { outputFiles } = await build({
		...shared,
		entryPoints: ENTRIES.map((name) => `pkg-template/entry/${name}.ts`),
		format: "esm",
		platform: "neutral",
		splitting: true,
		packages: "external",
		external: ["secateur", "./secateur.wasm", "./secateur.wasm?module"],
		plugins: [generatedModules, linkToLibraries],
	});
	return byName(outputFiles);
}

/** For loaders that cannot `require` an ES module. Converting file by file keeps the chunks shared. */
async function toCommonJs(modules) {
	const converted = new Map();
	const pending = new Set(COMMONJS_ENTRIES.map((name) => `${name}.js`));
	const linkToCommonJs = {
		name: "link-to-commonjs",
		setup(bundler) {
			bundler.onResolve({ filter: /./ }, ({ path }) => {
				const local = path === "secateur" ? "./node.js" : path;
				if (!local.startsWith("./")) return { path, external: true };
				pending.add(basename(local));
				return { path: local.replace(/js$/, "cjs"), external: true };
			});
		},
	};
	for (const name of pending) {
		const contents = modules.get(name).replaceAll("import.meta.url", 'require("node:url").pathToFileURL(__filename)');
		const { outputFiles } = await build({
			...shared,
			stdin: { contents, sourcefile: name },
			format: "cjs",
			platform: "node",
			plugins: [linkToCommonJs],
		});
		converted.set(name.replace(/js$/, "cjs"), outputFiles[0].text);
	}
	return converted;
}

const byName = (files) => new Map(files.map(({ path, text }) => [basename(path), text]));
