// The first screen: the four figures, what they mean, and every reason to doubt them.

import type { Preset } from "../../core/types.ts";
import { change, count, dollars, type Total, tokens } from "../figures.ts";
import type { SessionReplay, Skipped } from "../types.ts";
import * as wording from "../wording.ts";
import { badge, type Child, disclosure, element, muted } from "./dom.ts";

export const farOffBadge = () => badge("far off its recorded bill", "caution");

export function heading(title: string, facts: string[]): HTMLElement {
	const line = facts.flatMap((fact, index) => [index > 0 && " · ", element("bdi", "", fact)]);
	return element("div", "heading", element("h1", "", title), muted(...line), element("p", "caveat", wording.CAVEAT));
}

/** `marks` stand beside the saving. */
export function tiles({ outcomes, requests }: Total, preset: Preset, marks: Child[]): HTMLElement {
	const { none, [preset]: ours } = outcomes;
	const tile = (className: string, label: string, figure: string, beside: string, ...captions: Child[]) =>
		element(
			"div",
			`tile ${className}`,
			element("h2", "", label),
			element("p", "figure", element("b", "", figure), " ", element("span", "", beside)),
			muted(...captions),
		);
	const saving = change(ours.bill, none.bill);
	const trend = saving.startsWith("+") ? "bad" : saving.startsWith("-") ? "good" : "";
	const unpruned = `No pruning: ${dollars(none.bill)} `;
	return element(
		"div",
		"tiles",
		tile(
			trend,
			`Bill with ${preset}`,
			dollars(ours.bill),
			saving,
			unpruned,
			trend === "bad" && badge("dearer", "bad"),
			...marks,
		),
		tile("", "Peak context", tokens(ours.peakTokens), "tokens", `No pruning: ${tokens(none.peakTokens)}`),
		tile("", "Batches", count(ours.batches), `in ${count(requests, "request")}`, `${wording.BATCH}.`),
		tile(ours.missedQuotes > 0 ? "bad" : "", "Missed quotes", count(ours.missedQuotes), "", `${wording.MISSED_QUOTE}.`),
	);
}

export function sessionNotices(session: SessionReplay, preset: Preset): Child[] {
	const [why, farOff] = [wording.whyDearer(session, preset), wording.farOffSentence(session)];
	const shared = wording.sharedSentence(session);
	const { none, [preset]: ours } = session.outcomes;
	const isUntouched = session.requests > 0 && !shared && ours.batches + none.summaries === 0;
	return [
		why && notice("bad", element("b", "", `Dearer with ${preset}. `), why),
		farOff && notice("caution", farOff),
		shared && notice("", shared),
		isUntouched &&
			notice("", `With ${preset}, Secateur saw no batch that would pay, so every request is sent as it was recorded.`),
		...session.warnings.map((warning) => notice("caution", element("b", "", "Warning: "), warning)),
	];
}

export function totalNotices(sessions: readonly SessionReplay[], preset: Preset): Child[] {
	const dearer = sessions.filter((session) => wording.whyDearer(session, preset)).length;
	const share = `${count(dearer)} of ${count(sessions.length, "session")} ${dearer === 1 ? "is" : "are"}`;
	const cautions = wording.totalCautions(sessions, preset);
	return [
		dearer > 0 && notice("bad", element("b", "", `${share} dearer with ${preset}. `), "The list below says why."),
		cautions.length > 0 && notice("caution", cautions.join(" ")),
	];
}

export function skippedNotice(skipped: readonly Skipped[]): Child {
	const sentence = wording.skippedSentence(skipped);
	const files = () => skipped.map(({ path, reason }) => element("p", "", element("b", "", path), `: ${reason}`));
	return sentence && disclosure("notice caution", [sentence], files, skipped.length <= 3);
}

function notice(kind: string, ...children: Child[]): HTMLElement {
	return element("p", `notice ${kind}`, ...children);
}
