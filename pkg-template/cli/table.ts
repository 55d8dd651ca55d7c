import {
	CAVEAT,
	change,
	checkSentence,
	count,
	dollars,
	POLICIES,
	type Total,
	tokens,
	totalOf,
} from "../report/figures.ts";
import type { Outcome, Policy, SessionReplay } from "../report/types.ts";
import { printable } from "./terminal.ts";

const LEGEND = `last-10        all but the newest 10 tool results are masked on every request
clear-100k     past 100k tokens, all but the newest 3 results are cleared
drop-100k      past 100k tokens, reasoning and all but the newest calls go
missed quotes  replies with an edit that quoted lines which had been set aside`;

export function table(sessions: readonly SessionReplay[]): string {
	const total = totalOf(sessions);
	const heading = (policy: Policy) => (policy === "none" ? "no pruning" : policy);
	const width = (policy: Policy) => Math.max(heading(policy).length, dollars(total.outcomes[policy].bill).length) + 1;
	const line = (label: string, cell: (policy: Policy) => string) =>
		label.padEnd(14) + POLICIES.map((policy) => cell(policy).padStart(width(policy))).join("");

	const figures = ({ outcomes }: Total, inFull: boolean) => {
		const row = (label: string, cell: (outcome: Outcome) => string) => line(label, (it) => cell(outcomes[it]));
		const saving = (outcome: Outcome) => (outcome === outcomes.none ? "" : change(outcome.bill, outcomes.none.bill));
		return [
			line("", heading),
			row("bill", ({ bill }) => dollars(bill)),
			row("  change", saving),
			row("peak context", ({ peakTokens }) => tokens(peakTokens)),
			...(inFull ? [row("batches", ({ batches }) => count(batches))] : []),
			...(inFull ? [row("host summaries", ({ summaries }) => count(summaries))] : []),
			row("missed quotes", ({ missedQuotes }) => count(missedQuotes)),
		];
	};

	const isAlone = sessions.length === 1;
	const blocks = sessions.map((session) => {
		const { name, source, model, requests, check } = session;
		const facts = [source, model ?? "no model recorded", count(requests, "request")];
		if (check && !isAlone) facts.push(`input ${change(check.replayed, check.recorded)} from recorded usage`);
		return [printable(name), printable(facts.join(", ")), ...(isAlone ? [""] : []), ...figures(session, isAlone)];
	});
	const title = `Total: ${count(sessions.length, "session")}, ${count(total.requests, "request")}`;
	if (!isAlone) blocks.push([title, ...figures(total, true)]);
	blocks.push([LEGEND], [wrap(`${checkSentence(total)} ${CAVEAT}`)]);
	return blocks.map((lines) => lines.join("\n")).join("\n\n");
}

function wrap(text: string): string {
	return text.replace(/(.{1,80})(?: |$)/g, "$1\n").trimEnd();
}
