// Each chat is a JSON file of `UIMessage[]`. Put your database here.
import { existsSync, mkdtempSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { UIMessage } from "ai";

export const folder = process.env.CHATS_FOLDER ?? mkdtempSync(join(tmpdir(), "chats-"));

const fileOf = (userId: string, chatId: string): string =>
	join(folder, `${encodeURIComponent(userId)},${encodeURIComponent(chatId)}.json`);

export async function loadChat(userId: string, chatId: string): Promise<UIMessage[]> {
	const file = fileOf(userId, chatId);
	return existsSync(file) ? JSON.parse(await readFile(file, "utf8")) : [];
}

export async function saveChat(userId: string, chatId: string, messages: UIMessage[]): Promise<void> {
	await writeFile(fileOf(userId, chatId), JSON.stringify(messages));
}
