// Prompts, file names, model ids and results come from files. They must not steer a terminal or reorder a line.

const STEERING = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** The text on one line, with its control characters spelt out. */
export function printable(text: string): string {
	return text.replace(STEERING, escaped);
}

/** The same, but it keeps its lines and tabs. */
export function printableLines(text: string): string {
	return text.replaceAll("\r\n", "\n").replace(STEERING, (it) => (it === "\n" || it === "\t" ? it : escaped(it)));
}
