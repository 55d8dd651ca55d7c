// The names, sums and number formats that the terminal and the page share.

import type { Preset } from "../core/types.ts";
import type { Outcome, Policy, SessionReplay } from "./types.ts";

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

export type Total = Pick<SessionReplay, "requests" | "outcomes" | "check">;

export function totalOf(sessions: readonly Total[]): Total {
	const sum = (of: (session: Total) => number) => sessions.reduce((total, session) => total + of(session), 0);
	const outcome = (policy: Policy): Outcome => ({
		bill: sum(({ outcomes }) => outcomes[policy].bill),
		peakTokens: sessions.reduce((peak, { outcomes }) => Math.max(peak, outcomes[policy].peakTokens), 0),
		batches: sum(({ outcomes }) => outcomes[policy].batches),
		summaries: sum(({ outcomes }) => outcomes[policy].summaries),
		missedQuotes: sum(({ outcomes }) => outcomes[policy].missedQuotes),
	});
	const check = {
		requests: sum(({ check }) => check?.requests ?? 0),
		recorded: sum(({ check }) => check?.recorded ?? 0),
		replayed: sum(({ check }) => check?.replayed ?? 0),
	};
	return {
		requests: sum(({ requests }) => requests),
		outcomes: Object.fromEntries(POLICIES.map((policy) => [policy, outcome(policy)])) as Total["outcomes"],
		check: check.requests > 0 ? check : null,
	};
}

export function count(number: number, noun?: string): string {
	const digits = Math.round(number).toLocaleString("en-US");
	return noun ? `${digits} ${noun}${digits === "1" ? "" : "s"}` : digits;
}

export function dollars(amount: number): string {
	const digits = amount > 0 && amount < 0.1 ? 4 : 2;
	return `$${amount.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

export function tokens(number: number): string {
	if (number < 999.5) return count(number);
	return number < 999_500
		? `${Number((number / 1e3).toFixed(number < 9950 ? 1 : 0))}k`
		: `${Number((number / 1e6).toFixed(2))}M`;
}

/** How far `value` is from `base`, such as "-41%". */
export function change(value: number, base: number): string {
	const percent = base > 0 ? Math.round((value / base - 1) * 100) : 0;
	return `${percent > 0 ? "+" : ""}${percent}%`;
}

export function checkSentence({ check }: Total): string {
	if (!check) return "No usage was recorded, so the bill could not be checked against it.";
	const { requests, recorded, replayed } = check;
	return (
		`Without pruning, input replays at ${dollars(replayed)}: ${change(replayed, recorded)} from the ` +
		`${dollars(recorded)} of usage recorded for ${count(requests, "request")}.`
	);
}

export const CAVEAT = "A replay prices the recorded replies. It does not show whether the task would still succeed.";
