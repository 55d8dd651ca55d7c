// Reads the `.env` in Codex's home as Codex does. Node's parser and npm's have other rules for `$`, `#` and quotes.

/** A line, and then its comment. A line goes on while a quote is open. */
const LINE = /((?:\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<=\S)#|[^\n"'\\#])*)(?:(?<!\S)#[^\n]*)?(?:\n|$)/gsy;
const ASSIGNMENT = /^(?:export\s+)?([A-Za-z_][\w.]*)\s*=\s*(.*)$/s;
/** Without braces a name ends even at `_`, and the sign that ends it is plain text. */
const VARIABLE = /^\$(?:\{(?<braced>[^}]*)\}|(?!\{)(?<bare>[\p{Alphabetic}\p{N}]*)(?<text>[^$]?))/u;
const ESCAPE = /^\\(?<text>[\\'"$ ])|^\\(?<newline>n)/;
const QUOTED_PIECES = [VARIABLE, ESCAPE, /^(?<text>[^"\\$]+)/, /^(?<quote>")/];
const BARE_PIECES = [VARIABLE, ESCAPE, /^(?<text>[^"'\\$ \t]+)/, /^(?<quote>")/, /^'(?<text>[^']*)'/];

/** What the file adds to `env`, the environment that Codex is started with. A faulty line adds nothing. */
export function variablesIn(dotenv: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
	const added = new Map<string, string>();
	// Codex takes none of its own variables from the file, but a later line can use one.
	const ignored = new Map<string, string>();
	const lookUp = (name: string) => added.get(name) ?? env[name] ?? ignored.get(name) ?? "";
	// To Codex a byte order mark is no space, so it spoils the first line.
	for (const [, line = ""] of dotenv.replace(/^\ufeff/, "?").matchAll(LINE)) {
		const [, name, text = ""] = line.trim().match(ASSIGNMENT) ?? [];
		const value = text.startsWith("#") ? "" : expanded(text, lookUp);
		if (name && value !== undefined) (/^CODEX_/i.test(name) ? ignored : added).set(name, value);
	}
	return Object.fromEntries(added);
}

function expanded(source: string, lookUp: (name: string) => string): string | undefined {
	let [rest, value, isQuoted] = [source, "", false];
	while (rest) {
		const pieces = isQuoted ? QUOTED_PIECES : BARE_PIECES;
		const piece = pieces.map((pattern) => rest.match(pattern)).find(Boolean);
		if (!piece) return undefined;
		const { braced, bare, text = "", newline, quote } = piece.groups ?? {};
		const name = braced ?? bare;
		value += (name ? lookUp(name) : "") + (newline ? "\n" : text);
		if (quote) isQuoted = !isQuoted;
		rest = rest.slice(piece[0].length);
	}
	return isQuoted ? undefined : value;
}
