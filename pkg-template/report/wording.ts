// The sentences that the terminal and the page share.

import type { Preset } from "../core/types.ts";
import { change, count, dollars, type Total } from "./figures.ts";
import type { Policy, SessionReplay, Skipped } from "./types.ts";

export const CAVEAT = "A replay prices the recorded replies. It does not show whether the task would still succeed.";
export const BATCH = "Old steps set aside together, for one rewrite of the cache";
export const MISSED_QUOTE = "An edit that quotes a line which the model could no longer see";

export const RIVALS: Partial<Record<Policy, string>> = {
	"last-10": "All but the newest 10 tool results are masked on every request",
	"clear-100k": "Past 100k tokens, all but the newest 3 results are cleared",
	"drop-100k": "Past 100k tokens, reasoning and all but the newest calls go",
};

export function titleOf({ title, name }: SessionReplay): string {
	return title ?? name;
}

export function factsOf(session: SessionReplay): string[] {
	const { source, model, recordedModel, isRepriced, requests } = session;
	const recorded = (isRepriced ? recordedModel : model) ?? "no model recorded";
	return [source, recorded, ...pricedAs([session]), count(requests, "request")];
}

/** What the sessions were priced as, if not as they were recorded. */
export function pricedAs(sessions: readonly SessionReplay[]): string[] {
	const models = sessions.filter(({ isRepriced }) => isRepriced).map(({ model }) => model ?? "the given profile");
	return [...new Set(models)].map((model) => `priced as ${model}`);
}

export function whyDearer({ explanations }: Total, policy: Policy): string | undefined {
	return explanations[policy].whyDearer;
}

export function checkSentence({ check }: Total, isRepriced: boolean): string {
	if (!check) return "No usage was recorded, so the bill could not be checked against it.";
	const { requests, recorded, replayed } = check;
	return (
		`Without pruning${isRepriced ? ", and at the recorded model's prices" : ""}, input replays at ` +
		`${dollars(replayed)}: ${change(replayed, recorded)} from the ${dollars(recorded)} of usage recorded for ` +
		`${count(requests, "request")}.`
	);
}

export function farOffSentence({ isFarOff, check }: SessionReplay): string | undefined {
	if (!isFarOff || !check) return undefined;
	return (
		`The replay is ${change(check.replayed, check.recorded)} from this session's recorded bill, so do not rely on ` +
		"its saving. The host or the provider did something that the file does not show."
	);
}

export function sharedSentence({ requests, sharedRequests }: SessionReplay): string | undefined {
	if (!sharedRequests) return undefined;
	if (requests === 0) return "All its requests are counted in another session.";
	return `${count(sharedRequests, "more request")} ${sharedRequests === 1 ? "is" : "are"} counted in another session.`;
}

/** What a total's reader must know about the sessions in it. */
export function totalCautions(sessions: readonly SessionReplay[], preset: Preset): string[] {
	const cautions: string[] = [];
	const add = (some: SessionReplay[], one: string, many: string) => {
		if (some.length > 0) cautions.push(`${count(some.length, "session")} ${some.length === 1 ? one : many}.`);
	};
	const farOff = sessions.filter(({ isFarOff }) => isFarOff);
	const trusted = sessions.filter(({ isFarOff }) => !isFarOff);
	const bill = (policy: Policy) => trusted.reduce((sum, { outcomes }) => sum + outcomes[policy].bill, 0);
	const rest = trusted.length > 0 ? `; for the others, ${preset} gives ${change(bill(preset), bill("none"))}` : "";
	add(farOff, `is more than 25% off its recorded bill${rest}`, `are more than 25% off their recorded bills${rest}`);
	const guessed = sessions.filter(({ hasDefaultPrices }) => hasDefaultPrices);
	add(guessed, "is at default prices, its model being unknown", "are at default prices, their models being unknown");
	// Default prices come with a warning of their own.
	const warned = sessions.filter(({ warnings, hasDefaultPrices }) => warnings.length > (hasDefaultPrices ? 1 : 0));
	add(warned, "has a warning", "have warnings");
	return cautions;
}

export function skippedSentence({ length }: readonly Skipped[]): string | undefined {
	if (length === 0) return undefined;
	return `${count(length, "file")} could not be replayed, and ${length === 1 ? "is" : "are"} in none of these figures.`;
}
