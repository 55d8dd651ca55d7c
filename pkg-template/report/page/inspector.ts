// One request, as it would be sent without pruning and with it.

import type { Preset } from "../../core/types.ts";
import type { Detail, Piece, Run } from "../detail.ts";
import { count, tokens } from "../figures.ts";
import { button, element } from "./dom.ts";

const ROWS_AT_FIRST = 6;
const ROWS_AT_A_TIME = 200;

/** Pieces that only one side has, and then pieces that both have. */
interface Stretch {
	without: number[];
	pruned: number[];
	both: number[];
}

export function inspector(
	{ pieces, runs, times }: Detail,
	preset: Preset,
	start: number | undefined,
	onMove: (request: number) => void,
): HTMLElement {
	const run = runs[preset];
	const slider = Object.assign(element("input"), { type: "range", min: 1, max: times.length, ariaLabel: "Request" });
	const [caption, sides] = [element("p", "muted"), element("div", "sides")];
	const current = () => slider.valueAsNumber - 1;
	const list = (ids: number[], className: string) =>
		rows(
			ids.flatMap((id) => pieces.slice(id, id + 1)),
			className,
		);

	function show(request: number): void {
		slider.valueAsNumber = request + 1;
		const time = times[request];
		const facts = [`Request ${count(request + 1)} of ${count(times.length)}`];
		if (time) facts.push(new Date(time).toLocaleString());
		facts.push(`${tokens(run.cached[request] ?? 0)} cached, ${tokens(run.written[request] ?? 0)} new or rewritten`);
		caption.textContent = [...facts, ...(run.batches.includes(request) ? ["a batch"] : [])].join(" · ");
		const heading = (name: string, { cached, written }: Run) =>
			element("h3", "", `${name}: ${tokens((cached[request] ?? 0) + (written[request] ?? 0))} tokens`);
		sides.replaceChildren(heading("No pruning", runs.none), heading(`With ${preset}`, run));
		for (const { without, pruned, both } of align(sentAt(runs.none, request), sentAt(run, request))) {
			if (without.length + pruned.length > 0) sides.append(list(without, "without"), list(pruned, "pruned"));
			if (both.length > 0) sides.append(list(both, "both"));
		}
	}

	const move = (request: number | undefined) => {
		if (request === undefined) return;
		show(request);
		onMove(request);
	};
	slider.oninput = () => move(current());
	const previous = button("‹ batch", () => move(run.batches.findLast((batch) => batch < current())));
	const next = button("batch ›", () => move(run.batches.find((batch) => batch > current())));
	previous.disabled = next.disabled = run.batches.length === 0;
	show(start ?? run.batches[0] ?? times.length - 1);
	return element("div", "", element("div", "scrubber", previous, slider, next), caption, sides);
}

function sentAt({ views }: Run, request: number): number[] {
	const sent: number[] = [];
	for (const [shared = 0, ...added] of views.slice(0, request + 1)) {
		sent.length = shared;
		for (const piece of added) sent.push(piece);
	}
	return sent;
}

function align(without: number[], pruned: number[]): Stretch[] {
	const [places, kept] = [new Map(without.map((piece, place) => [piece, place])), new Set(pruned)];
	const stretches: Stretch[] = [];
	let passed = 0;
	const differing = (): Stretch => {
		if (stretches.at(-1)?.both.length !== 0) stretches.push({ without: [], pruned: [], both: [] });
		return stretches.at(-1) as Stretch;
	};
	const passTo = (place: number) => {
		for (const piece of without.slice(passed, place)) if (!kept.has(piece)) differing().without.push(piece);
		passed = Math.max(passed, place);
	};
	for (const piece of pruned) {
		const place = places.get(piece);
		if (place === undefined) {
			differing().pruned.push(piece);
		} else {
			passTo(place);
			(stretches.at(-1) ?? differing()).both.push(piece);
		}
	}
	passTo(without.length);
	return stretches;
}

function rows(pieces: Piece[], className: string): HTMLElement {
	const list = element("div", className);
	const extend = (from: number, to: number) => {
		list.append(...pieces.slice(from, to).map((piece) => row(piece, pieces.length)));
		const rest = pieces.slice(to);
		if (rest.length === 0) return;
		const size = tokens(rest.reduce((sum, { tokens }) => sum + tokens, 0));
		const label = `${count(rest.length)} more${className === "both" ? " on both sides" : ""}, ${size} tokens`;
		const more = button(label, () => extend(to, to + ROWS_AT_A_TIME), "link");
		more.addEventListener("click", () => more.remove());
		list.append(more);
	};
	extend(0, ROWS_AT_FIRST);
	return list;
}

function row({ label, tokens: size, text, cut: leftOut = 0, id }: Piece, neighbours: number): HTMLElement {
	const preview = element("span", "preview", text.slice(0, 200));
	const summary = element("summary", "", element("b", "", label), preview, element("span", "muted", tokens(size)));
	const details = element("details", "", summary, element("pre", "", text));
	if (leftOut > 0) details.append(element("p", "muted", `${count(leftOut, "more character")} not in this report`));
	details.open = !id && neighbours === 1 && text.includes("\n");
	return details;
}
