// A model's summary may drop a rule or reword it. So in each request the rules, the plan and the pins from before the
// summary follow it word for word, with a line that says that recall reaches the rest.
import { standingAfter } from "../core/compaction.ts";
import { behindSummary, messagesOf, promptFirst } from "./branch.ts";
import { isSummaryMessage, type PiMessage } from "./host.ts";
import type { Session } from "./session.ts";

/** Keeps its text, which takes a reading of all that the summary replaced. */
export class Standing {
	#writtenFor = "";
	#text = "";

	constructor(private readonly session: Session) {}

	/** What is to follow the history's summary. It is empty if there is none. */
	after(history: readonly PiMessage[]): string {
		const summary = history.find(isSummaryMessage)?.summary;
		if (summary === undefined) return "";
		const { branch, profile, limits, pruner } = this.session;
		const messages = messagesOf(behindSummary(branch));
		const options = this.session.digestOptions(promptFirst(messages));
		const limit = Math.min(profile.contextWindow, limits.tokens ?? Infinity);
		const pinned = messages.map((message, index) => options.protect?.messages?.(message, index));
		const lastEdit = branch.findLast(({ type }) => type === "context_edit")?.id;
		const wanted = JSON.stringify([summary, pinned, lastEdit, limit, options.recall]);
		if (wanted !== this.#writtenFor) {
			const write = () => (messages.length > 0 ? standingAfter(summary, messages, options, limit) : "");
			this.#text = pruner.listeners.attempt("keeping the rules beside the summary", write) ?? "";
			this.#writtenFor = wanted;
		}
		return this.#text;
	}
}

export function withStanding(messages: PiMessage[], text: string): PiMessage[] {
	const summary = text ? messages.find(isSummaryMessage) : undefined;
	return messages.map((it) => (it === summary ? { ...it, summary: `${it.summary}\n\n${text}` } : it));
}
