import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import type { NoteStore } from "../../notes/store.ts";

/** A file for each note, beside opencode's own sessions. */
export function noteFiles(): NoteStore {
	const folder = join(process.env.XDG_DATA_HOME || join(homedir(), ".local/share"), "opencode", "secateur-notes");
	const pathOf = (key: string): string => join(folder, `${encodeURIComponent(key)}.txt`);
	return {
		get: (key) =>
			readFile(pathOf(key), "utf8").catch((error) => {
				if (error.code !== "ENOENT") throw error;
				return undefined;
			}),
		async set(key, text) {
			await mkdir(folder, { recursive: true, mode: 0o700 });
			// Another process must never read half a note.
			const draft = join(folder, randomUUID());
			await writeFile(draft, text);
			await rename(draft, pathOf(key));
		},
	};
}
