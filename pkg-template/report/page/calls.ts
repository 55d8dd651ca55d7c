// A call's arguments are JSON, which hides code in one long line and a file's name at the end of its path.

import type { ShownPiece } from "generated:types";

const GIST_LENGTH = 200;
/** All of a path but its last two parts. */
const LEADING_FOLDERS = /(?:\/[\w.@-]+){2,}(?=(?:\/[\w.@-]+){2})/g;

type Argument = [path: string, value: string];

/** The start of a piece on one line. Of a call, that is its arguments' values. */
export function gist(piece: ShownPiece): string {
	const values = fieldsOf(piece)?.map(([, value]) => value.slice(0, GIST_LENGTH).replace(LEADING_FOLDERS, "…"));
	return (values?.join(" ") ?? piece.text).slice(0, GIST_LENGTH).replace(/\s+/g, " ");
}

/** The whole text. A call with escapes in its JSON is shown field by field. */
export function readable(piece: ShownPiece): string {
	const fields = fieldsOf(piece);
	if (!fields || !piece.text.includes("\\")) return piece.text;
	return fields
		.map(([path, value]) => (path ? `${path}:${value.includes("\n") ? "\n" : " "}${value}` : value))
		.join("\n");
}

function fieldsOf({ label, text }: ShownPiece): Argument[] | undefined {
	if (!label.endsWith(" call")) return undefined;
	try {
		return flatten(JSON.parse(text), "");
	} catch {
		// The text was cut.
		return undefined;
	}
}

function flatten(value: unknown, path: string): Argument[] {
	if (typeof value !== "object" || value === null) return [[path, String(value)]];
	return Object.entries(value).flatMap(([key, field]) => flatten(field, path ? `${path}.${key}` : key));
}
