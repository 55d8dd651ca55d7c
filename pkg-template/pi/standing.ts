// A model's summary may drop a rule or reword it. So in each request the rules, the plan and the pins from before the
// summary follow it word for word, with a line that says that recall reaches the rest.
import type { PruneOptions } from "../core/index.ts";
import { standingAfter } from "../core/request.ts";
import { behindSummary, messagesOf } from "./branch.ts";
import { type Entry, isSummaryMessage, type Message } from "./host.ts";

/** The room that rules and plans have in a digest too. */
const RULES_SHARE = 0.1;
const MAX_RULES_TOKENS = 32_000;

/** Keeps its text, which takes a reading of all that the summary replaced. */
export class Standing {
	#writtenFor = "";
	#text = "";

	/** What is to follow the history's summary. It is empty if there is none. */
	text(
		history: Message[],
		branch: Entry[],
		{ recall, tools }: PruneOptions<Message>,
		limit: number,
		isPinned: (message: Message) => boolean,
	): string {
		const summary = history.find(isSummaryMessage)?.summary;
		if (summary === undefined) return "";
		const items = behindSummary(branch);
		if (items.length === 0) return "";

		const maxTokens = Math.round(Math.min(limit * RULES_SHARE, MAX_RULES_TOKENS));
		const pinnedIds = items.filter(({ message }) => isPinned(message)).map(({ entry }) => entry.id);
		const wanted = JSON.stringify([summary, items.at(-1)?.entry.id, pinnedIds, maxTokens, recall]);
		if (wanted !== this.#writtenFor) {
			const options = { format: "pi", maxTokens, recall, tools, protect: { messages: isPinned } } as const;
			this.#text = standingAfter(summary, messagesOf(items), options);
			this.#writtenFor = wanted;
		}
		return this.#text;
	}
}

export function withStanding(messages: Message[], text: string): Message[] {
	const summary = text ? messages.find(isSummaryMessage) : undefined;
	return messages.map((it) => (it === summary ? { ...it, summary: `${it.summary}\n\n${text}` } : it));
}
