// Bundles the libraries of `secateur codex` into one file with their licences, so that the package depends on none.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { root } from "./shell.mjs";

const SOURCE = "pkg-template/codex/libraries.ts";
const FILE = "codex-libraries.js";
/** `debug` would print requests, and the keys in them, if DEBUG is set. `kerberos` is optional, and not used. */
const LEFT_OUT = { debug: "module.exports = () => () => {};", kerberos: "" };
/** Some of them are CommonJS, and require Node's modules. */
const REQUIRE =
	'import { createRequire as requireFrom } from "node:module";\nconst require = requireFrom(import.meta.url);';

/** Makes the package's own code import that file. */
export const linkToLibraries = {
	name: "link-to-libraries",
	setup(bundler) {
		bundler.onResolve({ filter: /\/libraries\.ts$/ }, ({ resolveDir, path }) =>
			join(resolveDir, path) === join(root, SOURCE) ? { path: `./${FILE}`, external: true } : undefined,
		);
	},
};

const leaveOut = {
	name: "leave-out",
	setup(bundler) {
		const filter = new RegExp(`^(${Object.keys(LEFT_OUT).join("|")})$`);
		bundler.onResolve({ filter }, ({ path }) => ({ namespace: "left-out", path }));
		bundler.onLoad({ filter, namespace: "left-out" }, ({ path }) => ({ contents: LEFT_OUT[path] }));
	},
};

/** Returns the text of each file, by its name in pkg/. */
export async function bundleLibraries() {
	const { outputFiles, metafile } = await build({
		absWorkingDir: root,
		entryPoints: [SOURCE],
		bundle: true,
		minify: true,
		format: "esm",
		platform: "node",
		target: "node20",
		legalComments: "eof",
		banner: { js: `// The licences of this code are in ${FILE}.LICENSE.txt.\n${REQUIRE}` },
		plugins: [leaveOut],
		metafile: true,
		write: false,
	});
	const folders = Object.keys(metafile.inputs).flatMap(
		(path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
	);
	const licences = [...new Set(folders)]
		.sort()
		.map(licenceOf)
		.join(`\n\n${"-".repeat(80)}\n\n`);
	return new Map([
		[FILE, outputFiles[0].text],
		[`${FILE}.LICENSE.txt`, licences],
	]);
}

function licenceOf(folder) {
	const read = (file) => readFileSync(join(root, folder, file), "utf8").trim();
	const { name, version } = JSON.parse(read("package.json"));
	const papers = readdirSync(join(root, folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
	if (papers.length === 0) throw new Error(`${name} has no licence file`);
	return [`${name} ${version}`, ...papers.map(read)].join("\n\n");
}
