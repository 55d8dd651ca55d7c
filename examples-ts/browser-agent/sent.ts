// The right half of the page: what the model was sent, request by request.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { countMessage, type PruneReport } from "secateur";
import { element, find, textOf } from "./dom.ts";

const MOST_BARS = 80;
const LABELS: Record<string, string> = { user: "you", assistant: "model", toolResult: "result" };

const chart = find("#chart");
const list = find("#sent");
const numbers = new Intl.NumberFormat("en");
/** By message. A row that is kept stays open if the reader opened it. */
const rows = new WeakMap<AgentMessage, HTMLElement>();
let requests = 0;

/** `history` tells the agent's own messages from those that Secateur wrote or edited. */
export function showRequest(sent: AgentMessage[], report: PruneReport, history: AgentMessage[]): void {
	find("#requests").textContent = numbers.format(++requests);
	find("#tokens-before").textContent = numbers.format(report.tokensBefore);
	find("#tokens-after").textContent = numbers.format(report.tokensAfter);
	addBar(report);

	const originals = new Set(history);
	const edited = [...list.querySelectorAll<HTMLDetailsElement>(".digest, .stub")];
	const opened = new Set(edited.filter((row) => row.open).map((row) => row.textContent));
	list.replaceChildren(
		...sent.map((message) => {
			const row = rows.get(message) ?? rowOf(message, kindOf(message, originals.has(message)));
			rows.set(message, row);
			// Secateur's messages are new objects in each request.
			if (opened.has(row.textContent)) row.setAttribute("open", "");
			return row;
		}),
	);
}

function kindOf({ role }: AgentMessage, isOriginal: boolean): string {
	if (!isOriginal && role === "user") return "digest";
	if (!isOriginal && role === "toolResult") return "stub";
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
