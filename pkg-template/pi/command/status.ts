// `/secateur` alone: what fills the context, and what pruning has saved.
import type { Savings } from "../../core/cost.ts";
import { countMessage, type PruneReport } from "../../core/index.ts";
import { tokensOf } from "../branch.ts";
import type { Entry, PiMessage } from "../host.ts";
import { countSetAside, notesIn, pinsOn, read } from "../ledger.ts";
import { notesSetting } from "../notes/index.ts";
import { savingsOf } from "../savings.ts";
import type { Session } from "../session.ts";
import { unpruned } from "../unpruned.ts";
import { amount, counted, money, percent, shortName } from "../words.ts";
import { isChapter } from "./digest.ts";
import { describePin } from "./pin.ts";

const MAX_ROWS = 8;
const BAR_WIDTH = 20;
const TOOL_NAME_LENGTH = 17;
/** The provider's count is shown if it differs from ours by this share. */
const LEAST_DIFFERENCE = 0.05;

const row = (label: string, text: string): string => label.padEnd(11) + text;

export function describeStatus(session: Session): string {
	const { branch, mode, profile, limits, history } = session;
	const preview = session.preview(history);
	const view = mode === "off" ? undefined : preview;
	const sent = view?.messages ?? unpruned(session, history).messages;
	const sizes = sizesByKind(sent, session.preview([]).overheadTokens);
	const total = sizes.reduce((sum, [, tokens]) => sum + tokens, 0);
	const limit = view && limits.tokens ? `, kept under ${amount(limits.tokens)}` : "";
	const batches = branch.filter((entry) => read(entry, "secateur_batch")).length;
	const saved = savingsOf(session);
	const hitRate = `${percent(saved.cachedTokens, saved.inputTokens)}% hit rate over ${counted(saved.requests, "request")}`;
	return [
		`secateur: ${mode}`,
		row(
			"Context",
			`${amount(total)} of ${amount(profile.contextWindow)} tokens${providersCount(total, preview.effect.scale)}${limit}`,
		),
		...sizes.map(([kind, tokens]) => {
			const bar = "█".repeat(Math.round((BAR_WIDTH * tokens) / total));
			return `  ${kind.padEnd(26)}${amount(tokens).padStart(6)}  ${bar}`.trimEnd();
		}),
		row("Set aside", view ? describeSetAside(view.report) : describeUnsent(history, sent)),
		...pinsOn(branch).map((pin, index) => row(index === 0 ? "Pinned" : "", describePin(pin))),
		...notesRows(branch, saved.notesCost, notesSetting(session) !== undefined),
		...savingsRows(saved, batches),
		row("Cache", saved.requests > 0 ? `${hitRate}, as the provider reported` : "no usage reported yet"),
	].join("\n");
}

/** The window, the limit and pi's own footer are in the provider's tokens. */
function providersCount(tokens: number, scale = 1): string {
	return Math.abs(scale - 1) < LEAST_DIFFERENCE ? "" : ` (about ${amount(tokens * scale)} as the provider counts)`;
}

function notesRows(branch: Entry[], cost: number, areOn: boolean): string[] {
	const notes = Object.values(notesIn(branch));
	if (notes.length === 0) return areOn ? [row("Notes", "none yet")] : [];
	const written = notes.filter(Boolean).length;
	const missed = written < notes.length ? `, ${notes.length - written} missed` : "";
	const price = cost > 0 ? `, for ${money(cost)}, which is taken off the saving` : "";
	return [row("Notes", `${written} written${missed}${price}`)];
}

function savingsRows({ tokensNotSent, dollars, isPastWindow }: Savings, batches: number): string[] {
	const tokens = `${amount(tokensNotSent)} input tokens by ${counted(batches, "batch", "batches")}`;
	const worth = dollars > 0 ? `, ${money(dollars)}` : "";
	const saved = row("Saved", tokensNotSent > 0 ? tokens + worth : "nothing yet");
	if (dollars >= 0) return [saved];
	// Just after its summary a host sends less than we do, so there the loss can grow with each request.
	const comparison = isPastWindow
		? "with a cheap summary at each full window"
		: "without pruning so far. Batches pay off later.";
	return [saved, row("Cost", `${money(-dollars)} more than ${comparison}`)];
}

function describeUnsent(history: PiMessage[], sent: PiMessage[]): string {
	const unsent = tokensOf(history) - tokensOf(sent);
	return unsent > 0 ? `${amount(unsent)} tokens, which do not fit the window` : "nothing";
}

function describeSetAside(report: PruneReport): string {
	const { fold, evict, clip, strip } = countSetAside(report);
	const dropped = report.edits.reduce((sum, { kind, start, end }) => sum + (kind === "drop" ? end - start : 0), 0);
	const parts = [
		fold && `${counted(fold, "message")} folded`,
		evict && `${counted(evict, "result")} replaced by a stub`,
		clip && `${counted(clip, "long result")} shortened`,
		strip && `${counted(strip, "reply", "replies")} without reasoning`,
		dropped && `${counted(dropped, "failed turn")} dropped`,
	].filter(Boolean);
	if (parts.length === 0) return "nothing yet";
	return `${amount(report.tokensBefore - report.tokensAfter)} tokens: ${parts.join(", ")}`;
}

/** Largest first, with the smallest kinds in one row. */
function sizesByKind(messages: PiMessage[], overhead: number): [string, number][] {
	const sizes = new Map([[kindOf({ role: "system" }), overhead]]);
	for (const message of messages) {
		const kind = kindOf(message);
		sizes.set(kind, (sizes.get(kind) ?? 0) + countMessage(message, { format: "pi" }));
	}
	const rows = [...sizes].filter(([, tokens]) => tokens > 0).sort((a, b) => b[1] - a[1]);
	const rest = rows.splice(MAX_ROWS).reduce((sum, [, tokens]) => sum + tokens, 0);
	return rest > 0 ? [...rows, ["the rest", rest]] : rows;
}

function kindOf(message: PiMessage): string {
	switch (message.role) {
		case "system":
			return "system prompt and tools";
		case "user":
			return isChapter(message) ? "digest" : "your messages";
		case "assistant":
			return "replies and tool calls";
		case "toolResult":
			return `${shortName(String(message.toolName), TOOL_NAME_LENGTH)} results`;
		case "bashExecution":
			return "your shell commands";
		case "compactionSummary":
		case "branchSummary":
			return "summaries";
		default:
			return "other messages";
	}
}
