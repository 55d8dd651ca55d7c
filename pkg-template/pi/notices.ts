import type { Context } from "./host.ts";
import { printable } from "./words.ts";

export const causeOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export function show(ctx: Context, text: string, level: "info" | "warning" = "info"): void {
	try {
		if (ctx.hasUI) ctx.ui.notify(text, level);
		else process.stderr.write(`${text}\n`);
	} catch {
		// The context of a closed session throws on every use, and there is no one left to tell.
	}
}

/** Warnings, each given once: hooks run on every request. */
export class Notices {
	readonly #given = new Set<string>();

	warn(ctx: Context, topic: string, text: string): void {
		if (this.#given.has(topic)) return;
		this.#given.add(topic);
		show(ctx, `secateur: ${printable(text)}`, "warning");
	}

	/** Runs `work` so that nothing is thrown into the host, now or through a promise that it returns. */
	guard<T>(ctx: Context, topic: string, work: () => T): T | undefined {
		const skip = (error: unknown): undefined => {
			this.warn(ctx, topic, `${topic} failed and was skipped: ${causeOf(error)}`);
			return undefined;
		};
		try {
			const result = work();
			return result instanceof Promise ? (result.catch(skip) as T) : result;
		} catch (error) {
			return skip(error);
		}
	}
}
