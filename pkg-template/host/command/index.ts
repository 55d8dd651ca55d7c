// The words that can follow `/secateur` in every host. A host gathers the facts, and the files here put them in words.

import type { Preset } from "../../core/types.ts";

export type Mode = Preset | "off";
export const MODES: readonly Mode[] = ["off", "careful", "balanced", "lean"];
export const isMode = (value: unknown): value is Mode => MODES.includes(value as Mode);

/** What each word does, in the order of a menu. Enter picks the first, so that one changes nothing. */
export const WORDS = {
	digest: "Show what the model sees of the past",
	fold: "Fold all the work so far, now that a task is done",
	careful: "Set aside the least",
	balanced: "Weigh memory against the bill (the default)",
	lean: "Set aside the most, for the lowest bill",
	off: "Stop pruning in this session",
	help: "List all this",
};

/** What a host does for each word. Each gives the text to show. */
export interface Command {
	status(): string | Promise<string>;
	digest(): string | Promise<string>;
	fold(): string | Promise<string>;
	/** Stores the choice for the session. */
	setMode(mode: Mode): unknown;
	help(): string;
}

/** Runs what the user typed after `/secateur`. `words` are all that the host takes, for the error. */
export async function answer(typed: string, command: Command, words = Object.keys(WORDS)): Promise<string> {
	if (typed === "") return command.status();
	if (typed === "digest" || typed === "fold" || typed === "help") return command[typed]();
	if (!isMode(typed)) throw new Error(`"${typed}" is not one of ${words.join(", ")}`);
	await command.setMode(typed);
	return `secateur is ${typed} for this session.`;
}

/** `own` has the host's own words with their meanings, and `closing` its last lines. */
export function describeHelp(own: [string, string][], closing: string[]): string {
	const { help, ...shared } = WORDS;
	const rows = [["", "Show what fills the context, and what was saved"] as const, ...Object.entries(shared), ...own];
	return [
		"secateur sets old steps aside when that pays. The model can recall them.",
		...rows.map(([words, meaning]) => `  /secateur ${words.padEnd(12)}${meaning}`),
		...closing,
	].join("\n");
}
