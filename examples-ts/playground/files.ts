// Turns what the user drops or picks into files that can be read at any later time.

import type { Skipped } from "secateur/replay";

/** A file that the user chose, itself or by its folder. */
export interface Chosen {
	path: string;
	isInFolder: boolean;
	/** A dropped file is opened anew on each call, so it is found as it is now. */
	open(): Promise<File>;
}

export interface Copy {
	path: string;
	isInFolder: boolean;
	bytes: Blob;
}

export interface Copies {
	files: Copy[];
	skipped: Skipped[];
}

/** In a folder, the command looks at the same names. */
const SESSION_NAME = /\.(jsonl?|ndjson)(\.gz|\.zst)?$/i;
const PASSED_OVER_FOLDER = /(^|\/)(node_modules|\.git)(\/|$)/;
/** `replay` refuses more, so a larger file is not worth copying. */
const MOST_BYTES = 512 * 1024 * 1024;

export function pickedFiles(files: File[]): Chosen[] {
	const chosen = files.map((file) => ({
		path: file.webkitRelativePath || file.name,
		isInFolder: Boolean(file.webkitRelativePath),
		open: async () => file,
	}));
	return chosen.filter(({ path, isInFolder }) => !isInFolder || isWanted(path));
}

/** Call it during the drop event, after which the browser takes the items away. */
export async function droppedFiles({ items }: DataTransfer): Promise<Chosen[]> {
	const found = Array.from(items, (item) => {
		const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
		if (entry?.isDirectory) return filesUnder(entry, true);
		if (!file) return [];
		// A file that comes from another page, and not from the disk, has no entry that can be opened.
		const open = async () => (entry ? fileOf(entry).catch(() => file) : file);
		return [{ path: file.name, isInFolder: false, open }];
	});
	return (await Promise.all(found)).flat();
}

async function filesUnder(entry: FileSystemEntry, isDropped = false): Promise<Chosen[]> {
	const path = entry.fullPath.replace(/^\//, "");
	if (entry.isFile) return isWanted(path) ? [{ path, isInFolder: true, open: () => fileOf(entry) }] : [];
	if (!isDropped && PASSED_OVER_FOLDER.test(path)) return [];
	const reader = (entry as FileSystemDirectoryEntry).createReader();
	const found: Chosen[] = [];
	try {
		// Each call gives only some of the entries, and the last gives none.
		for (;;) {
			const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
			if (entries.length === 0) return found;
			for (const child of entries) found.push(...(await filesUnder(child)));
		}
	} catch (error) {
		return [...found, { path, isInFolder: true, open: () => Promise.reject(error) }];
	}
}

function isWanted(path: string): boolean {
	return SESSION_NAME.test(path) && !PASSED_OVER_FOLDER.test(path);
}

function fileOf(entry: FileSystemEntry): Promise<File> {
	return new Promise((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
}

/**
 * A `File` only points at the disk, and a browser refuses to read one that has changed since it was chosen. A running
 * agent's session changes all the time, so each is copied at once, and every later replay reads the copy.
 */
export async function copy(chosen: Chosen[], signal: AbortSignal, onFile: (path: string) => void): Promise<Copies> {
	const copies: Copies = { files: [], skipped: [] };
	for (const { path, isInFolder, open } of chosen) {
		if (signal.aborted) break;
		onFile(path);
		const read = async () => {
			const file = await open();
			return file.size > MOST_BYTES ? file : new Blob([await file.arrayBuffer()]);
		};
		try {
			copies.files.push({ path, isInFolder, bytes: await read().catch(read) });
		} catch {
			copies.skipped.push({ path, reason: "the browser could not read it; if it has just changed, choose it again" });
		}
	}
	return copies;
}
