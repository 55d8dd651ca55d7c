// Shows the pieces of a session. An id in a chapter or a stub opens its original.

import type { Detail, ShownPiece } from "generated:types";
import { count, tokens } from "../figures.ts";
import { gist, readable } from "./calls.ts";
import { button, type Child, disclosure, element, muted } from "./dom.ts";
import { knownRows } from "./rows.ts";

const CALL_PREVIEW_LENGTH = 40;
const ROWS_AT_A_TIME = 200;
/** Fewer hidden rows than this take no more room than the button that would hide them. */
const FEWEST_HIDDEN = 3;
const RECALL_ID = /(\br\d{12}\b)/;

export function callOf({ pieces }: Detail, result: ShownPiece | undefined): ShownPiece | undefined {
	return result?.call === undefined ? undefined : pieces[result.call];
}

/** The history's own parts have the same index under every model and preset. What stands in for them does not. */
export function pieceRowId({ pieces }: Detail, request: number, index: number): string {
	const { id, label, standsFor } = pieces[index] ?? {};
	if (label === "host's summary" && id === undefined) return `request-${request}-summary`;
	if (standsFor !== undefined) return `request-${request}-stub-${standsFor}`;
	return `request-${request}-part-${index}`;
}

/** One line that opens to the whole text. */
export function pieceRow(detail: Detail, request: number, index: number, isOpen = false): HTMLElement {
	const piece = detail.pieces[index];
	if (!piece) return element("div");
	// A result says little without its call.
	const call = callOf(detail, piece);
	const preview = element("span", "preview", call && `${gist(call).slice(0, CALL_PREVIEW_LENGTH)} → `, gist(piece));
	const summary = [element("b", "", piece.label), preview, element("span", "muted", tokens(piece.tokens))];
	return disclosure(pieceRowId(detail, request, index), "piece", summary, () => [pieceText(detail, piece)], isOpen);
}

/** The lines that hold one of `marked` stand out. */
export function pieceText(detail: Detail, piece: ShownPiece, marked: string[] = []): HTMLElement {
	const isOurs = piece.id === undefined;
	const text = isOurs ? withIdLinks(detail, piece.text) : markedText(readable(piece), marked);
	const cut = piece.cut !== undefined && muted(`The page had no room for ${count(piece.cut, "more character")}.`);
	return element("div", "text", text, cut);
}

export function markedText(text: string, marked: string[]): HTMLElement {
	if (marked.length === 0) return element("pre", "", text || "(no text)");
	const block = element("pre");
	for (const line of text.split(/(?<=\n)/)) {
		block.append(element(marked.some((it) => line.includes(it)) ? "mark" : "span", "", line));
	}
	return block;
}

function withIdLinks(detail: Detail, text: string): HTMLElement {
	const byId = new Map(detail.pieces.map(({ id }, index) => [id, index]));
	const block = element("pre");
	for (const part of text.split(RECALL_ID)) {
		const original = byId.get(part);
		block.append(original === undefined ? element("span", "", part) : idLink(detail, original));
	}
	return block;
}

export function idLink(detail: Detail, index: number): HTMLElement {
	return button(detail.pieces[index]?.id ?? "", () => showOriginal(detail, index), "link id");
}

function showOriginal(detail: Detail, index: number): void {
	const piece = detail.pieces[index];
	if (!piece) return;
	const call = callOf(detail, piece);
	const firstSent = detail.replies.findIndex(([start]) => start > index);
	const part = (shown: ShownPiece) => [element("h3", "", shown.label), pieceText(detail, shown)];
	const dialog = element(
		"dialog",
		"",
		element(
			"div",
			"title",
			element("h2", "", `The original of ${piece.id}`),
			button("Close", () => dialog.close()),
		),
		muted(`${tokens(piece.tokens)} tokens, from request ${count(firstSent + 1)}. The model can recall it by this id.`),
		...(call ? part(call) : []),
		...part(piece),
	);
	dialog.setAttribute("closedby", "any");
	dialog.onclose = () => dialog.remove();
	// It stands outside what is redrawn.
	document.body.append(dialog);
	dialog.showModal();
}

/** A long list in which each run of rows that are not `isShown` is a button that shows them, for good. */
export function foldedList<Item>(
	items: Item[],
	isShown: (item: Item, index: number) => boolean,
	rowIds: (item: Item) => string[],
	row: (item: Item) => HTMLElement,
	describe: (hidden: Item[]) => string,
): HTMLElement {
	const known = knownRows();
	const rowsOrButton = (hidden: Item[]): HTMLElement[] => {
		if (hidden.length < FEWEST_HIDDEN) return hidden.map(row);
		const show = () => {
			const shown = hidden.slice(0, ROWS_AT_A_TIME);
			for (const id of shown.flatMap(rowIds)) known.set(id, false);
			const rows = shown.map(row);
			more.replaceWith(...rows, ...rowsOrButton(hidden.slice(ROWS_AT_A_TIME)));
			rows[0]?.querySelector("summary")?.focus({ preventScroll: true });
		};
		const more = button(describe(hidden), show, "link more");
		return [more];
	};
	const children: Child[] = [];
	let hidden: Item[] = [];
	for (const [index, item] of items.entries()) {
		if (isShown(item, index) || rowIds(item).some((id) => known.has(id))) {
			children.push(...rowsOrButton(hidden), row(item));
			hidden = [];
		} else {
			hidden.push(item);
		}
	}
	return element("div", "rows", ...children, ...rowsOrButton(hidden));
}

export function tokensIn({ pieces }: Detail, indexes: (number | undefined)[]): string {
	return tokens(indexes.reduce((sum: number, index) => sum + (pieces[index ?? -1]?.tokens ?? 0), 0));
}
