// A made-up coding task: source files for the host's real tools to read, and a model that works through them.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const FILES = 200;
const WORDS = "order invoice ledger parcel route batch cursor quota tenant schema buffer ticket".split(" ");

export const REQUEST = "Audit every module under src and note what each one exports.";
export const sourcePath = (index) => `src/module${String(index).padStart(3, "0")}.txt`;

/** From 2 to 8 kB, and no two alike. */
export function source(index) {
	const word = (offset) => WORDS[(index * 7 + offset) % WORDS.length];
	const lines = Array.from({ length: 18 + ((index * 37) % 55) }, (_, line) => {
		const name = `${word(line)}_${word(line * 5 + 1)}_${index}`;
		return `export const ${name} = (${word(line + 2)}) => check(${word(line + 2)}, ${index * 131 + line}); // keeps the ${word(line + 3)} in order`;
	});
	return `// module ${index}: naïve café, 模块, 🌿\n${lines.join("\n")}\n`;
}

export function writeSources(folder) {
	mkdirSync(join(folder, "src"));
	for (let index = 0; index < FILES; index++) writeFileSync(join(folder, sourcePath(index)), source(index));
}

/** Reads, with a note written now and then. */
export function steps(from, to) {
	return Array.from({ length: to - from }, (_, offset) => {
		const index = from + offset;
		const input = { path: `notes/note${index}.md`, content: `Modules up to ${index} export only checks.\n`.repeat(12) };
		return index % 10 === 9
			? { id: `toolu_step${index}`, text: `Noting what I found up to module ${index}.`, call: "write", input }
			: { id: `toolu_step${index}`, call: "read", input: { path: sourcePath(index) } };
	});
}

/** Gives the answers in order. One that is a function is called as the script itself is, and may give several. */
export function inOrder(...answers) {
	const queue = answers.flat();
	return (...asked) => {
		const next = queue.shift() ?? { status: 400, error: "the script has ended" };
		const [answer, ...later] = [typeof next === "function" ? next(...asked) : next].flat();
		queue.unshift(...later);
		return answer;
	};
}
