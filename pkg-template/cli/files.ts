// Finds session files and reads them, and writes the report. Nothing here opens a session for writing.

import {
	closeSync,
	createReadStream,
	existsSync,
	fchmodSync,
	fstatSync,
	openSync,
	readdirSync,
	readSync,
	realpathSync,
	statSync,
	writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import type { SessionFile } from "../report/bytes.ts";
import { compareSessionPaths } from "../report/order.ts";
import {
	DATABASE_NAME,
	isTree,
	namesIn,
	type StoredSession,
	sessionsInDatabase,
	sessionsInTree,
} from "./opencode-store.ts";
import { unpack } from "./unpack.ts";

export interface Found {
	/** For a session in opencode's store: the store's path, `#` and the session's id. */
	path: string;
	bytes: number;
	/** Named by the user, rather than met in a folder. */
	isNamed: boolean;
	/** `onRead` gets how many bytes have been read. */
	open(onRead: (bytes: number) => void): SessionFile;
}

const ANY_JSON = /\.(jsonl?|ndjson)(\.gz|\.zst)?$/i;
/** The hosts keep other JSON beside their sessions. */
const JSON_LINES = /\.jsonl(\.gz|\.zst)?$/i;

const SQLITE_HEADER = "SQLite format 3\0";

function folder(variable: string, ...usual: string[]): string {
	return process.env[variable]?.replace(/^~(?=$|[/\\])/, homedir) || join(homedir(), ...usual);
}

function foldersOfFiles(): string[] {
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

const opencodeFolder = (): string => join(folder("XDG_DATA_HOME", ".local", "share"), "opencode");

export const usualFolders = (): string[] => [...foldersOfFiles(), opencodeFolder()];

/** opencode's folder also holds whole checkouts, so it is not searched. */
function opencodeStores(): string[] {
	const data = opencodeFolder();
	const databases = process.env.OPENCODE_DB
		? [process.env.OPENCODE_DB]
		: namesIn(data).filter((it) => DATABASE_NAME.test(it));
	const earliest = namesIn(join(data, "project")).map((project) => join("project", project, "storage", "session"));
	return [...databases, "storage", ...earliest].map((path) => resolve(data, path));
}

/** The sessions at or under `paths`, each once; with no paths, those in the usual folders. */
export function findFiles(paths: string[], onError: (path: string, error: unknown) => void): Found[] {
	const wanted = paths.length > 0 ? ANY_JSON : JSON_LINES;
	const found: Found[] = [];
	const seen = new Set<string>();
	const addStore = (path: string, sessions: StoredSession[]) => {
		for (const { id, bytes, lines } of sessions) {
			// opencode left its tree in place when it moved the sessions into its database.
			if (!seen.has(id)) found.push({ path: `${path}#${id}`, bytes, isNamed: false, open: lines });
			seen.add(id);
		}
	};
	const visit = (path: string, isNamed: boolean) => {
		try {
			const stats = path === "-" ? undefined : statSync(path);
			// A pipe, as from `<(command)`, has no real path.
			const identity = stats?.isFile() || stats?.isDirectory() ? realpathSync(path) : path;
			if (seen.has(identity)) return;
			if (stats?.isDirectory() && isTree(path)) {
				seen.add(identity);
				addStore(path, sessionsInTree(path));
			} else if (
				stats?.isFile() &&
				(isNamed || DATABASE_NAME.test(basename(path))) &&
				startOf(path).startsWith(SQLITE_HEADER)
			) {
				seen.add(identity);
				addStore(path, sessionsInDatabase(identity));
			} else if (stats?.isDirectory()) {
				seen.add(identity);
				for (const name of readdirSync(path).sort(compareSessionPaths)) {
					if (name !== "node_modules" && name !== ".git") visit(join(path, name), false);
				}
			} else if (isNamed || (stats?.isFile() && wanted.test(path))) {
				seen.add(identity);
				found.push({ path, bytes: stats?.size ?? 0, isNamed, open: (onRead) => read(path, onRead) });
			}
		} catch (error) {
			const isBrokenLink = !isNamed && !wanted.test(path) && !existsSync(path);
			if (!isBrokenLink) onError(path, error);
		}
	};
	const places = paths.length > 0 ? paths : [...foldersOfFiles(), ...opencodeStores()].filter(existsSync);
	for (const path of places) visit(path, true);
	return found;
}

/** A file's bytes, or standard input's, unpacked. `onRead` gets how many have been read. */
export function read(path: string, onRead?: (bytes: number) => void): AsyncIterable<Uint8Array> {
	async function* packed(): AsyncIterable<Uint8Array> {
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
	const start = startOf(path);
	return start === "" ? !ANY_JSON.test(path) : /^\s*<(!doctype )?html/i.test(start);
}

/** For its owner alone, since a session's own mode says too little: its folder is often what keeps others out. */
export function writePrivately(path: string, text: string): void {
	const file = openSync(path, "w", 0o600);
	// The mode above is only for a new file. A device, such as the terminal, is not ours to change.
	if (fstatSync(file).isFile()) fchmodSync(file, 0o600);
	writeFileSync(file, text);
	closeSync(file);
}

function startOf(path: string): string {
	const start = new Uint8Array(64);
	const file = openSync(path, "r");
	const length = readSync(file, start);
	closeSync(file);
	return new TextDecoder().decode(start.subarray(0, length));
}
