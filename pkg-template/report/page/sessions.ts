import type { Preset } from "../../core/types.ts";
import { change, count, dollars, titleOf, tokens } from "../figures.ts";
import type { PageSession } from "../types.ts";
import { badge, button, type Child, cell, element, reasonRow, section, table } from "./dom.ts";

const BADGES: Record<string, string> = {
	"far-off": "far off its recorded bill",
	"default-prices": "default prices",
	"was-pruned": "recorded with pruning on",
	"was-cleared": "already cut down",
	"several-models": "several models",
	warnings: "warning",
};

/** What stands beside a session's saving. */
export function marksOf({ notices }: PageSession): Child[] {
	return notices.map(({ code }) => BADGES[code] && badge(BADGES[code], "caution"));
}

/** A row for each session, the largest bill first. */
export function sessionList(
	sessions: readonly PageSession[],
	preset: Preset,
	onChoose: (index: number) => void,
): HTMLElement {
	const largestFirst = [...sessions.entries()].sort(([, a], [, b]) => b.outcomes.none.bill - a.outcomes.none.bill);
	const rows = largestFirst.flatMap(([index, session]) => {
		const { none, [preset]: ours } = session.outcomes;
		const why = session.explanations[preset].whyDearer;
		const shared = session.notices.find(({ code }) => code === "shared-requests")?.message;
		const name = cell(
			"session",
			Object.assign(
				button(titleOf(session), () => onChoose(index), "link"),
				{ id: `session-${index}` },
			),
			session.title !== undefined && element("small", "file", element("bdi", "", session.name)),
			...marksOf(session),
		);
		const figures = [
			cell("roomy-only", count(session.requests)),
			cell("roomy-only", dollars(none.bill)),
			cell("", dollars(ours.bill)),
			cell(why ? "bad" : "", change(ours.bill, none.bill)),
			cell("wide-only", `${tokens(none.peakTokens)} → ${tokens(ours.peakTokens)}`),
			cell(ours.missedQuotes > 0 ? "bad" : "muted", count(ours.missedQuotes)),
		];
		const row = element("tr", "", name, ...(session.requests > 0 ? figures : []));
		return why || shared ? [row, reasonRow("", why && badge("dearer", "bad"), why, " ", shared)] : [row];
	});
	const heads: Parameters<typeof table>[0] = [
		["Session"],
		["Requests", "roomy-only"],
		["No pruning", "roomy-only"],
		[preset],
		["Change"],
		["Peak", "wide-only"],
		["Missed quotes"],
	];
	return section("sessions", "Sessions", table(heads, rows));
}
