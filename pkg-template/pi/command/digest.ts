// Gathers what `/secateur digest` shows.
import { describeDigest, isChapterText } from "../../host/command/digest.ts";
import { messagesOf, promptFirst, tokensOf, uncommitted } from "../branch.ts";
import { isSummaryMessage, type PiMessage, textOf } from "../host.ts";
import { read } from "../ledger.ts";
import { unread } from "../reading.ts";
import type { Session } from "../session.ts";
import { unpruned } from "../unpruned.ts";

export function digestOf(session: Session): string {
	const { branch, mode, foldedAfter } = session;
	if (!branch.some((entry) => read(entry, "secateur_request"))) return "secateur: there is no digest before a request.";
	const items = uncommitted(branch);
	// No hook has seen the newest messages. The reply that ends a fold has to stay, for the fold to show.
	const stays = (message: PiMessage) => isSummaryMessage(message) || foldedAfter.includes(message);
	const unseen = new Set(unread(items, branch).filter(({ message }) => !stays(message)));
	const history = promptFirst(messagesOf(items.filter((item) => !unseen.has(item))));
	const standIns =
		mode === "off" ? unpruned(session, history).messages.filter(isSummaryMessage) : standInsOf(session, history);
	const texts = standIns.map((message) => message.summary ?? textOf(message));
	return describeDigest(texts, tokensOf(standIns));
}

export const isChapter = (message: PiMessage): boolean => message.role === "user" && isChapterText(textOf(message));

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
