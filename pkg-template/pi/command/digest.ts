// `/secateur digest`: the text that the model is sent in place of the past.
import { messagesOf, promptFirst, tokensOf, uncommitted } from "../branch.ts";
import { isSummaryMessage, type PiMessage, textOf } from "../host.ts";
import { read } from "../ledger.ts";
import { unread } from "../reading.ts";
import type { Session } from "../session.ts";
import { unpruned } from "../unpruned.ts";
import { amount, printable } from "../words.ts";

export function describeDigest(session: Session): string {
	const { branch, mode } = session;
	if (!branch.some((entry) => read(entry, "secateur_request"))) return "secateur: there is no digest before a request.";
	const items = uncommitted(branch);
	const unseen = new Set(unread(items, branch).filter(({ message }) => !isSummaryMessage(message)));
	const history = promptFirst(messagesOf(items.filter((item) => !unseen.has(item))));
	const standIns =
		mode === "off" ? unpruned(session, history).messages.filter(isSummaryMessage) : standInsOf(session, history);
	if (standIns.length === 0) return "secateur: there is no digest. The model sees the conversation as it happened.";
	const texts = standIns.map((message) => message.summary ?? textOf(message));
	return [
		...texts.map((text) => text.split(/\r?\n/).map(printable).join("\n")),
		// This comes last, since the start of a long text has scrolled away.
		`secateur: the model sees the ${amount(tokensOf(standIns))} tokens above in place of the past.`,
	].join("\n\n");
}

export const isChapter = (message: PiMessage): boolean =>
	message.role === "user" && textOf(message).startsWith("<session-digest");

/** A summary, the chapters, and the stubs of results. */
function standInsOf(session: Session, history: PiMessage[]): PiMessage[] {
	const { messages, report } = session.preview(history);
	const untouched = new Set(history);
	const evictions = report.edits.filter(({ kind }) => kind === "evict");
	const evicted = new Set(evictions.flatMap(({ start, end }) => history.slice(start, end)).map((it) => it.toolCallId));
	const isStub = (message: PiMessage) => message.role === "toolResult" && evicted.has(message.toolCallId);
	return messages.filter(
		(message) => isSummaryMessage(message) || (!untouched.has(message) && (isChapter(message) || isStub(message))),
	);
}
