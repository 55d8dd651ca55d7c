// A chart over the requests, with a readout under the pointer and marks that can be clicked.

import uPlot from "uplot";
import { count, tokens } from "../figures.ts";
import { button, element } from "./dom.ts";
import type { PageView } from "./view.ts";

const HEIGHT = 250;
const REQUEST_STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 5e3, 1e4, 1e5];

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
	const holder = element("div", "chart");
	holder.style.height = `${HEIGHT}px`;
	const readout = Object.assign(element("div", "readout"), { hidden: true });
	const buttons = marks.map((mark) => ({ mark, button: markButton(mark) }));
	const requests = view.detail.times.map((_, index) => index + 1);

	function placeMarks(chart: uPlot): void {
		for (const { mark, button } of buttons) {
			const left = chart.valToPos(mark.request + 1, "x");
			button.hidden = left < -1 || left > chart.over.clientWidth + 1;
			button.style.left = `${left}px`;
			if (mark.value !== undefined) button.style.top = `${chart.valToPos(mark.value, "y")}px`;
		}
	}

	function showReadout({ cursor: { idx, left = 0 }, over }: uPlot): void {
		readout.hidden = idx == null;
		if (idx == null) return;
		const lines = describe(idx).map((line) => element("div", "", line));
		readout.replaceChildren(
			element("b", "", `Request ${count(idx + 1)}`),
			...lines,
			element("small", "", "Click to see it"),
		);
		readout.classList.toggle("right", left < over.clientWidth / 2);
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
		cursor: { y: false, points: { show: false }, drag: { x: true, y: false, dist: 8 } },
		series: [{}, ...series.map(([look]) => look)],
		hooks: { draw: [placeMarks], setCursor: [showReadout] },
	};
	const chart = new uPlot(options, [requests, ...series.map(([, values]) => values)], holder);
	for (const { button } of buttons) chart.over.append(button);
	chart.over.append(readout);
	// uPlot swallows the click that ends a drag to zoom.
	chart.over.addEventListener("click", ({ target }) => {
		const isOnMark = target instanceof HTMLButtonElement;
		if (!isOnMark && chart.cursor.idx != null) view.showRequest(chart.cursor.idx);
	});
	const resizer = new ResizeObserver(() => chart.setSize({ width: holder.clientWidth, height: HEIGHT }));
	resizer.observe(holder);
	view.signal.addEventListener("abort", () => {
		resizer.disconnect();
		chart.destroy();
	});
	return holder;
}

function markButton({ className, label, onClick }: Mark): HTMLButtonElement {
	return Object.assign(button("", onClick, `mark ${className}`), { title: label, ariaLabel: label });
}

export function colour(name: string): string {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}
