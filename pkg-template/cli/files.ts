// Finds session files and reads them. Nothing here opens one for writing.

import {
	closeSync,
	createReadStream,
	existsSync,
	openSync,
	readdirSync,
	readSync,
	realpathSync,
	statSync,
} from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { unpack } from "./unpack.ts";

export interface Found {
	path: string;
	bytes: number;
	/** Named by the user, rather than met in a folder. */
	isNamed: boolean;
}

const ANY_JSON = /\.(jsonl?|ndjson)(\.gz|\.zst)?$/i;
/** The hosts keep other JSON beside their sessions. */
const JSON_LINES = /\.jsonl(\.gz|\.zst)?$/i;

export function usualFolders(): string[] {
	const folder = (variable: string, ...usual: string[]) =>
		process.env[variable]?.replace(/^~(?=$|[/\\])/, homedir) || join(homedir(), ...usual);
	const codex = folder("CODEX_HOME", ".codex");
	return [
		process.env.PI_CODING_AGENT_SESSION_DIR
			? folder("PI_CODING_AGENT_SESSION_DIR")
			: join(folder("PI_CODING_AGENT_DIR", ".pi", "agent"), "sessions"),
		join(folder("CLAUDE_CONFIG_DIR", ".claude"), "projects"),
		join(codex, "sessions"),
		join(codex, "archived_sessions"),
	];
}

/** The files at or under `paths`, each once; with no paths, those in the usual folders. */
export function findFiles(paths: string[], onError: (path: string, error: unknown) => void): Found[] {
	const wanted = paths.length > 0 ? ANY_JSON : JSON_LINES;
	const found: Found[] = [];
	const seen = new Set<string>();
	const visit = (path: string, isNamed: boolean) => {
		try {
			const stats = path === "-" ? undefined : statSync(path);
			// A pipe, as from `<(command)`, has no real path.
			const identity = stats?.isFile() || stats?.isDirectory() ? realpathSync(path) : path;
			if (seen.has(identity)) return;
			if (stats?.isDirectory()) {
				seen.add(identity);
				for (const name of readdirSync(path).sort()) {
					if (name !== "node_modules" && name !== ".git") visit(join(path, name), false);
				}
			} else if (isNamed || (stats?.isFile() && wanted.test(path))) {
				seen.add(identity);
				found.push({ path, bytes: stats?.size ?? 0, isNamed });
			}
		} catch (error) {
			const isBrokenLink = !isNamed && !wanted.test(path) && !existsSync(path);
			if (!isBrokenLink) onError(path, error);
		}
	};
	for (const path of paths.length > 0 ? paths : usualFolders().filter(existsSync)) visit(path, true);
	return found;
}

/** A file's bytes, or standard input's, unpacked. `onRead` gets how many have been read. */
export function read(path: string, onRead?: (bytes: number) => void): AsyncGenerator<Uint8Array, void> {
	async function* packed(): AsyncGenerator<Uint8Array, void> {
		const source = path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 1 << 20 });
		for await (const chunk of source) {
			onRead?.(source.bytesRead);
			yield chunk;
		}
	}
	return unpack(packed());
}

/** Whether writing a page to `path` would lose nothing but another page: `--html *.jsonl` is an easy slip. */
export function isFreeForPage(path: string): boolean {
	const stats = statSync(path, { throwIfNoEntry: false });
	if (!stats?.isFile()) return !stats?.isDirectory();
	const start = new Uint8Array(64);
	const file = openSync(path, "r");
	const length = readSync(file, start);
	closeSync(file);
	return length === 0 ? !ANY_JSON.test(path) : /^\s*<(!doctype )?html/i.test(new TextDecoder().decode(start));
}
