// A made-up pi session: a coding agent adds features to an imaginary shop. Seeded, so every run gives the same file.

export const SAMPLE_NAME = "Sample session (generated, not a real recording)";

const NOUNS = "cart order invoice coupon refund shipment customer payment stock receipt address catalog".split(" ");
const VERBS = "load validate merge reserve format settle expire notify apply resolve archive price".split(" ");
const FIELDS = "total currency status createdAt quantity discount region taxRate ownerId version".split(" ");
const ASKS = [
	"Each NOUN should keep its FIELD when it is retried. Find out why it doesn't, fix it and add a test.",
	"Please move the FIELD checks out of the NOUN handlers into one place. Don't change the public API.",
	"The NOUN tests are flaky since we added FIELD. Can you get to the bottom of it?",
	"Add FIELD to the NOUN export, and keep old files readable.",
];

type Json = Record<string, unknown>;
type ToolUse = [tool: string, args: Json, result: string, isError?: boolean];

/**
 * Gives the lines of a generated pi session, to try `replay` on. It has `tasks` prompts from the user, by default 9,
 * each with some 25 steps of work.
 */
export function* sampleSession(tasks = 9): Generator<string, void> {
	const shop = new Shop();
	let time = Date.UTC(2026, 0, 12, 9);
	let records = 0;
	const record = (message: Json, seconds: number) => {
		time += Math.round(seconds * 1000);
		const place = { id: `m${records + 1}`, parentId: records++ ? `m${records - 1}` : null };
		return `${JSON.stringify({ type: "message", ...place, message: { ...message, timestamp: time } })}\n`;
	};
	const reply = (content: Json[], stopReason: string) =>
		record({ role: "assistant", content, provider: "anthropic", model: "claude-sonnet-4-5", stopReason }, 1);
	const text = (text: string) => ({ type: "text", text });

	yield `${JSON.stringify({ type: "session", version: 3, id: "sample", cwd: "/shop" })}\n`;
	for (let task = 0; task < tasks; task++) {
		const [noun, field] = [shop.pick(NOUNS), shop.pick(FIELDS)];
		const ask = shop.pick(ASKS).replace("NOUN", noun).replace("FIELD", field);
		// Now and then the user is away for longer than the cache lives.
		yield record({ role: "user", content: [text(ask)] }, task % 3 === 2 ? 1500 : shop.between(30, 200));
		for (const [name, args, result, isError = false] of shop.work(noun, field)) {
			const id = `call_${records}`;
			const remark = shop.between(0, 3) ? [] : [text(`Next I'll check how ${shop.name(noun)} treats ${field}.`)];
			yield reply([...remark, { type: "toolCall", id, name, arguments: args }], "toolUse");
			const answer = { role: "toolResult", toolCallId: id, toolName: name, content: [text(result)], isError };
			yield record(answer, shop.between(4, 25));
		}
		yield reply([text(`Done. ${shop.name(noun)} now handles ${field} in one place, and the tests pass.`)], "stop");
	}
}

class Shop {
	#seed = 20260112;
	readonly #files = new Map<string, string[]>();

	between(low: number, high: number): number {
		this.#seed = (this.#seed * 48271) % 2147483647;
		return low + (this.#seed % (high - low + 1));
	}

	pick(words: readonly string[]): string {
		return words[this.between(0, words.length - 1)] ?? "";
	}

	name(noun: string): string {
		return `${this.pick(VERBS)}${capital(noun)}${capital(this.pick(FIELDS))}`;
	}

	*work(noun: string, field: string): Generator<ToolUse> {
		let first: string | undefined;
		// Each task starts from fresh files, or a long session's would grow without end.
		this.#files.clear();
		for (let round = this.between(3, 5); round > 0; round--) {
			const paths = [...new Set(this.#times(1, 3, () => `src/${noun}/${this.pick(VERBS)}.ts`))];
			first ??= paths[0];
			yield ["grep", { pattern: field, path: `src/${noun}` }, this.#grep(paths, field)];
			for (const path of paths) yield ["read", { path }, this.#file(path).join("\n")];
			for (const path of paths.slice(0, 2)) yield this.#edit(path, noun);
			yield this.#test(noun, round > 1 && this.between(0, 1) === 1);
		}
		// A last touch, from memory of a file that was read long ago.
		if (first) yield this.#edit(first, noun);
		yield ["bash", { command: "git status --short" }, ` M src/${noun}/${this.pick(VERBS)}.ts`];
	}

	#file(path: string): string[] {
		const noun = path.split("/")[1] ?? "";
		const lines = this.#files.get(path) ?? this.#times(4, 22, () => this.#function(noun)).flat();
		this.#files.set(path, lines);
		return lines;
	}

	#function(noun: string): string[] {
		const head = `export async function ${this.name(noun)}(${noun}: ${capital(noun)}, db: Database) {`;
		return [head, ...this.#times(3, 8, () => this.#statement(noun)), `  return ${noun};`, "}", ""];
	}

	#statement(noun: string): string {
		const [field, other] = [this.pick(FIELDS), this.pick(NOUNS)];
		return this.pick([
			`  const ${field} = await db.${other}.${this.pick(VERBS)}(${noun}.id, { limit: ${this.between(2, 500)} });`,
			`  if (!${noun}.${field}) throw new ShopError("${noun} has no ${field}", ${this.between(400, 499)});`,
			`  ${noun}.${field} = await ${this.name(other)}(${noun}.${other}, db);`,
			`  log.debug("${this.pick(VERBS)} ${noun}", { id: ${noun}.id, ${field}: ${noun}.${field} });`,
		]);
	}

	#grep(paths: string[], field: string): string {
		const lines = paths.flatMap((path) => this.#file(path).map((line, index) => `${path}:${index + 1}:${line}`));
		return lines.filter((line) => line.includes(field)).join("\n") || "No matches found";
	}

	#edit(path: string, noun: string): ToolUse {
		const lines = this.#file(path);
		const at = this.between(1, lines.length - 4);
		const added = this.#times(2, 9, () => this.#statement(noun));
		const oldText = lines.splice(at, 2, ...added).join("\n");
		return ["edit", { path, oldText, newText: added.join("\n") }, `Replaced text in ${path}.`];
	}

	#test(noun: string, fails: boolean): ToolUse {
		const lines = this.#times(15, 60, () => `ok - ${this.name(noun)} (${this.between(1, 90)} ms)`);
		const frame = () => `    at ${this.name(noun)} (src/${noun}/${this.pick(VERBS)}.ts:${this.between(3, 140)})`;
		if (fails) lines.push(`not ok - ShopError: ${noun} has no ${this.pick(FIELDS)}`, ...this.#times(5, 12, frame));
		return ["bash", { command: `npm test -- ${noun}` }, lines.join("\n"), fails];
	}

	#times<T>(low: number, high: number, make: () => T): T[] {
		return Array.from({ length: this.between(low, high) }, make);
	}
}

function capital(word: string): string {
	return word.charAt(0).toUpperCase() + word.slice(1);
}
