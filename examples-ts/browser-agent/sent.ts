// The right half of the page: what the model was sent, request by request.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { countMessage, type PruneReport } from "secateur";
import { element, find, isAtEnd, scrollToEnd, textOf } from "./dom.ts";

const MOST_BARS = 80;
const LABELS: Record<string, string> = { user: "you", assistant: "model", toolResult: "result" };

const chart = find("#chart");
const list = find("#sent");
const numbers = new Intl.NumberFormat("en");
/** Those in the list. Secateur's messages are new objects in each request, so they are known by their JSON. */
let rows = new Map<AgentMessage | string, HTMLElement>();
let requests = 0;

/** `history` tells the agent's own messages from those that Secateur wrote or edited. */
export function showRequest(sent: AgentMessage[], report: PruneReport, history: AgentMessage[]): void {
	find("#requests").textContent = numbers.format(++requests);
	find("#tokens-before").textContent = numbers.format(report.tokensBefore);
	find("#tokens-after").textContent = numbers.format(report.tokensAfter);
	addBar(report);

	// The list keeps to its end, but holds still for a reader who points at it or has scrolled back, until the next ask.
	const isNewAsk = sent.at(-1)?.role === "user";
	const follows = isNewAsk || (isAtEnd(list) && !list.matches(":hover"));
	const newest = showRows(sent, new Set(history));
	// A recall is what the page is there to show.
	const isRecall = newest?.matches(".recalled");
	if (isRecall) newest?.setAttribute("open", "");
	if (follows || isRecall) scrollToEnd(list);
}

/** Gives the last row. One that stays is not touched: if it were put in anew, it would lose a click and the focus. */
function showRows(sent: AgentMessage[], originals: Set<AgentMessage>): HTMLElement | undefined {
	const earlier = rows;
	rows = new Map();
	for (const message of sent) {
		const key = originals.has(message) ? message : JSON.stringify(message);
		rows.set(key, earlier.get(key) ?? rowOf(message, kindOf(message, originals.has(message))));
	}
	for (const [key, row] of earlier) if (!rows.has(key)) row.remove();
	let previous: HTMLElement | undefined;
	for (const row of rows.values()) {
		if (!row.isConnected && previous) previous.after(row);
		else if (!row.isConnected) list.prepend(row);
		previous = row;
	}
	return previous;
}

function kindOf(message: AgentMessage, isOriginal: boolean): string {
	const { role } = message;
	if (!isOriginal && role === "user") return "digest";
	if (!isOriginal && role === "toolResult") return "stub";
	if (role === "toolResult" && message.toolName === "recall_history") return "recalled";
	return LABELS[role] ?? role;
}

function rowOf(message: AgentMessage, kind: string): HTMLElement {
	const text = textOf(message);
	// Chapters of the digest all open alike, so each is known by its first line of calls.
	const gist = ((kind === "digest" && text.match(/^- (.*)/m)?.[1]) || text).slice(0, 200);
	const tokens = numbers.format(countMessage(message, { format: "pi" }));
	const summary = element("summary", "", element("b", "", kind), element("span", "", gist), element("i", "", tokens));
	return element("details", kind, summary, element("pre", "", text));
}

/** The style sheet scales every bar by the newest history, which is the largest. */
function addBar({ tokensBefore, tokensAfter, edits }: PruneReport): void {
	const bar = element("div", edits.some((edit) => edit.isNew) ? "batch" : "");
	bar.title = `Request ${requests}: ${numbers.format(tokensAfter)} of ${numbers.format(tokensBefore)} tokens sent`;
	bar.style.setProperty("--history", String(tokensBefore));
	bar.style.setProperty("--sent", String(tokensAfter));
	chart.style.setProperty("--largest", String(tokensBefore));
	chart.append(bar);
	if (chart.childElementCount > MOST_BARS) chart.firstElementChild?.remove();
}
