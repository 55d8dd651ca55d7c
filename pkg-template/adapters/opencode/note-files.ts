import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { HostStore } from "../../notes/keeper.ts";

/** A file for each note, beside opencode's own sessions. */
export class NoteFiles extends HostStore {
	readonly holds = "one person";
	readonly #folder = join(process.env.XDG_DATA_HOME || join(homedir(), ".local/share"), "opencode", "secateur-notes");

	get(key: string): Promise<string | undefined> {
		return readFile(this.#pathOf(key), "utf8").catch((error) => {
			if (error.code !== "ENOENT") throw error;
			return undefined;
		});
	}

	async set(key: string, text: string): Promise<void> {
		await mkdir(this.#folder, { recursive: true, mode: 0o700 });
		// Another process must never read half a note.
		const draft = join(this.#folder, randomUUID());
		await writeFile(draft, text, { mode: 0o600 });
		await rename(draft, this.#pathOf(key));
	}

	#pathOf(key: string): string {
		return join(this.#folder, `${encodeURIComponent(key)}.txt`);
	}
}
