// The modules that exist only at build time. pkg-template/generated.d.ts declares them.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build, transform } from "esbuild";
import { root } from "./shell.mjs";
import { bindingsFolder } from "./wasm.mjs";

const licenceOf = (name, title) =>
	`/*! Includes ${title}.\n\n${readFileSync(join(root, "node_modules", name, "LICENSE"), "utf8")}\n*/`;

const modules = {
	/** wasm-bindgen's glue holds one instance in module state. Inside a function, each instance gets its own. */
	async glue() {
		const source = readFileSync(join(bindingsFolder, "secateur_bg.js"), "utf8");
		const { code } = await transform(source, { format: "iife", globalName: "glue" });
		return `export function createGlue() {\n${code}\nreturn { ...glue };\n}`;
	},

	"wasm-base64"() {
		return `export default "${readFileSync(join(bindingsFolder, "secateur_bg.wasm"), "base64")}";`;
	},

	/** The part of pako that unpacks. The package has no dependencies, so it carries this. */
	async pako() {
		const { outputFiles } = await build({
			stdin: { contents: 'export { Inflate } from "pako";', resolveDir: root },
			bundle: true,
			minify: true,
			format: "esm",
			banner: { js: licenceOf("pako", "pako, a port of zlib by Jean-loup Gailly and Mark Adler") },
			write: false,
		});
		return outputFiles[0].text;
	},

	/** The report's script and styles as text, so that the page needs no other file. */
	async page() {
		const { outputFiles } = await build({
			absWorkingDir: root,
			entryPoints: ["pkg-template/report/page.ts"],
			outdir: "page",
			bundle: true,
			minify: true,
			format: "iife",
			target: "es2022",
			banner: { js: licenceOf("uplot", "uPlot") },
			write: false,
		});
		const text = (extension) => JSON.stringify(outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? "");
		return `export const script = ${text(".js")};\nexport const style = ${text(".css")};`;
	},
};

export const generatedModules = {
	name: "generated",
	setup(bundler) {
		bundler.onResolve({ filter: /^generated:/ }, ({ path }) => ({ namespace: "generated", path: path.split(":")[1] }));
		bundler.onLoad({ filter: /./, namespace: "generated" }, async ({ path }) => ({ contents: await modules[path]() }));
	},
};
