// `/secateur digest`: the text that the model is sent in place of the past.

import { type Context, isSummaryMessage, type Message, textOf } from "../host.ts";
import type { Session } from "../session.ts";
import { tokensOf } from "../sizes.ts";
import { amount, printable } from "../words.ts";

export function describeDigest(session: Session, ctx: Context): string {
	const standIns =
		session.mode(ctx) === "off" ? session.unprunedView(ctx).filter(isSummaryMessage) : standInsOf(session, ctx);
	if (standIns.length === 0) return "secateur: there is no digest. The model sees the conversation as it happened.";
	const texts = standIns.map((message) => message.summary ?? textOf(message));
	return [
		...texts.map((text) => text.split(/\r?\n/).map(printable).join("\n")),
		// This comes last, since the start of a long text has scrolled away.
		`secateur: the model sees the ${amount(tokensOf(standIns))} tokens above in place of the past.`,
	].join("\n\n");
}

export const isChapter = (message: Message): boolean =>
	message.role === "user" && textOf(message).startsWith("<session-digest");

/** A summary, the chapters, and the stubs of results. */
function standInsOf(session: Session, ctx: Context): Message[] {
	const { history, messages, report } = session.view(ctx);
	const untouched = new Set(history);
	const evictions = report.edits.filter(({ kind }) => kind === "evict");
	const evicted = new Set(evictions.flatMap(({ start, end }) => history.slice(start, end)).map((it) => it.toolCallId));
	const isStub = (message: Message) => message.role === "toolResult" && evicted.has(message.toolCallId);
	return messages.filter(
		(message) => isSummaryMessage(message) || (!untouched.has(message) && (isChapter(message) || isStub(message))),
	);
}
