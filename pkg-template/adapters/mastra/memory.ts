// What Mastra's memory says of a request.

import type { Warning } from "../../core/types.ts";
import { type Fields, fieldsOf } from "../../host/fields.ts";
import type { MastraPromptMessage, PruningContext, Step } from "./host.ts";

const CONSEQUENCE = "Each turn then misses the prompt cache, and recall cannot reach what has dropped out.";

export function idsOf(step: Step): Pick<PruningContext, "conversationId" | "resourceId"> {
	const { thread, resourceId } = memoryOfRun(step);
	const text = (value: unknown) => (typeof value === "string" ? value : undefined);
	return { conversationId: text(fieldsOf(thread).id), resourceId: text(resourceId) };
}

/** When the newest part of a message was made. The times last from one request to the next only in a memory. */
export function storedTimeOf({ content }: MastraPromptMessage): number | undefined {
	const timeOf = (part: unknown) => fieldsOf(fieldsOf(fieldsOf(part).providerOptions).mastra).createdAt;
	return Array.isArray(content) ? content.map(timeOf).findLast((time) => typeof time === "number") : undefined;
}

/** A warning, once the memory has begun to leave the thread's oldest messages out. */
export async function windowWarnings(step: Step): Promise<Warning[]> {
	const { agent, requestContext, messageList } = step;
	const { thread, memoryConfig } = memoryOfRun(step);
	if (!thread) return [];
	const warning = (message: string): Warning[] => [{ code: "sliding-window", message }];

	// Mastra notes on the thread where it last cut for `messageHistory`.
	if (fieldsOf(fieldsOf(thread).metadata).memoryTokenLimiter) {
		return warning(
			"Mastra's memory drops old messages to fit `messageHistory.maxTokens`. Each cut misses the prompt cache, and " +
				"recall cannot reach what has dropped out. Use `lastMessages: 10_000` instead",
		);
	}
	const memory = await agent?.getMemory({ requestContext });
	const size = memory?.getMergedThreadConfig(memoryConfig).lastMessages;
	if (!size || messageList.get.remembered.db().length < size) return [];
	return warning(
		`Mastra's memory loads only the last ${size} messages, and this thread has that many. ${CONSEQUENCE} ` +
			"Raise `lastMessages` beyond any thread's length, as in `new Memory({ options: { lastMessages: 10_000 } })`",
	);
}

function memoryOfRun({ requestContext }: Step): Fields {
	return fieldsOf(requestContext?.get("MastraMemory"));
}
