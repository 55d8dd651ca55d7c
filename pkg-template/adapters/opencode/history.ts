// What the plugin reads off the messages that opencode is about to send.

import { plainUsage, type Usage } from "../../host/events.ts";
import type { Message, Part, Tokens, UserInfo } from "./host.ts";

/** opencode takes the model and the agent from this message. After a compaction the list is not in order of time. */
export function newestUserInfo(messages: readonly Message[]): UserInfo | undefined {
	const infos = messages.map(({ info }) => info).filter(({ role }) => role === "user");
	return infos.sort((a, b) => a.time.created - b.time.created).at(-1) as UserInfo | undefined;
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
