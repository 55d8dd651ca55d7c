// Each missed quote: the reply, the line that it needed, and where that was set aside.

import type { MissedLine, MissedQuote } from "generated:types";
import { count } from "../figures.ts";
import { gist } from "./calls.ts";
import { button, type Child, disclosure, element, muted, section } from "./dom.ts";
import { callOf, foldedList, idLink, markedText, pieceText } from "./pieces.ts";
import { chaptersAt, entriesAt, piecesIn } from "./requests.ts";
import { knownRows } from "./rows.ts";
import type { PageView } from "./view.ts";

const SHOWN_AT_FIRST = 5;

const rowId = (request: number) => `miss-${request}`;

export function missList(view: PageView): HTMLElement {
	const { misses } = view.detail.runs[view.preset];
	const about =
		misses.length > 0
			? "These replies edit lines that the model could no longer have seen. It would have had to fetch them again."
			: `No recorded edit quotes a line that ${view.preset} had set aside.`;
	const caption = muted(`${about} Other uses of what was set aside do not show in a replay.`);
	if (view.place.miss !== undefined) knownRows().set(rowId(view.place.miss), true);
	const rows = foldedList(
		misses,
		(_, index) => index < SHOWN_AT_FIRST,
		({ request }) => [rowId(request)],
		(miss) => missRow(view, miss),
		(hidden) => count(hidden.length, "more missed quote"),
	);
	return section("misses", "Missed quotes", caption, misses.length > 0 && rows);
}

function missRow(view: PageView, miss: MissedQuote): HTMLElement {
	const summary = [
		element("b", "", `Request ${count(miss.request + 1)}`),
		element("code", "preview", miss.lines[0]?.text),
		element("span", "muted", count(miss.count, "line")),
	];
	const row = disclosure(rowId(miss.request), "missed", summary, () => [story(view, miss)]);
	let wasOpen = row.open;
	row.addEventListener("toggle", () => {
		if (row.open) scrollToMarks(row);
		// This also fires for a row that was drawn open, which is no move of the reader's.
		if (!row.isConnected || row.open === wasOpen) return;
		wasOpen = row.open;
		if (row.open || view.place.miss === miss.request) view.remember({ miss: row.open ? miss.request : undefined });
	});
	return row;
}

function story(view: PageView, miss: MissedQuote): HTMLElement {
	const { detail } = view;
	const marked = miss.lines.map(({ text }) => text);
	const reply = piecesIn(detail.replies.slice(miss.request, miss.request + 1)).flatMap((index) => {
		const piece = detail.pieces[index];
		const isRelevant = piece?.label === "assistant" || miss.lines.some(({ call }) => call === index);
		return piece?.text && isRelevant ? [element("h5", "", piece.label), pieceText(detail, piece, marked)] : [];
	});
	const firstOfEachSource = miss.lines.filter(
		(line, index) => miss.lines.findIndex(({ source }) => source === line.source) === index,
	);
	const untold = miss.count - miss.lines.length;
	return element(
		"div",
		"sides",
		element(
			"div",
			"sent",
			element("h4", "", "The reply"),
			...reply,
			untold > 0 && muted(`Beside the marked lines, it missed ${count(untold)} more.`),
			button(`See request ${count(miss.request + 1)}`, () => view.showRequest(miss.request), "link"),
		),
		element(
			"div",
			"replaced",
			element("h4", "", "Where the line was set aside"),
			...firstOfEachSource.flatMap((line) => whereSetAside(view, miss, line, marked)),
		),
	);
}

function whereSetAside(view: PageView, miss: MissedQuote, line: MissedLine, marked: string[]): Child[] {
	const { detail } = view;
	const source = detail.pieces[line.source];
	const call = callOf(detail, source);
	const gap = miss.request - line.setAsideAt;
	const when = gap > 0 ? `${count(gap, "request")} before this reply` : "just before this reply";
	return [
		element("h5", "", source?.label, " ", call && element("span", "muted", gist(call))),
		markedText(line.around, marked),
		element(
			"p",
			"",
			`It was ${fateOf(view, line)} at `,
			button(`request ${count(line.setAsideAt + 1)}`, () => view.showRequest(line.setAsideAt), "link"),
			`, ${when}. `,
			source?.id !== undefined && element("span", "", "The original: ", idLink(detail, line.source)),
		),
	];
}

function fateOf({ detail, preset }: PageView, { source, setAsideAt }: MissedLine): string {
	const run = detail.runs[preset];
	const original = detail.pieces[source]?.standsFor ?? source;
	const chapter = chaptersAt(run, setAsideAt).findIndex(({ replaces }) =>
		replaces.some(([start, end]) => start <= original && original < end),
	);
	if (chapter >= 0) return `folded into chapter ${chapter + 1}`;
	const entry = entriesAt(detail, run, setAsideAt).find((it) => it.original === original);
	return entry?.sent === undefined ? "left out" : "cut down to a stub";
}

/** A long call has a box of its own, in which the missed line may be far down. */
function scrollToMarks(row: HTMLElement): void {
	for (const box of row.querySelectorAll("pre")) {
		const mark = box.querySelector("mark");
		if (mark && box.scrollTop === 0) box.scrollTop = mark.offsetTop - box.clientHeight / 3;
	}
}
