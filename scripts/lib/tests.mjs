import { readdirSync } from "node:fs";
import { join } from "node:path";
import { root } from "./shell.mjs";

export const NATIVE_TESTS = ["cargo", ["test"]];

/** The command that runs every test file under these folders, `concurrency` files at a time. */
export function nodeTests(folders, { concurrency }) {
	const flags = ["--test", `--test-concurrency=${concurrency}`, "--test-reporter=spec"];
	return [process.execPath, [...flags, ...folders.flatMap(testFiles)]];
}

function testFiles(folder) {
	return readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
		const path = join(folder, entry.name);
		if (entry.isDirectory()) return entry.name === "node_modules" ? [] : testFiles(path);
		return entry.name.endsWith(".test.mjs") ? [path] : [];
	});
}
