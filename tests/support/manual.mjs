// Reads the manual's pages, for the tests that run and check what they show.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/lib/shell.mjs";

/** The Markdown files of the manual in a checkout or an installed package, by their paths from there. */
export function pagesIn(folder = root) {
	const docs = readdirSync(join(folder, "docs"), { recursive: true }).filter((name) => name.endsWith(".md"));
	return ["README.md", "CHANGELOG.md", ...docs.map((name) => `docs/${name}`)];
}

/** A page's blocks of code in one language, in order. */
export function blocksOf(page, language) {
	const blocks = readFileSync(join(root, page), "utf8").matchAll(/^```(\w*)\n(.*?)^```/gms);
	return [...blocks].filter(([, named]) => named === language).map(([, , code]) => code);
}
