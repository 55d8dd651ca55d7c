import { printableLines } from "../printable.ts";
import { knownRows } from "./rows.ts";

/** More than any of our tables has. */
const ALL_COLUMNS = 20;

/** What is `false` or `undefined` is left out, so that a child can be conditional. */
export type Child = Node | string | false | undefined;

/** Strings become text nodes, so a session's text can never be markup. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
	tag: Tag,
	className = "",
	...children: Child[]
): HTMLElementTagNameMap[Tag] {
	const made = document.createElement(tag);
	if (className) made.className = className;
	for (const child of children) {
		if (child) made.append(typeof child === "string" ? printableLines(child) : child);
	}
	return made;
}

/** The id lets the page find the section again after it is redrawn. */
export function section(id: string, title: string, ...children: Child[]): HTMLElement {
	return Object.assign(element("section", "", element("h2", "", title), ...children), { id });
}

export function muted(...children: Child[]): HTMLElement {
	return element("p", "muted", ...children);
}

export function badge(label: string, kind: "bad" | "caution" | "good"): HTMLElement {
	return element("span", `badge ${kind}`, label);
}

export function button(label: string, onClick: () => void, className = ""): HTMLButtonElement {
	return Object.assign(element("button", className, label), { onclick: onClick });
}

/** A `<details>` whose contents are made when it first opens, since a page has thousands. It is drawn as it was left. */
export function disclosure(
	id: string,
	className: string,
	summary: Child[],
	contents: () => Child[],
	isOpenAtFirst = false,
): HTMLDetailsElement {
	const details = element("details", className, element("summary", "", ...summary));
	details.id = id;
	const known = knownRows();
	const fill = () => {
		if (details.children.length === 1) details.append(element("div", "contents", ...contents()));
	};
	details.addEventListener("toggle", () => {
		known.set(id, details.open);
		fill();
	});
	if (known.get(id) ?? isOpenAtFirst) {
		details.open = true;
		fill();
	}
	return details;
}

export function cell(className: string, ...children: Child[]): HTMLTableCellElement {
	return element("td", className, ...children);
}

/** A sentence about the row before it, across the whole table. */
export function reasonRow(className: string, ...children: Child[]): HTMLElement {
	const wide = Object.assign(cell("", ...children), { colSpan: ALL_COLUMNS });
	return element("tr", `reason ${className}`, wide);
}

/** Each head is its text and its column's class. */
export function table(heads: [text: string, className?: string][], rows: HTMLElement[]): HTMLElement {
	const head = element("tr", "", ...heads.map(([text, className]) => element("th", className, text)));
	const body = element("tbody");
	for (const row of rows) body.append(row);
	return element("div", "scrolls", element("table", "", element("thead", "", head), body));
}

/** A chart's or a bar's key: each entry is the class of its swatch, and its label. */
export function key(entries: [swatch: string, label: string][]): HTMLElement {
	const entry = ([swatch, label]: [string, string]) => element("span", "", element("i", `swatch ${swatch}`), label);
	return element("p", "key", ...entries.map(entry));
}
