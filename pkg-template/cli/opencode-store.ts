// Reads opencode's own store: an SQLite database or, in older versions, a tree of JSON files. Each session comes out
// with one message to a line, and the core does the rest. Only sessions, messages and parts are read.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { WHAT_WE_READ } from "../report/replay.ts";

export interface StoredSession {
	id: string;
	/** About how large it is. */
	bytes: number;
	lines(): Iterable<string>;
}

/** What is used of `node:sqlite`, which the types of Node 20 lack. */
interface Database {
	prepare(sql: string): { all(...parameters: string[]): Record<string, string>[] };
	close(): void;
}
interface Sqlite {
	DatabaseSync: new (path: string, options: { readOnly: boolean }) => Database;
}

/** opencode may hold a lock for a moment. */
const BUSY_TIMEOUT_MS = 5000;
/** The progress bar needs a size, and a true one would mean reading the whole store twice. */
const USUAL_MESSAGE_BYTES = 5000;

export const DATABASE_NAME = /^opencode.*\.db$/;

/** The two generations of tables. opencode 2 copies the old sessions into its own, and leaves the old tables behind. */
const SCHEMAS = [
	{ sessions: "session", messages: "message", linesOf: linesInVersion1 },
	{ sessions: "session_v2", messages: "session_message", linesOf: linesInVersion2 },
];

/** The sessions in a database, oldest first, so that a fork comes after its parent. */
export function sessionsInDatabase(path: string): StoredSession[] {
	const found = new Map<string, StoredSession & { created: number }>();
	withDatabase(path, (database) => {
		const schemas = SCHEMAS.filter((it) => hasTable(database, it.sessions) && hasTable(database, it.messages));
		if (schemas.length === 0) throw new Error(`is an SQLite database, but not opencode's; expected ${WHAT_WE_READ}`);
		for (const { sessions, messages, linesOf } of schemas) {
			const count = `SELECT count(*) FROM ${messages} WHERE session_id = ${sessions}.id`;
			const rows = database.prepare(`SELECT *, (${count}) AS count FROM ${sessions} ORDER BY id`).all();
			for (const { id = "", time_created, revert, count } of rows) {
				const isNotYetCopied = found.has(id) && Number(count) === 0;
				if (isNotYetCopied) continue;
				const lines = () => [...withDatabase(path, (database) => linesOf(database, id)), ...undoLine(revert)];
				found.set(id, { id, created: Number(time_created), bytes: Number(count) * USUAL_MESSAGE_BYTES, lines });
			}
		}
	});
	return [...found.values()].sort((one, other) => one.created - other.created);
}

function hasTable(database: Database, name: string): boolean {
	return database.prepare("SELECT name FROM sqlite_master WHERE name = ?").all(name).length > 0;
}

function linesInVersion1(database: Database, session: string): string[] {
	const messages = database.prepare("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id");
	const parts = database.prepare("SELECT data FROM part WHERE message_id = ? ORDER BY id");
	const partsOf = (id: string) => parts.all(id).map(({ data }) => String(data));
	return messages.all(session).map(({ id = "", data }) => lineOf(id, String(data), partsOf(id)));
}

function linesInVersion2(database: Database, session: string): string[] {
	const messages = database.prepare("SELECT id, type, data FROM session_message WHERE session_id = ? ORDER BY seq");
	// Only the later releases have this table, and they use it for only some replies.
	const parts = hasTable(database, "session_part")
		? database.prepare("SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal")
		: undefined;
	return messages.all(session).map(({ id = "", type = "", data }) => {
		const message = withField(withField(String(data), "id", JSON.stringify(id)), "type", JSON.stringify(type));
		const rows = parts?.all(id).map(({ data }) => data) ?? [];
		return oneLine(rows.length > 0 ? withField(message, "parts", `[${rows.join(",")}]`) : message);
	});
}

