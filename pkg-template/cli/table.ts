// What `secateur replay` prints. docs/report.md says how to read it.

import { basename } from "node:path";
import {
	change,
	count,
	dollars,
	dollarsOf,
	PART_NAMES,
	POLICIES,
	PRESETS,
	partsOf,
	type Total,
	tokens,
	totalOf,
} from "../report/figures.ts";
import { printable } from "../report/printable.ts";
import type { Outcome, Policy, SessionReplay, Skipped } from "../report/types.ts";
import * as wording from "../report/wording.ts";
import { clip, columns, USUAL_WIDTH, wrap } from "./layout.ts";

/** The list of sessions has room for one preset, so it shows the default. */
const LISTED_PRESET = "balanced";
/** Under the list, this many of the dearer sessions are explained. */
const MOST_EXPLAINED = 5;
/** A terminal with this much room for a session's title also gets its file's name. */
const ROOM_FOR_FILE_NAME = 90;
const LEGEND_INDENT = 14;
const FAR_OFF = "!";
const DEFAULT_PRICES = "?";

export function table(sessions: readonly SessionReplay[], skipped: readonly Skipped[], width?: number): string {
	const [first] = sessions;
	const total = totalOf(sessions);
	const room = Math.max(width ?? 0, USUAL_WIDTH);
	const blocks = first && sessions.length === 1 ? oneSession(first, room) : manySessions(sessions, total, room);
	const terms = { ...wording.RIVALS, batch: wording.BATCH, "missed quote": wording.MISSED_QUOTE };
	const isRepriced = sessions.some((session) => session.isRepriced);
	blocks.push(
		paragraphs([wording.skippedSentence(skipped)]),
		Object.entries(terms).map(([term, meaning]) => wrap(`${meaning}.`, term.padEnd(LEGEND_INDENT))),
		[wrap(`${wording.checkSentence(total, isRepriced)} ${wording.CAVEAT}`)],
	);
	return blocks
		.filter((lines) => lines.length > 0)
		.map((lines) => lines.map((line) => line.trimEnd()).join("\n"))
		.join("\n\n");
}

function oneSession(session: SessionReplay, width: number): string[][] {
	const title = session.title === undefined ? [] : [clip(printable(session.title), width)];
	const dearer = PRESETS.flatMap((preset) => {
		const why = wording.whyDearer(session, preset);
		return why ? [`${preset} is dearer. ${why}`] : [];
	});
	const farOff = wording.farOffSentence(session);
	return [
		[printable(session.name), ...title, wrap(printable(wording.factsOf(session).join(", ")))],
		figures(session, session.isFarOff),
		farOff ? [wrap(farOff, `${FAR_OFF} `)] : [],
		paragraphs(dearer),
		paragraphs([session.hasDefaultPrices ? "The model is unknown, so these are default prices." : undefined]),
	];
}

function manySessions(sessions: readonly SessionReplay[], total: Total, width: number): string[][] {
	const largestFirst = sessions.toSorted((a, b) => b.outcomes.none.bill - a.outcomes.none.bill);
	const facts = [count(sessions.length, "session"), count(total.requests, "request"), ...wording.pricedAs(sessions)];
	const hasFarOff = sessions.some(({ isFarOff }) => isFarOff);
	const keys = [
		...(hasFarOff ? [`${FAR_OFF} more than 25% off its recorded bill`] : []),
		...(sessions.some(({ hasDefaultPrices }) => hasDefaultPrices) ? [`${DEFAULT_PRICES} at default prices`] : []),
	];
	return [
		[...sessionList(largestFirst, width), ...(keys.length > 0 ? [keys.join("    ")] : [])],
		reasonsForDearer(largestFirst),
		[wrap(printable(`Total: ${facts.join(", ")}`)), ...figures(total, hasFarOff)],
		paragraphs(wording.totalCautions(sessions, LISTED_PRESET)),
	];
}

function sessionList(sessions: readonly SessionReplay[], width: number): string[] {
	const rows = sessions.map((session, index) => {
		const { none, [LISTED_PRESET]: ours } = session.outcomes;
		if (session.requests === 0) return [count(index + 1), "", "", "a copy", ""];
		const marks = (session.isFarOff ? FAR_OFF : "") + (session.hasDefaultPrices ? DEFAULT_PRICES : "");
		const dearer = wording.whyDearer(session, LISTED_PRESET) ? "dearer " : "";
		const saving = dearer + change(ours.bill, none.bill) + marks.padEnd(1);
		return [count(index + 1), dollars(none.bill), dollars(ours.bill), saving, count(ours.missedQuotes)];
	});
	const heads = ["", "no pruning", LISTED_PRESET, "change ", "missed"];
	const [head = "", ...lines] = columns([heads, ...rows], { gap: 1, leftAligned: 0 });
	const room = width - head.length - 2;
	const labels = sessions.map((session) => {
		const title = printable(wording.titleOf(session));
		if (room < ROOM_FOR_FILE_NAME || session.title === undefined) return clip(title, room);
		const file = clip(printable(basename(session.name)), Math.floor(room / 2));
		return `${clip(title, room - file.length - 3)} (${file})`;
	});
	return [`${head}  first prompt`, ...lines.map((line, index) => `${line}  ${labels[index]}`)];
}

/** The sessions that lost the most money, by their numbers in the list. */
function reasonsForDearer(sessions: readonly SessionReplay[]): string[] {
	const dearer = sessions.flatMap((session, index) => {
		const why = wording.whyDearer(session, LISTED_PRESET);
		const extra = session.outcomes[LISTED_PRESET].bill - session.outcomes.none.bill;
		return why ? [{ extra, line: wrap(why, `${count(index + 1)} is dearer. `) }] : [];
	});
	const lines = dearer.sort((a, b) => b.extra - a.extra).map(({ line }) => line);
	const rest = lines.splice(MOST_EXPLAINED);
	return rest.length > 0
		? [...lines, `--html and --json explain ${count(rest.length, "more dearer session")}.`]
		: lines;
}

/** A column for each policy. */
function figures(total: Total, isFarOff: boolean): string[] {
	const row = (label: string, cell: (outcome: Outcome, policy: Policy) => string) => [
		label,
		...POLICIES.map((policy) => cell(total.outcomes[policy], policy)),
	];
	const saving = ({ bill }: Outcome, policy: Policy) =>
		policy === "none" ? "" : change(bill, total.outcomes.none.bill);
	const rows = [
		row("", (_, policy) => (policy === "none" ? "no pruning" : policy)),
		row("bill", ({ bill }) => dollars(bill)),
		row(isFarOff ? `change ${FAR_OFF}` : "change", saving),
		...partsOf(total).map((part) => row(`  ${PART_NAMES[part]}`, (_, it) => dollarsOf(total, it, part))),
		row("peak context", ({ peakTokens }) => tokens(peakTokens)),
		row("batches", ({ batches }) => count(batches)),
		row("compactions", ({ summaries }) => count(summaries)),
		row("missed quotes", ({ missedQuotes }) => count(missedQuotes)),
	];
	return columns(rows, { gap: 1, leftAligned: 1 });
}

function paragraphs(sentences: (string | undefined)[]): string[] {
	return sentences.flatMap((sentence) => (sentence ? [wrap(sentence)] : []));
}
