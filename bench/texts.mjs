// Text to count: from a folder of sessions where one is given, else from what is installed.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { seeded } from "./random.mjs";

const BYTES_OF_EACH = 500_000;
/** No one file may make up much of a sample. */
const LONGEST_TEXT = 20_000;
const NODE_MODULES = fileURLToPath(new URL("../node_modules", import.meta.url));
const HAN = /\p{Script=Han}/gu;

export const KINDS = ["code", "prose", "JSON", "Chinese"];
export const bytesOf = (texts) => texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0);

const filesIn = (folder, pattern) =>
	readdirSync(folder, { recursive: true, withFileTypes: true })
		.filter((entry) => entry.isFile() && pattern.test(entry.name))
		.map((entry) => join(entry.parentPath ?? entry.path, entry.name))
		.sort();

/** For each kind, distinct texts of about the same total size, and where they came from. */
export async function samples(folder) {
	const found = folder ? sessionTexts(folder) : [];
	const result = {};
	for (const kind of KINDS) {
		const own = take(seeded(1).shuffle(found.filter((text) => kindOf(text) === kind)), BYTES_OF_EACH);
		if (bytesOf(own) >= BYTES_OF_EACH) result[kind] = { source: "sessions", texts: own };
		else if (kind === "Chinese") result[kind] = { source: "generated", texts: take(await chinese(), BYTES_OF_EACH) };
		else result[kind] = { source: "node_modules", texts: installed(kind, BYTES_OF_EACH) };
	}
	return result;
}

function take(texts, bytes) {
	const taken = new Set();
	let total = 0;
	for (const whole of texts) {
		const text = whole.slice(0, LONGEST_TEXT).toWellFormed();
		if (!taken.has(text)) total += Buffer.byteLength(text);
		taken.add(text);
		if (total >= bytes) break;
	}
	return [...taken];
}

/** Source files, Markdown or JSON of the installed packages, leaving out minified files and vocabularies. */
export function installed(kind, bytes) {
	const pattern = { code: /(?<!\.d)\.(js|ts)$/, prose: /(?<!changelog)\.mdx?$/i, JSON: /\.json$/ }[kind];
	const files = filesIn(NODE_MODULES, pattern).filter((file) => !/tiktoken|gpt-tokenizer|\.cache/.test(file));
	function* texts() {
		for (const file of seeded(2).shuffle(files)) {
			const text = readFileSync(file, "utf8");
			if (kind === "JSON" || !/^.{2000}/m.test(text)) yield text;
		}
	}
	return take(texts(), bytes);
}

/** Clauses of Chinese words from o200k's own vocabulary, the commoner words more often. */
export async function chinese() {
	const { default: vocabulary } = await import("gpt-tokenizer/bpeRanks/o200k_base");
	const words = vocabulary.filter((token) => typeof token === "string" && /^\p{Script=Han}{1,2}$/u.test(token));
	const random = seeded(3);
	const several = (low, high, make) => Array.from({ length: random.skewed(low, high) }, make).join("");
	const word = () => words[random.skewed(10, words.length) - 10];
	const clause = () => several(3, 14, word) + random.pick(["，", "，", "，", "。", "、", "。\n"]);
	return Array.from({ length: 1000 }, () => several(10, 100, clause));
}

/** Every longer string in the folder's JSON and JSON Lines files, whatever agent wrote them. */
function sessionTexts(folder) {
	const texts = new Set();
	const collect = (_key, value) => {
		// A string with no spaces is a signature or an image, which `prune` does not count as text.
		if (typeof value === "string" && value.length > 200 && /[\s，]/.test(value)) texts.add(value);
		return value;
	};
	for (const file of filesIn(folder, /\.jsonl?(\.gz)?$/)) {
		const content = (file.endsWith(".gz") ? gunzipSync(readFileSync(file)) : readFileSync(file)).toString();
		for (const record of file.includes(".jsonl") ? content.split("\n") : [content]) {
			try {
				JSON.parse(record, collect);
			} catch {
				// A blank or cut-off line has no text to offer.
			}
		}
	}
	if (texts.size === 0) throw new Error(`no text found in .json or .jsonl files under ${folder}`);
	return [...texts];
}

function kindOf(text) {
	const share = (pattern) => (text.match(pattern)?.length ?? 0) / text.length;
	if (share(HAN) > 0.2) return "Chinese";
	if (/^\s*(\[\s*)?\{\s*"/.test(text)) return "JSON";
	return share(/[{}()[\];=<>_/]/g) > 0.025 ? "code" : "prose";
}
