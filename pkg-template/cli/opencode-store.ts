// Reads opencode's own store: an SQLite database or, in older versions, a tree of JSON files. Each session comes out
// as lines of `{ info, parts }`, and the core does the rest. Only sessions, messages and parts are read.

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

/** The sessions in a database, oldest first, so that a fork comes after its parent. */
export function sessionsInDatabase(path: string): StoredSession[] {
	const rows = withDatabase(path, (database) => {
		const tables = "SELECT name FROM sqlite_master WHERE name IN ('session', 'message', 'part')";
		if (database.prepare(tables).all().length < 3)
			throw new Error(`is an SQLite database, but not opencode's; expected ${WHAT_WE_READ}`);
		const messages = "SELECT count(*) FROM message WHERE session_id = session.id";
		return database.prepare(`SELECT id, (${messages}) AS messages FROM session ORDER BY time_created, id`).all();
	});
	return rows.map(({ id = "", messages }) => ({
		id,
		bytes: Number(messages) * USUAL_MESSAGE_BYTES,
		lines: () => withDatabase(path, (database) => linesInDatabase(database, id)),
	}));
}

function linesInDatabase(database: Database, session: string): string[] {
	const messages = database.prepare("SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id");
	const parts = database.prepare("SELECT data FROM part WHERE message_id = ? ORDER BY id");
	const partsOf = (id: string) => parts.all(id).map(({ data }) => String(data));
	return messages.all(session).map(({ id = "", data }) => lineOf(id, String(data), partsOf(id)));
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
			'use a newer Node, or save a session with "opencode export ID > session.json" and replay that',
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
}

/** A row holds a message without its id. A damaged row damages only this line, which the core then names. */
function lineOf(id: string, info: string, parts: string[]): string {
	const withId = info.replace("{", () => `{"id":${JSON.stringify(id)},`);
	const json = `{"info":${withId},"parts":[${parts.join(",")}]}`;
	// JSON has line breaks only between its values.
	return `${json.replace(/[\r\n]/g, " ")}\n`;
}

/** Without any byte order mark. */
const textOf = (path: string): string => new TextDecoder().decode(readFileSync(path));

function parsed(json: string): { time?: { created?: unknown } } | undefined {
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
