// Hands each of pi's requests to the pruner, and writes what came of it to the ledger and the screen.

import { markPayload } from "../core/request.ts";
import { hasNewBatch } from "../host/command/status.ts";
import { plainUsage } from "../host/events.ts";
import { Exchange } from "../host/exchange.ts";
import { isRecord } from "../host/fields.ts";
import { promptFirst, stored, undoCommit, wasPruned } from "./branch.ts";
import { isOhMyPi, type PiMessage, usageOf } from "./host.ts";
import { record, recordBatch, recordDrops } from "./ledger.ts";
import { newChanges } from "./reading.ts";
import { announce, batchLine, showFooter } from "./screen.ts";
import type { Session } from "./session.ts";
import { withStanding } from "./standing.ts";
import { unpruned } from "./unpruned.ts";

const NO_USAGE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0 };

/** The messages to send in place of the hook's, or undefined to leave them. */
export async function pruneRequest(
	session: Session,
	fromHook: PiMessage[],
): Promise<{ messages: PiMessage[] } | undefined> {
	const { branch, host, pruner } = session;
	const { listeners } = pruner;
	session.last = undefined;
	const changed = newChanges(stored(branch), fromHook, branch);
	// A `!!` command is never sent, and the stored history is read without it too.
	const shown = fromHook.filter(({ excludeFromContext }) => !excludeFromContext);
	const history = promptFirst(undoCommit(shown, branch));
	const request = session.requestFor(history);
	if (session.mode === "off") {
		record(host, "secateur_request", { changed, effect: {} });
		const exchange = new Exchange({ isShadow: true, listeners }, request, pruner.preview(request), undefined);
		session.last = { exchange, messages: [], wasOff: true };
		return leaveUnpruned(session, history, fromHook);
	}

	const exchange = await pruner.begin(request);
	if (pruner.isShadow) {
		record(host, "secateur_request", { changed, effect: {}, shadowEffect: exchange.effect });
		session.last = { exchange, messages: [] };
		listeners.attempt("updating the screen", () => showFooter(session, exchange.report));
		return leaveUnpruned(session, history, fromHook);
	}
	const { pruned, report, effect } = exchange;
	session.last = { exchange, messages: withStanding(pruned?.messages ?? history, session.standing.after(history)) };
	const batch = listeners.attempt("writing the ledger", () => {
		record(host, "secateur_request", { changed, effect });
		const dropped = report.edits.flatMap(({ kind, start, end }) => (kind === "drop" ? history.slice(start, end) : []));
		recordDrops(session, "send", dropped);
		return recordBatch(host, branch, report);
	});
	listeners.logWarnings(report, ["prune-failed", "over-limit"]);
	listeners.attempt("updating the screen", () => {
		if (batch) announce(session, batchLine(batch));
		showFooter(session, report);
	});

	const messages = detach(session.last.messages, fromHook);
	const shrank = batch || hasNewBatch(report);
	return { messages: shrank ? messages.map(withoutUsage) : messages };
}

/** A history that we have pruned before may be longer than pi could send. Any other is left as it came. */
function leaveUnpruned(session: Session, history: PiMessage[], fromHook: PiMessage[]) {
	session.shortening = unpruned(session, history);
	return wasPruned(session.branch) ? { messages: detach(session.shortening.messages, fromHook) } : undefined;
}

/** Tells `onUsage` what a reply cost. */
export function billReply({ last }: Session, message: PiMessage): void {
	const usage = usageOf(message);
	if (usage && !last?.wasOff) last?.exchange.replied(plainUsage(usage));
}

/** A copy of a payload for Anthropic with a breakpoint at our anchor, or undefined for any other payload. */
export function withBreakpoints({ model, last, host, pruner }: Session, payload: unknown): object | undefined {
	if (pruner.isShadow && !isOhMyPi(host)) return undefined;
	if (model?.api !== "anthropic-messages" || !isRecord(payload)) return undefined;
	const { system, tools, messages, cache_control: onRequest } = payload;
	if (!Array.isArray(messages) || !messages.every(isRecord)) return undefined;
	const report = last?.exchange.pruned?.report;
	const anchored = last?.messages.slice(0, (report?.cacheAnchor ?? -1) + 1) ?? [];
	// oh-my-pi stops marking the conversation once any extension has a context hook.
	const options = { onRequest, movesMarkerToEnd: isOhMyPi(host), transient: report?.transient };
	return { ...payload, messages: markPayload({ system, tools, messages }, anchored, options) };
}

/** Later hooks may edit in place, so they get copies of what came from the session's own entries. */
function detach(outgoing: PiMessage[], fromHook: PiMessage[]): PiMessage[] {
	const copies = new Set(fromHook);
	return outgoing.map((message) =>
		copies.has(message) || !message.content ? message : { ...message, content: structuredClone(message.content) },
	);
}

/** pi sizes `max_tokens` by the last reported usage, which after a batch describes a longer prompt than this one. */
function withoutUsage(message: PiMessage): PiMessage {
	return message.role === "assistant" && message.usage
		? { ...message, usage: { ...message.usage, ...NO_USAGE } }
		: message;
}
