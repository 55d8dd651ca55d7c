// The names, terms and number formats that the terminal and the page share.

import type { Preset } from "../core/types.ts";
import type { BillParts, KeptShares, Policy, ReplayTotal, SessionReplay, Skipped } from "./types.ts";

export const PRESETS: readonly Preset[] = ["careful", "balanced", "lean"];
export const POLICIES: readonly Policy[] = ["none", "last-10", "clear-100k", "drop-100k", ...PRESETS];

export const POLICY_NAMES: Record<Policy, string> = {
	none: "no pruning",
	"last-10": "keep last 10 results",
	"clear-100k": "clear results at 100k",
	"drop-100k": "drop old calls at 100k",
	careful: "careful",
	balanced: "balanced",
	lean: "lean",
};

export const PART_NAMES: Record<keyof BillParts, string> = {
	cacheReads: "cache reads",
	rewrites: "rewrites",
	newInput: "new input",
	output: "output",
	refetches: "re-fetches",
	summaries: "summaries",
};
const PARTS = Object.keys(PART_NAMES) as (keyof BillParts)[];

export const KEPT_KINDS: readonly (keyof KeptShares)[] = ["prompts", "replies", "calls", "results"];

export const CAVEAT = "A replay prices the recorded replies. It does not show whether the task would still succeed.";
export const BATCH = "Old steps set aside together, for one rewrite of the cache";
export const MISSED_QUOTE = "An edit that quotes a line which the model could no longer see";
export const KEPT = "The share in view: prompts and replies word for word, calls sent or listed, and results whole";

export const RIVALS: Partial<Record<Policy, string>> = {
	"last-10": "All but the newest 10 tool results are masked on every request",
	"clear-100k": "Past 100k tokens, all but the newest 3 results are cleared",
	"drop-100k": "Past 100k tokens, reasoning and all but the newest calls go",
};

export function titleOf({ title, name }: SessionReplay): string {
	return title ?? name;
}

export function skippedSentence({ length }: readonly Skipped[]): string | undefined {
	if (length === 0) return undefined;
	return `${count(length, "file")} could not be replayed, and ${length === 1 ? "is" : "are"} in none of these figures.`;
}

/** The parts to show. Summaries are one only where there were any. */
export function partsOf({ explanations }: ReplayTotal): (keyof BillParts)[] {
	const hasSummaries = Object.values(explanations).some(({ parts }) => parts.summaries > 0);
	return PARTS.filter((part) => part !== "summaries" || hasSummaries);
}

export function costOf({ explanations }: ReplayTotal, policy: Policy, part: keyof BillParts): number {
	return explanations[policy].parts[part];
}

export function dollarsOf(total: ReplayTotal, policy: Policy, part: keyof BillParts): string {
	return dollars(costOf(total, policy, part), total.outcomes.none.bill);
}

export function count(number: number, noun?: string): string {
	const digits = Math.round(number).toLocaleString("en-US");
	return noun ? `${digits} ${noun}${digits === "1" ? "" : "s"}` : digits;
}

/** A small amount gets more decimals, unless they would all be zeros, or it is a part of a `whole` that needs none. */
function decimalsOf(amount: number, whole: number): number {
	return amount >= 0.00005 && amount < 0.1 && whole < 1 ? 4 : 2;
}

/** The amount that `dollars` shows. */
export function roundedDollars(amount: number, whole = 0): number {
	return Number(amount.toFixed(decimalsOf(amount, whole)));
}

export function dollars(amount: number, whole = 0): string {
	const digits = decimalsOf(amount, whole);
	const format = { minimumFractionDigits: digits, maximumFractionDigits: digits };
	return `$${roundedDollars(amount, whole).toLocaleString("en-US", format)}`;
}

export function tokens(number: number): string {
	if (number < 999.5) return count(number);
	return number < 999_500
		? `${Number((number / 1e3).toFixed(number < 9950 ? 1 : 0))}k`
		: `${Number((number / 1e6).toFixed(2))}M`;
}

/** Only what is all there is shown as 100%. */
export function percent(share: number): string {
	return `${Math.min(Math.round(share * 100), share < 1 ? 99 : 100)}%`;
}

/** How far `value` is from `base`, such as "-41%". Under 1% it has a decimal, so that a small rise shows. */
export function change(value: number, base: number): string {
	const exact = base > 0 ? (value / base - 1) * 100 : 0;
	const percent = Number(exact.toFixed(Math.abs(exact) < 1 ? 1 : 0));
	return `${percent > 0 ? "+" : ""}${percent}%`;
}
