import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { Recent } from "../../notes/recent.ts";
import { HostStore } from "../../notes/store.ts";

const deletedFolders = new Recent<true>();

/** One session's notes: a file for each, in a folder beside opencode's own sessions. */
export class NoteFiles extends HostStore {
	readonly holds = "one person";
	readonly #folder: string;

	constructor(sessionId: string) {
		super();
		const data = process.env.XDG_DATA_HOME || join(homedir(), ".local/share");
		this.#folder = join(data, "opencode", "secateur-notes", `session-${encodeURIComponent(sessionId)}`);
	}

	/** Version 0.1.0 kept the notes of all sessions in the folder above. */
	async get(key: string): Promise<string | undefined> {
		return (await noteIn(this.#folder, key)) ?? noteIn(dirname(this.#folder), key);
	}

	async set(key: string, text: string): Promise<void> {
		await mkdir(this.#folder, { recursive: true, mode: 0o700 });
		// Another process must never read half a note.
		const draft = join(this.#folder, randomUUID());
		await writeFile(draft, text, { mode: 0o600 });
		await rename(draft, pathOf(this.#folder, key));
		// The session may have been deleted while the model wrote this note.
		if (deletedFolders.get(this.#folder)) await this.deleteAll();
	}

	/** A note holds what its session held, so it goes when that does. */
	deleteAll(): Promise<void> {
		deletedFolders.set(this.#folder, true);
		return rm(this.#folder, { recursive: true, force: true });
	}
}

const pathOf = (folder: string, key: string): string => join(folder, `${encodeURIComponent(key)}.txt`);

function noteIn(folder: string, key: string): Promise<string | undefined> {
	return readFile(pathOf(folder, key), "utf8").catch((error) => {
		if (error.code !== "ENOENT") throw error;
		return undefined;
	});
}
