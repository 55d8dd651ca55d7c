// `/secateur` alone: what fills the context, and what pruning has saved.

import type { Savings } from "../../core/cost.ts";
import type { Edit, PruneReport } from "../../core/types.ts";
import type { Mode } from "./index.ts";
import { amount, counted, money, percent, shortName } from "./words.ts";

const MAX_ROWS = 8;
const BAR_WIDTH = 20;
const TOOL_NAME_LENGTH = 17;
/** The provider's count is shown if it differs from ours by this share. */
const LEAST_DIFFERENCE = 0.05;

/** The names of the rows under "Context". */
export const KINDS = {
	system: "system prompt and tools",
	digest: "digest",
	summary: "summaries",
	user: "your messages",
	reply: "replies and tool calls",
	shell: "your shell commands",
	other: "other messages",
	resultsOf: (tool: string): string => `${shortName(tool, TOOL_NAME_LENGTH)} results`,
};

/** One of `KINDS`, and the tokens of a piece of that kind. */
export type Size = [kind: string, tokens: number];

/** A host leaves out what it does not know, and its rows are left out too. */
export interface Status {
	mode: Mode;
	isShadow?: boolean | undefined;
	/** The pieces of the next request. Those of one kind are added up. */
	sizes: Size[];
	/** The window and the limit are in the provider's tokens, of which there are `scale` for each of ours. */
	window: number;
	limit?: number | undefined;
	scale?: number | undefined;
	/** Such as `describeSetAside` gives. */
	setAside: string;
	pins?: string[] | undefined;
	/** The notes' texts, while notes are on or there are any. An empty one was missed. */
	notes?: string[] | undefined;
	/** `period` says what the figures cover, if not the whole session. */
	saved?: (Savings & { batches: number; period?: string }) | undefined;
}

const row = (label: string, text: string): string => label.padEnd(11) + text;

export function describeStatus(status: Status): string {
	const { mode, isShadow, setAside, pins = [], notes, saved } = status;
	const shadow =
		isShadow && mode !== "off" ? ", in shadow. Requests go as they came. This is what pruning would do:" : "";
	return [
		`secateur: ${mode}${shadow}`,
		...contextRows(status),
		row("Set aside", setAside),
		...pins.map((pin, index) => row(index === 0 ? "Pinned" : "", pin)),
		...(notes ? [row("Notes", describeNotes(notes, saved?.notesCost ?? 0))] : []),
		...(saved ? savingsRows(saved) : []),
	].join("\n");
}

function contextRows({ sizes, window, limit, scale = 1 }: Status): string[] {
	const total = sizes.reduce((sum, [, tokens]) => sum + tokens, 0);
	const differs = Math.abs(scale - 1) >= LEAST_DIFFERENCE;
	const providers = differs ? ` (about ${amount(total * scale)} as the provider counts)` : "";
	const kept = limit ? `, kept under ${amount(limit)}` : "";
	return [
		row("Context", `${amount(total)} of ${amount(window)} tokens${providers}${kept}`),
		...byKind(sizes).map(([kind, tokens]) => {
			const bar = "█".repeat(Math.round((BAR_WIDTH * tokens) / total));
			return `  ${kind.padEnd(26)}${amount(tokens).padStart(6)}  ${bar}`.trimEnd();
		}),
	];
}

/** Largest first, with the smallest kinds in one row. */
function byKind(sizes: Size[]): Size[] {
	const sums = new Map<string, number>();
	for (const [kind, tokens] of sizes) sums.set(kind, (sums.get(kind) ?? 0) + tokens);
	const rows = [...sums].filter(([, tokens]) => tokens > 0).sort((a, b) => b[1] - a[1]);
	const rest = rows.splice(MAX_ROWS).reduce((sum, [, tokens]) => sum + tokens, 0);
	return rest > 0 ? [...rows, ["the rest", rest]] : rows;
}

function describeNotes(notes: string[], cost: number): string {
	if (notes.length === 0) return "none yet";
	const written = notes.filter(Boolean).length;
	const missed = written < notes.length ? `, ${notes.length - written} missed` : "";
	const price = cost > 0 ? `, for ${money(cost)}, which is taken off the saving` : "";
	return `${written} written${missed}${price}`;
}

function savingsRows(saved: NonNullable<Status["saved"]>): string[] {
	const { tokensNotSent, dollars, isPastWindow, batches, requests } = saved;
	const period = saved.period ? ` ${saved.period}` : "";
	const tokens = `${amount(tokensNotSent)} input tokens by ${counted(batches, "batch", "batches")}`;
	const worth = dollars > 0 ? `, ${money(dollars)}` : "";
	// Just after its summary a host sends less than we do, so there the loss can grow with each request.
	const comparison = isPastWindow
		? "with a cheap summary at each full window"
		: "without pruning so far. Batches pay off later, as each request is smaller.";
	const hitRate = `${percent(saved.cachedTokens, saved.inputTokens)}% hit rate over ${counted(requests, "request")}`;
	const hasUsage = saved.inputTokens > 0;
	const nothing = batches > 0 && requests > 0 && !hasUsage ? "not known" : "nothing yet";
	const isBehind = batches > 0 && (tokensNotSent < 0 || dollars < 0);
	return [
		row("Saved", (tokensNotSent > 0 ? tokens + worth : nothing) + period),
		...(dollars < 0 ? [row("Cost", `${money(-dollars)} more than ${comparison}`)] : []),
		...(isBehind ? [row("", "A recall takes an extra request, which is counted against the saving.")] : []),
		row("Cache", hasUsage ? `${hitRate}, as the provider reported` : "no usage reported yet"),
	];
}

/** How many messages are under each kind of edit. */
export function countEdited({ edits }: PruneReport): Record<Edit["kind"], number> {
	const counts = { evict: 0, fold: 0, clip: 0, strip: 0, drop: 0 };
	for (const { kind, start, end } of edits) counts[kind] += end - start;
	return counts;
}

export const hasNewBatch = ({ edits }: PruneReport): boolean =>
	edits.some(({ isNew, kind }) => isNew && kind !== "drop");

export function describeSetAside(report: PruneReport): string {
	const { fold, evict, clip, strip, drop } = countEdited(report);
	const parts = [
		fold && `${counted(fold, "message")} folded`,
		evict && `${counted(evict, "result")} replaced by a stub`,
		clip && `${counted(clip, "long result")} shortened`,
		strip && `${counted(strip, "reply", "replies")} without reasoning`,
		drop && `${counted(drop, "failed turn")} dropped`,
	].filter(Boolean);
	if (parts.length === 0) return "nothing yet";
	return `${amount(report.tokensBefore - report.tokensAfter)} tokens: ${parts.join(", ")}`;
}
