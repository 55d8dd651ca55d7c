// The right half of the page: what the model was sent, request by request.
import type { AgentMessage } from "@earendil-works/pi-agent-core";
import { countMessage, type PruneReport } from "secateur";
import { element, find, textOf } from "./dom.ts";
import { Hold } from "./hold.ts";

const MOST_BARS = 80;
const LABELS: Record<string, string> = { user: "you", assistant: "model", toolResult: "result" };

const chart = find("#chart");
const list = find("#sent");
const numbers = new Intl.NumberFormat("en");
const catchUpButton = find("#catch-up");
const hold = new Hold(list, update);
/** The newest request's rows. Secateur's messages are new objects in each request, so they are known by their JSON. */
let rows = new Map<AgentMessage | string, HTMLElement>();
let requests = 0;
/** Whether the list has yet to go to the end of the newest request. */
let isBehind = false;

catchUpButton.addEventListener("click", () => {
	catchUp();
	// The button has gone, and would drop the keyboard's focus.
	list.lastElementChild?.querySelector("summary")?.focus({ preventScroll: true });
});

/** `history` tells the agent's own messages from those that Secateur wrote or edited. */
export function showRequest(sent: AgentMessage[], report: PruneReport, history: AgentMessage[]): void {
	find("#requests").textContent = numbers.format(++requests);
	find("#tokens-before").textContent = numbers.format(report.tokensBefore);
	find("#tokens-after").textContent = numbers.format(report.tokensAfter);
	addBar(report);

	rows = rowsOf(sent, new Set(history));
	isBehind = true;
	// A reader who asks again has done with what they were reading.
	if (sent.at(-1)?.role === "user") catchUp();
	else update();
}

function rowsOf(sent: AgentMessage[], originals: Set<AgentMessage>): typeof rows {
	return new Map(
		sent.map((message) => {
			const key = originals.has(message) ? message : JSON.stringify(message);
			return [key, rows.get(key) ?? rowOf(message, kindOf(message, originals.has(message)))];
		}),
	);
}

/** Under a reader no row moves or goes. The list may only grow at its end, so a fold waits until they let go. */
function update(): void {
	if (!isBehind) return;
	if (!hold.isHeld()) {
		catchUp();
		return;
	}
	const newest = [...rows.values()];
	if ([...list.children].every((row, index) => row === newest[index])) showRows();
	catchUpButton.hidden = false;
}

function catchUp(): void {
	showRows();
	hold.release();
	isBehind = false;
	catchUpButton.hidden = true;
}

/** A row that stays is not touched: if it were put in anew, it would lose a click and the focus. */
function showRows(): void {
	const wanted = new Set<Element>(rows.values());
	for (const row of [...list.children]) if (!wanted.has(row)) row.remove();
	let previous: Element | undefined;
	for (const row of wanted) {
		if (!row.isConnected && previous) previous.after(row);
		else if (!row.isConnected) list.prepend(row);
		previous = row;
	}
	find("#shown").textContent = `Request ${numbers.format(requests)}`;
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
	const row = element("details", kind, summary, element("pre", "", text));
	// A recall is what the page is there to show.
	row.toggleAttribute("open", kind === "recalled");
	return row;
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
