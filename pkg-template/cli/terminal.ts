import { getSystemErrorMap } from "node:util";
import { printable } from "../report/printable.ts";

export const EXIT = { ok: 0, failed: 1, usage: 2, overLimit: 3 };

export class UsageError extends Error {}

export function complain(message: string): void {
	console.error(`secateur: ${printable(message)}`);
}

/** An error's message; for the system's errors, without the code and the call. */
export function reasonOf(error: unknown): string {
	const { errno, syscall, message } = error as NodeJS.ErrnoException;
	return (syscall && errno && getSystemErrorMap().get(errno)?.[1]) || (message ?? String(error)).replace(/\n/g, " ");
}

/** A bar on standard error, where that is a terminal. */
export class Progress {
	#drawnAt = 0;

	show(share: number, label: string): void {
		if (!process.stderr.isTTY || Date.now() - this.#drawnAt < 80) return;
		this.#drawnAt = Date.now();
		const filled = Math.round(Math.min(share, 1) * 24);
		const line = `[${"#".repeat(filled).padEnd(24, "-")}] ${Math.floor(share * 100)}% ${printable(label)}`;
		process.stderr.write(`\r${line.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`);
	}

	clear(): void {
		if (this.#drawnAt > 0) process.stderr.write("\r\x1b[K");
		this.#drawnAt = 0;
	}
}
