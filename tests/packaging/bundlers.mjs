// Each bundler, with no setting but its platform. Each writes main.js to a new folder, far from node_modules.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { promisify } from "node:util";
import { build } from "esbuild";
import { temporaryFolder } from "../support/index.mjs";
import { host } from "./project.mjs";

export async function esbuild(project, entry, options) {
	const outdir = temporaryFolder();
	const { warnings } = await build({
		absWorkingDir: project,
		entryPoints: { main: entry },
		bundle: true,
		outdir,
		...options,
	});
	assert.deepEqual(warnings, []);
	return outdir;
}

export async function webpack(project, entry, target) {
	const path = temporaryFolder();
	const compile = promisify(createRequire(import.meta.url)(host("webpack")));
	// Minifying the inlined wasm is slow, and the same for every target.
	const optimization = { minimize: target === "web" };
	const settings = { context: project, entry: `./${entry}`, target, output: { path }, optimization };
	const stats = await compile({ mode: "production", ...settings });
	const { errors, warnings } = stats.toJson("errors-warnings");
	const problems = [...errors, ...warnings].map(({ message }) => message);
	assert.deepEqual(
		problems.filter((message) => !/size limit|performance recommendations/.test(message)),
		[],
	);
	return path;
}
