// The bills, by what they were spent on.

import type { ModelProfile, Preset } from "../../core/types.ts";
import {
	change,
	costOf,
	count,
	dollars,
	dollarsOf,
	KEPT,
	KEPT_KINDS,
	PART_NAMES,
	POLICIES,
	POLICY_NAMES,
	partsOf,
	percent,
	RIVALS,
	roundedDollars,
	tokens,
} from "../figures.ts";
import type { BillParts, Policy, ReplayTotal } from "../types.ts";
import { badge, type Child, cell, element, key, muted, reasonRow, section, table } from "./dom.ts";

const PART_MEANINGS: Record<keyof BillParts, string> = {
	cacheReads: "The history, read cheaply on each request",
	rewrites: "The history, paid in full after a batch or a pause",
	newInput: "Prompts and results, sent for the first time",
	output: "The recorded replies",
	refetches: "One more request for each missed quote",
	summaries: "Compactions, recorded or simulated",
};

/** The preset's bill beside that without pruning, part by part. */
export function billSplit(total: ReplayTotal, preset: Preset, mark: Child): Child {
	const whole = total.outcomes.none.bill;
	const shown = (amount: number) => dollars(amount, whole);
	// Taken between the figures as they are shown, so that a reader's own subtraction agrees.
	const difference = (before: number, after: number) => {
		const rise = roundedDollars(after, whole) - roundedDollars(before, whole);
		if (rise === 0) return cell("muted", "same");
		return rise > 0 ? cell("bad", `+${shown(rise)}`) : cell("good", `-${shown(-rise)}`);
	};
	const row = (className: string, name: Child[], before: number, after: number) => {
		const figures = [cell("", shown(before)), cell("", shown(after)), difference(before, after)];
		return element("tr", className, cell("", ...name), ...figures);
	};
	const rows = partsOf(total).map((part) => {
		const name = [element("i", `swatch ${part}`), PART_NAMES[part], element("small", "", PART_MEANINGS[part])];
		return row("", name, costOf(total, "none", part), costOf(total, preset, part));
	});
	rows.push(row("sum", ["bill ", mark], total.outcomes.none.bill, total.outcomes[preset].bill));
	return section("split", "Where the money goes", table([[""], ["No pruning"], [preset], ["Difference"]], rows));
}

/** A phone has room for one of the shares. */
const keptClass = (kind: string) => (kind === "results" ? "" : "roomy-only");

/** `captions` stand under the table. */
export function policyTable(total: ReplayTotal, preset: Preset, mark: Child, ...captions: string[]): HTMLElement {
	const parts = partsOf(total);
	const { none, [preset]: ours } = total.outcomes;
	// A policy that costs many times as much runs off the end, so that the others stay apart.
	const dearest = Math.max(...POLICIES.map((policy) => total.outcomes[policy].bill));
	const scale = Math.min(dearest, 2 * Math.max(none.bill, ours.bill));
	const bar = (policy: Policy) => {
		const segments = parts.map((part) => {
			const segment = element("i", part);
			segment.style.width = `${(costOf(total, policy, part) / (scale || 1)) * 100}%`;
			segment.title = `${PART_NAMES[part]}: ${dollarsOf(total, policy, part)}`;
			return segment;
		});
		return element("div", total.outcomes[policy].bill > scale ? "stack overflows" : "stack", ...segments);
	};
	const rows = POLICIES.map((policy) => {
		const { bill, peakTokens, summaries, missedQuotes, kept } = total.outcomes[policy];
		const saving = policy === "none" ? "" : change(bill, none.bill);
		const name = Object.assign(element("span", "", POLICY_NAMES[policy], " "), { title: RIVALS[policy] ?? "" });
		const isDearer = saving.startsWith("+");
		const chosen = policy === preset ? "chosen" : "";
		const why = total.explanations[policy].whyDearer;
		return [
			element(
				"tr",
				chosen,
				cell("policy", name, isDearer && badge("dearer", "bad"), bar(policy)),
				cell("", dollars(bill)),
				cell(isDearer ? "bad" : "", saving),
				...KEPT_KINDS.map((kind) => cell(keptClass(kind), percent(kept[kind]))),
				cell("roomy-only", tokens(peakTokens)),
				cell("roomy-only", count(summaries)),
				cell("", count(missedQuotes)),
			),
			...(why ? [reasonRow(chosen, why)] : []),
		];
	});
	const heads: Parameters<typeof table>[0] = [
		["Policy"],
		["Bill"],
		["Change"],
		...KEPT_KINDS.map((kind): [string, string] => [`${kind} kept`, keptClass(kind)]),
		["Peak", "roomy-only"],
		["Compactions", "roomy-only"],
		["Missed quotes"],
	];
	const made = section(
		"policies",
		"Every policy ",
		key(parts.map((part) => [part, PART_NAMES[part]])),
		table(heads, rows.flat()),
		muted(`${KEPT}.`),
		...captions.map((caption) => muted(caption)),
	);
	if (mark) made.firstElementChild?.append(mark);
	return made;
}

export function prices({ cost, cache }: ModelProfile): string {
	const price = (amount: number) =>
		`$${amount.toLocaleString("en-US", { minimumFractionDigits: 2, maximumFractionDigits: 4 })}`;
	const caching =
		cache.kind === "none"
			? "no cache"
			: `cache read ${price(cost.cacheRead || cost.input)}, cache write ${price(Math.max(cost.cacheWrite, cost.input))}; ` +
				`the cache lives ${count(cache.ttlSeconds / 60, "minute")}`;
	return `Per million tokens: input ${price(cost.input)}, output ${price(cost.output)}, ${caching}.`;
}
