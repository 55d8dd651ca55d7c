// The names, sums and number formats that the terminal and the page share.

import type { Preset } from "../core/types.ts";
import type { BillParts, Outcome, Policy, SessionReplay } from "./types.ts";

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

export type Total = Pick<SessionReplay, "requests" | "outcomes" | "explanations" | "check">;

/** The parts to show. The host's summaries are one only where there were any. */
export function partsOf({ explanations }: Total): (keyof BillParts)[] {
	const hasSummaries = Object.values(explanations).some(({ parts }) => parts.summaries > 0);
	return PARTS.filter((part) => part !== "summaries" || hasSummaries);
}

export function costOf({ explanations }: Total, policy: Policy, part: keyof BillParts): number {
	return explanations[policy].parts[part];
}

export function totalOf(sessions: readonly Total[]): Total {
	const sum = (of: (session: Total) => number) => sessions.reduce((total, session) => total + of(session), 0);
	const outcome = (policy: Policy): Outcome => ({
		bill: sum(({ outcomes }) => outcomes[policy].bill),
		peakTokens: sessions.reduce((peak, { outcomes }) => Math.max(peak, outcomes[policy].peakTokens), 0),
		batches: sum(({ outcomes }) => outcomes[policy].batches),
		summaries: sum(({ outcomes }) => outcomes[policy].summaries),
		missedQuotes: sum(({ outcomes }) => outcomes[policy].missedQuotes),
	});
	const explanation = (policy: Policy) => ({
		parts: Object.fromEntries(PARTS.map((part) => [part, sum((session) => costOf(session, policy, part))])),
	});
	const byPolicy = (make: (policy: Policy) => unknown) =>
		Object.fromEntries(POLICIES.map((policy) => [policy, make(policy)]));
	const check = {
		requests: sum(({ check }) => check?.requests ?? 0),
		recorded: sum(({ check }) => check?.recorded ?? 0),
		replayed: sum(({ check }) => check?.replayed ?? 0),
	};
	return {
		requests: sum(({ requests }) => requests),
		outcomes: byPolicy(outcome) as Total["outcomes"],
		explanations: byPolicy(explanation) as Total["explanations"],
		check: check.requests > 0 ? check : null,
	};
}

export function dollarsOf(total: Total, policy: Policy, part: keyof BillParts): string {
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

/** How far `value` is from `base`, such as "-41%". Under 1% it has a decimal, so that a small rise shows. */
export function change(value: number, base: number): string {
	const exact = base > 0 ? (value / base - 1) * 100 : 0;
	const percent = Number(exact.toFixed(Math.abs(exact) < 1 ? 1 : 0));
	return `${percent > 0 ? "+" : ""}${percent}%`;
}
