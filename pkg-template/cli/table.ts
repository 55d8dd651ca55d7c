// What `secateur replay` prints. docs/guides/replaying.md says how to read it.

import { basename } from "node:path";
import type { Preset } from "../core/types.ts";
import * as terms from "../report/figures.ts";
import { change, count, dollars, dollarsOf, percent, tokens } from "../report/figures.ts";
import { printable } from "../report/printable.ts";
import { overviewOf } from "../report/replay.ts";
import type { Outcome, Policy, ReplayTotal, SessionReplay, Skipped } from "../report/types.ts";
import { clip, columns, USUAL_WIDTH, wrap } from "./layout.ts";

/** Under the list, this many of the dearer sessions are explained. */
const MOST_EXPLAINED = 5;
/** A terminal with this much room for a session's title also gets its file's name. */
const ROOM_FOR_FILE_NAME = 90;
const LEGEND_INDENT = 14;
const FAR_OFF = "!";
const DEFAULT_PRICES = "?";
const MARKS: Record<string, string> = { "far-off": `${FAR_OFF} `, "default-prices": `${DEFAULT_PRICES} ` };

/** The list of sessions has room for one `preset`. */
export function table(sessions: SessionReplay[], skipped: Skipped[], preset: Preset, width = 0): string {
	const { total, advice, facts, notices, checkSentence } = overviewOf(sessions);
	const room = Math.max(width, USUAL_WIDTH);
	const [first] = sessions;
	const hasFarOff = sessions.some(({ isFarOff }) => isFarOff);
	const about = printable(facts.join(", "));
	const largestFirst = sessions.toSorted((a, b) => b.outcomes.none.bill - a.outcomes.none.bill);
	const blocks =
		first && sessions.length === 1
			? [[...heading(first, room), wrap(about)], figures(total, hasFarOff), dearerPresets(first)]
			: [
					sessionList(largestFirst, preset, room),
					dearerSessions(largestFirst, preset),
					[wrap(`Total: ${count(sessions.length, "session")}, ${about}`), ...figures(total, hasFarOff)],
				];
	const legend = { ...terms.RIVALS, batch: terms.BATCH, "missed quote": terms.MISSED_QUOTE, kept: terms.KEPT };
	blocks.push(
		notices.map(({ code, message }) => wrap(printable(message), MARKS[code])),
		[wrap(terms.skippedSentence(skipped) ?? "")],
		Object.entries(legend).map(([term, meaning]) => wrap(`${meaning}.`, term.padEnd(LEGEND_INDENT))),
		[wrap(`${checkSentence} ${terms.CAVEAT}`)],
		[advice.verdict, wrap(advice.reason)],
	);
	const paragraphs = blocks.map((lines) => lines.map((line) => line.trimEnd()).join("\n"));
	return paragraphs.filter(Boolean).join("\n\n");
}

function heading({ name, title }: SessionReplay, width: number): string[] {
	return title === undefined ? [printable(name)] : [printable(name), clip(printable(title), width)];
}

function dearerPresets({ explanations }: SessionReplay): string[] {
	return terms.PRESETS.flatMap((preset) => {
		const why = explanations[preset].whyDearer;
		return why ? [wrap(`${preset} is dearer. ${why}`)] : [];
	});
}

function sessionList(sessions: readonly SessionReplay[], preset: Preset, width: number): string[] {
	const rows = sessions.map((session, index) => {
		const { none, [preset]: ours } = session.outcomes;
		if (session.requests === 0) return [count(index + 1), "", "", "a copy", ""];
		const marks = (session.isFarOff ? FAR_OFF : "") + (session.hasDefaultPrices ? DEFAULT_PRICES : "");
		const dearer = session.explanations[preset].whyDearer ? "dearer " : "";
		const saving = dearer + change(ours.bill, none.bill) + marks.padEnd(1);
		return [count(index + 1), dollars(none.bill), dollars(ours.bill), saving, count(ours.missedQuotes)];
	});
	const heads = ["", "no pruning", preset, "change ", "missed"];
	const [head = "", ...lines] = columns([heads, ...rows], { gap: 1, leftAligned: 0 });
	const room = width - head.length - 2;
	const labels = sessions.map((session) => {
		const title = printable(terms.titleOf(session));
		if (room < ROOM_FOR_FILE_NAME || session.title === undefined) return clip(title, room);
		const file = clip(printable(basename(session.name)), Math.floor(room / 2));
		return `${clip(title, room - file.length - 3)} (${file})`;
	});
	return [`${head}  first prompt`, ...lines.map((line, index) => `${line}  ${labels[index]}`)];
}

/** The sessions that lost the most money, by their numbers in the list. */
function dearerSessions(sessions: readonly SessionReplay[], preset: Preset): string[] {
	const dearer = sessions.flatMap((session, index) => {
		const why = session.explanations[preset].whyDearer;
		const extra = session.outcomes[preset].bill - session.outcomes.none.bill;
		return why ? [{ extra, line: wrap(why, `${count(index + 1)} is dearer. `) }] : [];
	});
	const lines = dearer.sort((a, b) => b.extra - a.extra).map(({ line }) => line);
	const rest = lines.splice(MOST_EXPLAINED);
	return rest.length > 0
		? [...lines, `--html and --json explain ${count(rest.length, "more dearer session")}.`]
		: lines;
}

/** A column for each policy. */
function figures(total: ReplayTotal, isFarOff: boolean): string[] {
	const row = (label: string, cell: (outcome: Outcome, policy: Policy) => string) => [
		label,
		...terms.POLICIES.map((policy) => cell(total.outcomes[policy], policy)),
	];
	const saving = ({ bill }: Outcome, policy: Policy) =>
		policy === "none" ? "" : change(bill, total.outcomes.none.bill);
	const rows = [
		row("", (_, policy) => (policy === "none" ? "no pruning" : policy)),
		row("bill", ({ bill }) => dollars(bill)),
		row(isFarOff ? `change ${FAR_OFF}` : "change", saving),
		...terms.partsOf(total).map((part) => row(`  ${terms.PART_NAMES[part]}`, (_, it) => dollarsOf(total, it, part))),
		row("peak context", ({ peakTokens }) => tokens(peakTokens)),
		row("batches", ({ batches }) => count(batches)),
		row("compactions", ({ summaries }) => count(summaries)),
		row("  simulated", ({ simulatedSummaries }) => count(simulatedSummaries)),
		row("missed quotes", ({ missedQuotes }) => count(missedQuotes)),
		...terms.KEPT_KINDS.map((kind) => row(`${kind} kept`, ({ kept }) => percent(kept[kind]))),
	];
	return columns(rows, { gap: 1, leftAligned: 1 });
}
