// What the plugin reads off the messages that opencode is about to send.

import { plainUsage, type Usage } from "../../host/events.ts";
import type { Message, Part, Session, Tokens, UserInfo } from "./host.ts";

/** opencode takes the model and the agent from this message. After a compaction the list is not in order of time. */
export function newestUserInfo(messages: readonly Message[]): UserInfo | undefined {
	const infos = messages.map(({ info }) => info).filter(({ role }) => role === "user");
	return infos.sort((a, b) => a.time.created - b.time.created).at(-1) as UserInfo | undefined;
}

/** Of a session's stored messages, those that opencode sends: the last summary, the older ones that stay, and the rest. */
export function sinceCompaction(stored: Message[], { revert }: Session): Message[] {
	const undone = stored.findIndex(({ info }) => info.id === revert?.messageID);
	const messages = undone < 0 ? stored : stored.slice(0, undone);
	const indexOf = (id: string | undefined) => messages.findIndex(({ info }) => info.id === id);
	const summary = messages.findLastIndex(({ info }) => info.summary === true && info.finish && !info.error);
	const asking = indexOf(messages[summary]?.info.parentID);
	if (asking < 0) return messages;
	const firstKept = indexOf(messages[asking]?.parts.find(({ type }) => type === "compaction")?.tail_start_id);
	const kept = firstKept < 0 ? [] : messages.slice(firstKept, asking);
	return [...messages.slice(asking, summary + 1), ...kept, ...messages.slice(summary + 1)];
}

/** The messages without two things that would mislead the planner. opencode's own objects stay as they are. */
export function historyOf(messages: readonly Message[]): Message[] {
	const summary = messages.findLast(({ info }) => info.summary === true && !info.error);
	return messages.map((message) => {
		const { info, parts } = message;
		// A compaction keeps some replies whose usage tells of the long requests before it.
		const hasStaleUsage = info.tokens && summary && info.time.created < summary.info.time.created;
		if (!hasStaleUsage && !parts.some(isCleared)) return message;
		return { ...message, info: hasStaleUsage ? { ...info, tokens: undefined } : info, parts: parts.map(uncleared) };
	});
}

const isCleared = (part: Part): boolean => part.state?.time?.compacted !== undefined;

/** opencode's own pruning would break the cache between our batches, and leave the model no id to recall. */
function uncleared(part: Part): Part {
	return isCleared(part)
		? { ...part, state: { ...part.state, time: { ...part.state?.time, compacted: undefined } } }
		: part;
}

export function usageOf({ input, output, reasoning, cache }: Tokens): Usage {
	return plainUsage({ input, output: output + reasoning, cacheRead: cache.read, cacheWrite: cache.write });
}