function withDatabase<T>(path: string, work: (database: Database) => T): T {
	// With no write-ahead log the file is complete, and `immutable` keeps SQLite from making files beside it.
	const location = existsSync(`${path}-wal`) ? path : `${pathToFileURL(path)}?immutable=1`;
	const database = new (sqlite().DatabaseSync)(location, { readOnly: true });
	try {
		database.prepare(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`).all();
		return work(database);
	} finally {
		database.close();
	}
}

function sqlite(): Sqlite {
	const { emitWarning } = process;
	// Node 22 warns that the module is experimental, which the user can do nothing about.
	process.emitWarning = () => {};
	const module = process.getBuiltinModule?.("node:sqlite");
	process.emitWarning = emitWarning;
	if (module) return module as Sqlite;
	throw new Error(
		`opencode's database needs Node 22.15 or later, and this is ${process.version}; ` +
			'use a newer Node, or replay the output of "opencode export ID" (in opencode 2, "opencode session export ID")',
	);
}

export function isTree(folder: string): boolean {
	return existsSync(join(folder, "part")) && namesIn(join(folder, "message")).some((name) => name.startsWith("ses_"));
}

/** The sessions in a tree, oldest first. A session's id counts down with time. */
export function sessionsInTree(folder: string): StoredSession[] {
	const ids = namesIn(join(folder, "message")).filter((name) => name.startsWith("ses_"));
	return ids.reverse().map((id) => ({
		id,
		bytes: namesIn(join(folder, "message", id)).length * USUAL_MESSAGE_BYTES,
		lines: () => linesInTree(folder, id),
	}));
}

function* linesInTree(folder: string, session: string): Iterable<string> {
	// The earliest versions kept the parts of each session in a folder of its own.
	const partsFolder = existsSync(join(folder, "part", session)) ? join(folder, "part", session) : join(folder, "part");
	const messages = jsonFilesIn(join(folder, "message", session)).map((path) => {
		const info = textOf(path);
		return { id: basename(path, ".json"), info, created: Number(parsed(info)?.time?.created) };
	});
	// The time in an id starts again from zero every two years, so the ids only settle ties.
	if (messages.every(({ created }) => created > 0)) messages.sort((one, other) => one.created - other.created);
	for (const { id, info } of messages) {
		const parts = jsonFilesIn(join(partsFolder, id)).map(textOf);
		yield lineOf(id, info, parts);
	}
	const infos = namesIn(join(folder, "session")).map((project) => join(folder, "session", project, `${session}.json`));
	for (const path of infos.filter(existsSync)) yield* undoLine(JSON.stringify(parsed(textOf(path))?.revert));
}

/** Tells the core from where the user has undone the session, in the words of an export. */
const undoLine = (revert: string | undefined): string[] => (revert ? [oneLine(`{"info":{"revert":${revert}}}`)] : []);

/** A row holds a message without its id. */
function lineOf(id: string, info: string, parts: string[]): string {
	return oneLine(`{"info":${withField(info, "id", JSON.stringify(id))},"parts":[${parts.join(",")}]}`);
}

/** Rows are joined as text. A damaged row then damages only its own line, which the core names. */
function withField(object: string, name: string, json: string): string {
	return object.replace("{", () => `{"${name}":${json},`);
}

/** JSON has line breaks only between its values. */
const oneLine = (json: string): string => `${json.replace(/[\r\n]/g, " ")}\n`;

/** Without any byte order mark. */
const textOf = (path: string): string => new TextDecoder().decode(readFileSync(path));

function parsed(json: string): { time?: { created?: unknown }; revert?: unknown } | undefined {
	try {
		return JSON.parse(json);
	} catch {
		return undefined;
	}
}

export function namesIn(folder: string): string[] {
	return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder).sort() : [];
}

function jsonFilesIn(folder: string): string[] {
	return namesIn(folder)
		.filter((name) => name.endsWith(".json") && !name.startsWith("."))
		.map((name) => join(folder, name));
}
