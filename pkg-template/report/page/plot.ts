// A chart over the requests, with a readout under the pointer and marks that can be clicked.

import uPlot from "uplot";
import { count, tokens } from "../figures.ts";
import { button, element } from "./dom.ts";
import type { PageView } from "./view.ts";

const HEIGHT = 250;
const REQUEST_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 5e3, 1e4, 1e5];
/** A mark is small, so the pointer counts as on it within this many pixels. */
const REACH = 10;
/** A click leaves the chart, so it waits to see whether it begins a double click: longer where one is likely. */
const CLICK_WAIT_MS = { zoomed: 500, whole: 250 };

/** Something that happened at one request. Without a `value`, it is a line across the chart. */
export interface Mark {
	request: number;
	value?: number;
	className: string;
	label: string;
	onClick(): void;
}

export interface Plot {
	series: [look: uPlot.Series, values: (number | null)[]][];
	format(value: number): string;
	/** The lines of the readout for one request. */
	describe(request: number): string[];
	marks: Mark[];
	ceiling?: number;
}

export function plot({ series, format, describe, marks, ceiling = Infinity }: Plot, view: PageView): HTMLElement {
	const { zoom, signal } = view;
	const holder = Object.assign(element("div", "chart"), { tabIndex: -1 });
	holder.style.height = `${HEIGHT}px`;
	const readout = Object.assign(element("div", "readout"), { hidden: true });
	const buttons = new Map(marks.map((mark) => [mark, markButton(mark)]));
	const requests = view.detail.times.map((_, index) => index + 1);
	const zoomOut = button("Zoom out", showAll, "zoom-out");
	/** Whether the button that is down, or was last, made a drag. */
	let hasDragged = false;
	let waitingClick: number | undefined;

	function placeMarks(): void {
		for (const [mark, button] of buttons) {
			const left = chart.valToPos(mark.request + 1, "x");
			button.hidden = left < -1 || left > chart.over.clientWidth + 1;
			button.style.left = `${left}px`;
			if (mark.value !== undefined) button.style.top = `${chart.valToPos(mark.value, "y")}px`;
		}
	}

	/** The nearest mark within reach of the pointer, or else the request under it. */
	function pointedAt(): Pick<Mark, "request" | "onClick"> | undefined {
		const { idx, left = 0, top = 0 } = chart.cursor;
		if (idx == null) return undefined;
		const { x, y } = chart.over.getBoundingClientRect();
		return nearestMark(buttons, x + left, y + top) ?? { request: idx, onClick: () => view.showRequest(idx) };
	}

	function showReadout(): void {
		const request = pointedAt()?.request;
		readout.hidden = request === undefined;
		if (request === undefined) return;
		readout.replaceChildren(
			element("b", "", `Request ${count(request + 1)}`),
			...describe(request).map((line) => element("div", "", line)),
			element("small", "", "Click to see it, drag to zoom"),
		);
		readout.classList.toggle("right", (chart.cursor.left ?? 0) < chart.over.clientWidth / 2);
	}

	function zoomToSelection(): void {
		const { left, width } = chart.select;
		const [first, last] = [chart.posToVal(left, "x"), chart.posToVal(left + width, "x")];
		hasDragged = true;
		chart.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
		zoom.show([Math.max(1, Math.floor(first)), Math.min(requests.length, Math.ceil(last))]);
	}

	function showAll(): void {
		holder.focus({ preventScroll: true });
		zoom.show(undefined);
	}

	function followZoom(): void {
		const [min, max] = zoom.range ?? [1, requests.length];
		zoomOut.hidden = zoom.range === undefined;
		chart.setScale("x", { min, max });
	}

	function onClick({ detail: clicks }: MouseEvent): void {
		clearTimeout(waitingClick);
		if (clicks === 2) showAll();
		const target = clicks === 1 && !hasDragged ? pointedAt() : undefined;
		if (target) waitingClick = window.setTimeout(target.onClick, CLICK_WAIT_MS[zoom.range ? "zoomed" : "whole"]);
	}

	const axis = { stroke: colour("muted"), grid: { stroke: colour("line"), width: 1 }, ticks: { show: false } };
	const options: uPlot.Options = {
		width: 0,
		height: HEIGHT,
		padding: [14, 12, 0, 0],
		legend: { show: false },
		scales: { x: { time: false }, y: { range: (_, __, max) => [0, Math.min(max, ceiling) * 1.05 || 1] } },
		axes: [
			{ ...axis, grid: { show: false }, size: 28, incrs: REQUEST_STEPS, values: (_, splits) => splits.map(tokens) },
			{ ...axis, size: 58, values: (_, splits) => splits.map(format) },
		],
		cursor: {
			y: false,
			points: { show: false },
			// By itself, uPlot swallows a click in which the pointer slips by a pixel, and ignores the pointer over a mark.
			drag: { x: true, y: false, dist: 8, setScale: false, click: () => {} },
			bind: { mousedown: alsoOverMarks, mousemove: alsoOverMarks, dblclick: () => null },
		},
		series: [{}, ...series.map(([look]) => look)],
		hooks: { draw: [placeMarks], setCursor: [showReadout], setSelect: [zoomToSelection] },
	};
	const chart = new uPlot(options, [requests, ...series.map(([, values]) => values)], holder);
	for (const button of buttons.values()) chart.over.append(button);
	chart.over.append(readout);
	holder.append(zoomOut);
	chart.over.addEventListener("click", onClick);
	chart.over.addEventListener("mousedown", () => {
		hasDragged = false;
		clearTimeout(waitingClick);
	});
	zoom.addEventListener("change", followZoom, { signal });
	followZoom();
	const resizer = new ResizeObserver(() => chart.setSize({ width: holder.clientWidth, height: HEIGHT }));
	resizer.observe(holder);
	signal.addEventListener("abort", () => {
		clearTimeout(waitingClick);
		resizer.disconnect();
		chart.destroy();
	});
	return holder;
}

const alsoOverMarks: uPlot.Cursor.MouseListenerFactory = (_, __, handle) => (event) =>
	event.button === 0 ? handle(event) : null;

/** The button is for the keyboard. The pointer's clicks are the chart's, wherever they land. */
function markButton({ className, label, onClick }: Mark): HTMLButtonElement {
	const made = Object.assign(element("button", `mark ${className}`), { title: label, ariaLabel: label });
	made.addEventListener("click", ({ detail: clicks }) => clicks === 0 && onClick());
	return made;
}

/** `x` and `y` are in the window. A line comes after a dot, since it can be reached elsewhere. */
function nearestMark(buttons: Map<Mark, HTMLElement>, x: number, y: number): Mark | undefined {
	let nearest: { mark: Mark; rank: number } | undefined;
	for (const [mark, button] of buttons) {
		const { left, top, bottom, width, height } = button.getBoundingClientRect();
		const isLine = mark.value === undefined;
		const down = isLine ? Math.max(0, top - y, y - bottom) : y - (top + height / 2);
		const distance = Math.hypot(x - (left + width / 2), down);
		const rank = isLine ? distance + REACH : distance;
		if (!button.hidden && distance <= REACH && rank < (nearest?.rank ?? Infinity)) nearest = { mark, rank };
	}
	return nearest?.mark;
}

export function colour(name: string): string {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
