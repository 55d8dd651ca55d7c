// The published types: tsc's declarations, less the files that no public entry reaches.

import { copyFileSync, readFileSync, rmSync } from "node:fs";
import { join, posix } from "node:path";
import { readJson, runTool } from "./setup.mjs";
import { root } from "./shell.mjs";
import { typesFile } from "./types.mjs";

const emitted = join(root, "target", "declarations");
const GENERATED = "core/generated";
const RELATIVE_IMPORT = /(from |import\(|import )"(\.[^"]*)\.ts"/g;

/** Returns the text of each file, by its name in pkg/. */
export function declarations() {
	rmSync(emitted, { recursive: true, force: true });
	// Checking is the linter's job.
	runTool("typescript/bin/tsc", ["--noEmit", "false", "--emitDeclarationOnly", "--noCheck", "--outDir", emitted]);
	copyFileSync(typesFile, join(emitted, `${GENERATED}.d.ts`));

	const exported = JSON.stringify(readJson(join(root, "package.json")).exports);
	const pending = new Set(exported.match(/(?<=\.\/pkg\/types\/)[^"]+(?=\.d\.ts")/g));
	const files = new Map();
	for (const name of pending) {
		const toGenerated = `"./${posix.relative(posix.dirname(name), GENERATED)}.ts"`;
		const text = readFileSync(join(emitted, `${name}.d.ts`), "utf8").replaceAll('"generated:types"', toGenerated);
		for (const [, , path] of text.matchAll(RELATIVE_IMPORT)) pending.add(posix.join(name, "..", path));
		files.set(`types/${name}.d.ts`, text.replace(RELATIVE_IMPORT, '$1"$2.js"'));
		files.set(`types/${name}.d.cts`, text.replace(RELATIVE_IMPORT, '$1"$2.cjs"'));
	}
	return files;
}
