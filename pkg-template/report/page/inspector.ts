// One request as the model would get it, with the originals beside whatever stands in their place.

import type { Detail, PolicyRun, ShownChapter } from "generated:types";
import { count, tokens } from "../figures.ts";
import { badge, button, type Child, disclosure, element, muted, section } from "./dom.ts";
import { foldedList, pieceRow, pieceRowId, pieceText, tokensIn } from "./pieces.ts";
import { chaptersAt, entriesAt, piecesIn, type SentPart, sentAt, sizeAt } from "./requests.ts";
import { knownRows } from "./rows.ts";
import type { PageView } from "./view.ts";

/** Of a long list, these many rows show at first: at its start, at its end, and among the new edits. */
const SHOWN = { first: 2, last: 4, newEdits: 8, replaced: 40 };
/** Fewer tokens than this may come from rounding. */
const FEWEST_UNSEEN_TOKENS = 500;
const SIDE_REQUEST = "A side request: it did not hold the history, and every policy is billed for it as recorded.";

/** The request that the inspector opens on, unless the reader has chosen one. */
export function inspectedRequest({ detail, preset, place }: PageView): number {
	const last = detail.times.length - 1;
	return Math.min(place.request ?? detail.runs[preset].batches[0] ?? last, last);
}

export function inspector(view: PageView): HTMLElement {
	const run = view.detail.runs[view.preset];
	const { length } = view.detail.times;
	const slider = Object.assign(element("input"), { type: "range", min: 1, max: length, ariaLabel: "Request" });
	const shown = element("div", "request");
	const current = () => slider.valueAsNumber - 1;
	const earlierBatch = () => run.batches.findLast((batch) => batch < current());
	const laterBatch = () => run.batches.find((batch) => batch > current());

	function show(request: number): void {
		slider.valueAsNumber = request + 1;
		// A button that is truly disabled would drop the keyboard's focus.
		previous.ariaDisabled = String(earlierBatch() === undefined);
		next.ariaDisabled = String(laterBatch() === undefined);
		shown.replaceChildren(element("div", "", ...requestParts(view, run, request)));
	}

	function move(request: number | undefined): void {
		if (request === undefined) return;
		show(request);
		view.remember({ request });
	}

	const previous = button("‹ batch", () => move(earlierBatch()));
	const next = button("batch ›", () => move(laterBatch()));
	// The address changes only when the drag ends, since browsers limit how often it may.
	slider.oninput = () => show(current());
	slider.onchange = () => move(current());
	show(inspectedRequest(view));
	return section("inspector", "What the model sees", element("div", "scrubber", previous, slider, next), shown);
}

function requestParts(view: PageView, run: PolicyRun, request: number): Child[] {
	const { detail } = view;
	const reply = piecesIn(detail.replies.slice(request, request + 1));
	const replyRows = [
		element("h3", "", "The recorded reply"),
		...reply.map((piece) => pieceRow(detail, request, piece)),
	];
	if (detail.sideRequests.includes(request)) return [...caption(view, run, request), muted(SIDE_REQUEST), ...replyRows];
	const chapters = chaptersAt(run, request);
	const hasNewChapter = chapters.some((chapter) => chapter.request === request);
	const isOpen = (chapter: ShownChapter) =>
		chapter === chapters.at(-1) && (hasNewChapter || !run.batches.includes(request));
	const summary = sentAt(detail.runs.none, request).find((it) => detail.pieces[it]?.label === "host's summary");
	const isHostsOwn = summary !== undefined && detail.pieces[summary]?.id === undefined;
	return [
		...caption(view, run, request),
		unseenCaption(detail, run, request),
		chapters.length > 0 && element("h3", "", "The digest"),
		...chapters.map((chapter, index) =>
			chapterBlock(detail, chapter, chapters.slice(0, index), request, isOpen(chapter)),
		),
		element("h3", "", chapters.length > 0 ? "The rest of the request" : "The request"),
		entryList(detail, request, entriesAt(detail, run, request)),
		...replyRows,
		isHostsOwn && element("h3", "", "Without pruning, the older history is compacted to this"),
		isHostsOwn &&
			element("div", "rows", pieceRow(detail, request, summary, detail.runs.none.summaries.includes(request))),
	];
}

function caption({ detail, preset, showMiss }: PageView, run: PolicyRun, request: number): Child[] {
	const [cached, rewritten] = [run.cached[request] ?? 0, run.rewritten[request] ?? 0];
	const fresh = (run.written[request] ?? 0) - rewritten;
	const time = detail.times[request];
	const compaction = detail.recordedSummaries.includes(request) ? "host's" : "simulated";
	const isMiss = run.misses.some((miss) => miss.request === request);
	return [
		element(
			"p",
			"caption",
			element("b", "", `Request ${count(request + 1)} of ${count(detail.times.length)} `),
			run.batches.includes(request) && badge("batch", "good"),
			detail.runs.none.summaries.includes(request) && badge(`${compaction} compaction`, "caution"),
			isMiss && button("missed quote", () => showMiss(request), "badge bad"),
			time ? element("span", "muted", new Date(time).toLocaleString()) : undefined,
		),
		muted(
			`${tokens(sizeAt(run, request))} tokens with ${preset}: ${tokens(cached)} cached, `,
			`${tokens(rewritten)} rewritten, ${tokens(fresh)} new. `,
			`Without pruning: ${tokens(sizeAt(detail.runs.none, request))}.`,
		),
	];
}

