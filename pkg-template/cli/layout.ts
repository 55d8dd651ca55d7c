// Fits text to a terminal.

/** The width that is assumed where the output is no terminal, and that sentences wrap at. */
export const USUAL_WIDTH = 80;

const WIDE =
	/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\u30fc\uff01-\uff60]/u;
const characters = new Intl.Segmenter();

/** The start of the text, within about `width` columns. */
export function clip(text: string, width: number): string {
	let [kept, used] = ["", 0];
	for (const { segment } of characters.segment(text)) {
		used += WIDE.test(segment) ? 2 : 1;
		if (used > width) return `${kept.trimEnd()}…`;
		if (used < width) kept += segment;
	}
	return text;
}

/** A paragraph that hangs from `label`. */
export function wrap(text: string, label = ""): string {
	const lines = text.match(new RegExp(`\\S.{0,${USUAL_WIDTH - label.length - 1}}(?= |$)|\\S+`, "g")) ?? [];
	return label + lines.join(`\n${" ".repeat(label.length)}`);
}

/** Rows of cells in columns. The first `leftAligned` columns keep to the left, and the others to the right. */
export function columns(rows: string[][], { gap, leftAligned }: { gap: number; leftAligned: number }): string[] {
	const widths: number[] = [];
	for (const row of rows) {
		for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
	}
	const padded = (cell: string, at: number) =>
		at < leftAligned ? cell.padEnd(widths[at] ?? 0) : cell.padStart(widths[at] ?? 0);
	return rows.map((row) => row.map(padded).join(" ".repeat(gap)));
}
