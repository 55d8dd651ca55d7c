// What the user sees: the footer, and `/secateur`.
import { savings } from "../core/cost.ts";
import { countMessage, type PruneReport } from "../core/index.ts";
import { messagesOf, stored } from "./branch.ts";
import { blocksOf, type Context, type Message } from "./host.ts";
import { countSetAside, read, record } from "./ledger.ts";
import { printable, show } from "./notices.ts";
import { billedRequests } from "./savings.ts";
import type { Session } from "./session.ts";
import { isMode, MODES } from "./settings.ts";

const MAX_ROWS = 8;
const BAR_WIDTH = 20;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const amount = (tokens: number) => compact.format(tokens).replace("K", "k");
const percent = (part: number, whole: number) => Math.round((100 * part) / Math.max(whole, 1));
const counted = (count: number, one: string, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** The share of the history that the request leaves out. No report means that pruning is off. */
export function showFooter(ctx: Context, report: PruneReport | undefined): void {
	const share = report && percent(report.tokensBefore - report.tokensAfter, report.tokensBefore);
	ctx.ui.setStatus("secateur", `secateur ${share === undefined ? "off" : share > 0 ? `-${share}%` : "0%"}`);
}

export function refreshFooter(session: Session, ctx: Context): void {
	showFooter(ctx, session.mode(ctx) === "off" ? undefined : session.view(ctx).report);
}

export function registerCommand(session: Session): void {
	session.host.registerCommand("secateur", {
		description: `Show what fills the context and what pruning saved, or switch: ${MODES.join(" | ")}`,
		getArgumentCompletions: (typed: string) =>
			MODES.filter((mode) => mode.startsWith(typed)).map((mode) => ({ value: mode, label: mode })),
		handler: async (args: string, ctx: Context) => {
			session.notices.guard(ctx, "/secateur", () => runCommand(session, args.trim(), ctx));
		},
	});
}

function runCommand(session: Session, choice: string, ctx: Context): void {
	if (choice === "") {
		show(ctx, describe(session, ctx));
	} else if (isMode(choice)) {
		record(session.host, "secateur_mode", { mode: choice });
		refreshFooter(session, ctx);
		show(ctx, `secateur is ${choice} for this session.`);
	} else {
		show(ctx, `secateur: "${printable(choice)}" is not one of ${MODES.join(", ")}`, "warning");
	}
}

function describe(session: Session, ctx: Context): string {
	const branch = ctx.sessionManager.getBranch();
	const mode = session.mode(ctx);
	const profile = session.profile(ctx);
	const { limits } = session.pruneOptions(ctx);
	const view = mode === "off" ? undefined : session.view(ctx);
	const { overheadTokens } = view ?? session.view(ctx, []);
	const sizes = sizesByKind(view?.messages ?? messagesOf(stored(branch)), overheadTokens);
	const total = sizes.reduce((sum, [, tokens]) => sum + tokens, 0);
	const limit = view && limits?.tokens ? `, kept under ${amount(limits.tokens)}` : "";
	const batches = branch.filter((entry) => read(entry, "secateur_batch")).length;
	const saved = savings(billedRequests(branch), profile);
	const dollars = `$${Math.abs(saved.dollars).toFixed(2)}${saved.dollars < 0 ? " still to earn back" : ""}`;
	const worth = profile.cost.input > 0 ? `, about ${dollars}` : "";
	const hitRate = percent(saved.cachedTokens, saved.inputTokens);
	return [
		`secateur: ${mode}`,
		`Context    ${amount(total)} of ${amount(profile.contextWindow)} tokens${limit}`,
		...sizes.map(([kind, tokens]) => {
			const bar = "█".repeat(Math.round((BAR_WIDTH * tokens) / total));
			return `  ${kind.padEnd(26)}${amount(tokens).padStart(6)}  ${bar}`.trimEnd();
		}),
		`Set aside  ${view ? describeSetAside(view.report) : "nothing"}`,
		saved.tokensNotSent > 0
			? `Saved      ${amount(saved.tokensNotSent)} input tokens by ${counted(batches, "batch", "batches")}${worth}`
			: "Saved      nothing yet",
		saved.requests > 0
			? `Cache      ${hitRate}% hit rate over ${counted(saved.requests, "request")}, as the provider reported`
			: "Cache      no usage reported yet",
	].join("\n");
}

function describeSetAside(report: PruneReport): string {
	const { fold, evict, clip, strip } = countSetAside(report);
	const dropped = report.edits.reduce((sum, { kind, start, end }) => sum + (kind === "drop" ? end - start : 0), 0);
	const parts = [
		fold && `${counted(fold, "message")} folded`,
		evict && `${counted(evict, "result")} evicted`,
		clip && `${clip} clipped`,
		strip && `${counted(strip, "reply", "replies")} without reasoning`,
		dropped && `${counted(dropped, "failed turn")} dropped`,
	].filter(Boolean);
	if (parts.length === 0) return "nothing yet";
	return `${amount(report.tokensBefore - report.tokensAfter)} tokens: ${parts.join(", ")}`;
}

/** Largest first, with the smallest kinds in one row. */
function sizesByKind(messages: Message[], overhead: number): [string, number][] {
	const sizes = new Map([[kindOf({ role: "system" }), overhead]]);
	for (const message of messages) {
		const kind = kindOf(message);
		sizes.set(kind, (sizes.get(kind) ?? 0) + countMessage(message, { format: "pi" }));
	}
	const rows = [...sizes].filter(([, tokens]) => tokens > 0).sort((a, b) => b[1] - a[1]);
	const rest = rows.splice(MAX_ROWS).reduce((sum, [, tokens]) => sum + tokens, 0);
	return rest > 0 ? [...rows, ["the rest", rest]] : rows;
}

function kindOf(message: Message): string {
	switch (message.role) {
		case "system":
			return "system prompt and tools";
		case "user":
			return blocksOf(message)[0]?.text?.startsWith("<session-digest") ? "digest" : "your messages";
		case "assistant":
			return "replies and tool calls";
		case "toolResult":
			return `${[...printable(String(message.toolName))].slice(0, 17).join("")} results`;
		case "bashExecution":
			return "your shell commands";
		case "compactionSummary":
		case "branchSummary":
			return "summaries";
		default:
			return "other messages";
	}
}
