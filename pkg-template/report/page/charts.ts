import type { PolicyRun } from "generated:types";
import uPlot from "uplot";
import { count, dollars, POLICY_NAMES, RIVALS, tokens } from "../figures.ts";
import type { Policy } from "../types.ts";
import { key, section } from "./dom.ts";
import { colour, type Mark, type Plot, plot } from "./plot.ts";
import { sizeAt } from "./requests.ts";
import type { PageView } from "./view.ts";

/** More compactions than this are only ticks, since lines across the chart would hide it. */
const MOST_FULL_LINES = 8;

export function contextChart(view: PageView): HTMLElement {
	const { none, [view.preset]: run } = view.detail.runs;
	const size = sizes(run);
	const old = run.cached.map((cached, request) => cached + (run.rewritten[request] ?? 0));
	const batches = new Set(run.batches);
	const area = { width: 0, points: { show: false } };
	const steps = uPlot.paths.stepped?.({ align: -1 });
	// Bars on top of the cached area stay a pixel wide, so one rewrite shows among thousands of requests.
	const bars = (from: number[], to: number[]) => {
		const disp = { y0: { unit: 1, values: () => from }, y1: { unit: 1, values: () => to } };
		return uPlot.paths.bars?.({ align: -1, size: [1], disp });
	};
	const rewrites = old.map((value, request) => (run.rewritten[request] ? value : null));
	const series: Plot["series"] = [
		[{ ...area, paths: steps, fill: colour("newInput") }, size],
		[{ ...area, paths: steps, fill: colour("cacheReads") }, old],
		[{ ...area, paths: bars(run.cached, old), fill: colour("rewrites") }, rewrites],
		[{ paths: steps, stroke: colour("none"), width: 1.5, points: { show: false } }, sizes(none)],
	];
	const describe = (request: number) => [
		`${view.preset}: ${tokens(sizeAt(run, request))}${batches.has(request) ? ", a batch" : ""}`,
		`${tokens(run.cached[request] ?? 0)} cached, ${tokens(run.rewritten[request] ?? 0)} rewritten`,
		`no pruning: ${tokens(sizeAt(none, request))}`,
	];
	const dots = run.batches.map((request) => ({
		request,
		value: sizeAt(run, request),
		className: "batch",
		label: `Batch at request ${count(request + 1)}`,
		onClick: () => view.showRequest(request),
	}));
	const misses = run.misses.map(({ request }) => ({
		request,
		value: sizeAt(run, request),
		className: "miss",
		label: `Missed quote at request ${count(request + 1)}`,
		onClick: () => view.showMiss(request),
	}));
	const entries: [string, string][] = [
		["cacheReads", "cached"],
		["rewrites", "rewritten"],
		["newInput", "new"],
		["line none", "no pruning"],
		["batch", "batch"],
	];
	if (misses.length > 0) entries.push(["miss", "missed quote"]);
	if (none.summaries.length > 0) entries.push(["compaction", "compaction"]);
	const chart = plot({ series, format: tokens, describe, marks: [...compactions(view), ...dots, ...misses] }, view);
	return section("context", "Tokens in each request", chart, key(entries));
}

export function billChart(view: PageView): HTMLElement {
	const { detail, preset } = view;
	const policies = ["none", ...Object.keys(RIVALS), preset] as Policy[];
	const billAt = (policy: Policy, request: number) => detail.runs[policy].bill.at(request) ?? 0;
	const look = (policy: Policy): uPlot.Series => {
		if (policy === preset) return { stroke: colour("accent"), width: 2.5 };
		return { stroke: colour(policy), width: 1.5, dash: policy === "none" ? [] : [5, 4] };
	};
	const chart: Plot = {
		series: policies.map((policy) => [{ ...look(policy), points: { show: false } }, detail.runs[policy].bill]),
		format: (amount) => `$${String(amount).replace(/\.\d$/, "$&0")}`,
		describe: (request) => policies.map((policy) => `${POLICY_NAMES[policy]}: ${dollars(billAt(policy, request))}`),
		marks: compactions(view),
		// A policy that costs many times as much runs off the top, so that the others stay apart.
		ceiling: 1.5 * Math.max(billAt("none", -1), billAt(preset, -1)),
	};
	const entries = policies.map((it): [string, string] => [`line ${it === preset ? "after" : it}`, POLICY_NAMES[it]]);
	return section("bill", "Running bill", plot(chart, view), key(entries));
}

/** Where the history was compacted without pruning. */
function compactions(view: PageView): Mark[] {
	const { summaries } = view.detail.runs.none;
	const cause = (request: number) =>
		view.detail.recordedSummaries.includes(request) ? "the host compacts" : "the replay simulates a compaction";
	return summaries.map((request) => ({
		request,
		className: summaries.length > MOST_FULL_LINES ? "compaction short" : "compaction",
		label: `Without pruning, ${cause(request)} at request ${count(request + 1)}`,
		onClick: () => view.showRequest(request),
	}));
}

function sizes(run: PolicyRun): number[] {
	return run.cached.map((_, request) => sizeAt(run, request));
}
