// The first screen: the four figures, what they mean, and every reason to doubt them.

import type { Preset } from "../../core/types.ts";
import { BATCH, CAVEAT, change, count, dollars, MISSED_QUOTE, skippedSentence, tokens } from "../figures.ts";
import type { Advice, Overview, PageSession, ReplayTotal, Skipped } from "../types.ts";
import { badge, type Child, disclosure, element, muted } from "./dom.ts";

export function heading(title: string, facts: string[]): HTMLElement {
	const line = facts.flatMap((fact, index) => [index > 0 && " · ", element("bdi", "", fact)]);
	// It takes the keyboard's focus when the page changes.
	const head = Object.assign(element("h1", "", title), { tabIndex: -1 });
	return element("div", "heading", head, muted(...line), element("p", "caveat", CAVEAT));
}

/** `marks` stand beside the saving. */
export function tiles({ outcomes, requests }: ReplayTotal, preset: Preset, marks: Child[]): HTMLElement {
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
		tile("", "Batches", count(ours.batches), `in ${count(requests, "request")}`, `${BATCH}.`),
		tile(ours.missedQuotes > 0 ? "bad" : "", "Missed quotes", count(ours.missedQuotes), "", `${MISSED_QUOTE}.`),
	);
}

export function adviceNotice({ preset, verdict, reason }: Advice): HTMLElement {
	return notice(preset ? "good" : "", element("b", "", `${verdict} `), reason);
}

export function sessionNotices(session: PageSession, preset: Preset): Child[] {
	const why = session.explanations[preset].whyDearer;
	const { none, [preset]: ours } = session.outcomes;
	const isUntouched = session.requests > 0 && session.sharedRequests + ours.batches + none.summaries === 0;
	// The warnings stand here in full, and one of them tells of the prices.
	const notices = session.notices.filter(({ code }) => code !== "warnings" && code !== "default-prices");
	return [
		why && notice("bad", element("b", "", `Dearer with ${preset}. `), why),
		cautions(notices),
		isUntouched &&
			notice("", `With ${preset}, Secateur saw no batch that would pay, so every request is sent as it was recorded.`),
		...session.warnings.map((warning) => notice("caution", element("b", "", "Warning: "), warning)),
	];
}

export function totalNotices(sessions: readonly PageSession[], notices: Overview["notices"], preset: Preset): Child[] {
	const dearer = sessions.filter(({ explanations }) => explanations[preset].whyDearer).length;
	const share = `${count(dearer)} of ${count(sessions.length, "session")} ${dearer === 1 ? "is" : "are"}`;
	return [
		dearer > 0 && notice("bad", element("b", "", `${share} dearer with ${preset}. `), "The list below says why."),
		cautions(notices),
	];
}

function cautions(notices: Overview["notices"]): Child {
	return notices.length > 0 && notice("caution", notices.map(({ message }) => message).join(" "));
}

export function skippedNotice(skipped: readonly Skipped[]): Child {
	const sentence = skippedSentence(skipped);
	const files = () => skipped.map(({ path, reason }) => element("p", "", element("b", "", path), `: ${reason}`));
	return sentence && disclosure("skipped", "notice caution", [sentence], files, skipped.length <= 3);
}

function notice(kind: string, ...children: Child[]): HTMLElement {
	return element("p", `notice ${kind}`, ...children);
}