/** Says why the rows below add up to less than the request. */
function unseenCaption({ pieces }: Detail, run: PolicyRun, request: number): Child {
	const sent = sentAt(run, request).flatMap((index) => pieces[index] ?? []);
	const seen = sent.reduce((sum, piece) => sum + (piece.label === "not in the file" ? 0 : piece.tokens), 0);
	const unseen = sizeAt(run, request) - seen;
	const what = "the system prompt, the tools, and whatever else the provider counted";
	return unseen >= FEWEST_UNSEEN_TOKENS && muted(`About ${tokens(unseen)} are not shown: ${what}.`);
}

function chapterBlock(
	detail: Detail,
	chapter: ShownChapter,
	earlier: ShownChapter[],
	request: number,
	isOpen: boolean,
): HTMLElement {
	const replaced = piecesIn(chapter.replaces);
	const isNew = chapter.request === request;
	const sizes = `${tokensIn(detail, [chapter.piece])} tokens in place of ${tokensIn(detail, replaced)}`;
	const origin = chapter.mergesChapters ? "shrunk from older chapters" : "written";
	const summary = [
		element("b", "", `Chapter ${earlier.length + 1} `),
		isNew && badge("new", "good"),
		element("span", "muted", `${sizes}, ${origin} at request ${count(chapter.request + 1)}`),
	];
	const contents = () => {
		const piece = detail.pieces[chapter.piece];
		const sent = element("div", "sent", element("h4", "", "What the model reads"), piece && pieceText(detail, piece));
		const originals = element(
			"div",
			"replaced",
			element("h4", "", "What it replaced"),
			replacedList(detail, request, replaced, earlier),
		);
		return [element("div", "sides", sent, originals)];
	};
	// Another model or preset may have folded the row that is being read.
	const holdsOpenRow = replaced.some((original) => knownRows().get(pieceRowId(detail, request, original)));
	const id = `request-${request}-chapter-${earlier.length}`;
	return disclosure(id, isNew ? "chapter new" : "chapter", summary, contents, isOpen || holdsOpenRow);
}

/** A step that is still needed, such as the read of a file that is being edited, outlasts the chapter that tells of it. */
function replacedList(detail: Detail, request: number, replaced: number[], earlier: ShownChapter[]): HTMLElement {
	const toldUntil = Math.max(0, ...earlier.flatMap(({ replaces }) => replaces.map(([, end]) => end)));
	const list = (originals: number[]) =>
		foldedList(
			originals,
			(_, index) => index < SHOWN.replaced,
			(original) => [pieceRowId(detail, request, original)],
			(original) => pieceRow(detail, request, original),
			(hidden) => `${count(hidden.length, "more part")}, ${tokensIn(detail, hidden)} tokens`,
		);
	const older = replaced.filter((original) => original < toldUntil);
	return element(
		"div",
		"originals",
		list(replaced.filter((original) => original >= toldUntil)),
		older.length > 0 && element("h5", "", "Older steps, kept until then. An earlier chapter may tell of them."),
		list(older),
	);
}

function entryList(detail: Detail, request: number, entries: SentPart[]): HTMLElement {
	const newEdits = new Set(entries.filter(({ isNewEdit }) => isNewEdit).slice(0, SHOWN.newEdits));
	const isShown = (entry: SentPart, index: number) =>
		index < SHOWN.first || index >= entries.length - SHOWN.last || newEdits.has(entry);
	const row = ({ original, sent, isNewEdit, isGoneAnyway }: SentPart) => {
		if (sent === original) return pieceRow(detail, request, original);
		const absence = isGoneAnyway ? "not sent without pruning either" : "not sent";
		const standIn = sent === undefined ? muted(absence) : pieceRow(detail, request, sent);
		const left = element("div", "sent", isNewEdit && badge("new", "good"), standIn);
		return element("div", "sides edit", left, element("div", "replaced", pieceRow(detail, request, original)));
	};
	const describe = (hidden: SentPart[]) => {
		const edited = hidden.filter(({ original, sent, isGoneAnyway }) => sent !== original && !isGoneAnyway).length;
		const size = tokensIn(
			detail,
			hidden.map(({ sent }) => sent),
		);
		return `${count(hidden.length, "more part")}${edited > 0 ? ` (${count(edited)} set aside)` : ""}, ${size} tokens`;
	};
	const rowIds = ({ original, sent = original }: SentPart) =>
		[original, sent].map((piece) => pieceRowId(detail, request, piece));
	return foldedList(entries, isShown, rowIds, row, describe);
}
