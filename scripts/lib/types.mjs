// The TypeScript types of the options and results. tsify derives them from the Rust types, and wasm-bindgen writes them
// beside the binding's functions. They are split off here, since users see the types and never the binding.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { bindingsFolder } from "./wasm.mjs";

/** What tsconfig.json calls "generated:types". */
export const typesFile = join(bindingsFolder, "types.d.ts");

/** A top-level type or interface, with its comment. */
const DECLARATION = /^(?:\/\*\*(?:(?!\*\/).)*\*\/\n)?export (?:type (\w+).*?;|interface (\w+).*?^\})$/gms;
/** The types that a caller writes, rather than reads. */
const INPUT_NAME = /(Options|Overrides|Query|Settings)$/;

export function splitOffTypes() {
	const bindingsFile = join(bindingsFolder, "secateur.d.ts");
	const source = readFileSync(bindingsFile, "utf8");
	const found = [...source.matchAll(DECLARATION)].map(([text, alias, name]) => ({ text, name: alias ?? name }));
	const types = found.map(({ text, name }) => (INPUT_NAME.test(name) ? asInput(text) : text));
	writeFileSync(typesFile, `// Generated from the Rust types.\n\n${types.join("\n\n")}\n`);
	const imports = `import type { ${found.map(({ name }) => name).join(", ")} } from "./types.js";\n`;
	writeFileSync(bindingsFile, imports + source.replace(DECLARATION, ""));
}

/** An optional field also takes `undefined`, for `exactOptionalPropertyTypes`, and an array may be read-only. */
function asInput(declaration) {
	return declaration
		.replace(/^( +\w+\?: .+?)( \| undefined)?;$/gm, "$1 | undefined;")
		.replace(/\?: (\w+\[\])/g, "?: readonly $1");
}
