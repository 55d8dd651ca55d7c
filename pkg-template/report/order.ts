/**
 * The order in which `secateur replay` takes a folder's files, for `sort`: by name, one folder level at a time. A request
 * that several files hold is billed to the first, so the same order gives the same totals. The parts of a path are
 * separated by "/".
 */
export function compareSessionPaths(a: string, b: string): number {
	// No name holds a NUL, and it comes before every other character.
	const [left, right] = [a.replaceAll("/", "\0"), b.replaceAll("/", "\0")];
	return left < right ? -1 : Number(left > right);
}
