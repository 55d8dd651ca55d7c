// Adds the message that asks for a note to the payload of the agent's own request, in any provider's format.
import type { NoteTerms, WriterSettings } from "../../core/notes.ts";
import { type Fields, fieldsOf, isRecord } from "../../host/fields.ts";

/** Where the providers keep the conversation. */
const CONVERSATION_KEYS = ["messages", "input", "contents"];

const conversationKey = (payload: Fields): string | undefined =>
	CONVERSATION_KEYS.find((key) => Array.isArray(payload[key]));

/** oh-my-pi may show a WebSocket's frame, or only what is new since a response that the provider holds. */
const isWholeRequest = (payload: Fields): boolean =>
	payload.type !== "response.create" && !payload.previous_response_id;

export const canExtend = (payload: unknown): payload is Fields =>
	isRecord(payload) && isWholeRequest(payload) && conversationKey(payload) !== undefined;

/** Another extension can have added tools of the provider's own, or forced a call. */
export function settingsIn(payload: Fields): WriterSettings {
	const { tools, tool_choice: toolChoice, messages, input, contents, ...providerOptions } = payload;
	return { tools, toolChoice, providerOptions };
}

export function withToolChoice(payload: Fields, type: NoteTerms["toolChoice"], api: string | undefined): Fields {
	return type ? { ...payload, tool_choice: api === "anthropic-messages" ? { type } : type } : payload;
}

/** `asking` is the payload of a request that holds nothing but that message. */
export function extended(agents: Fields, asking: unknown): Fields {
	const key = conversationKey(agents) ?? "";
	const [conversation, alone] = [agents[key], isRecord(asking) ? asking[key] : undefined];
	const message = Array.isArray(alone) ? alone.findLast((it) => !isSystem(it)) : undefined;
	if (!Array.isArray(conversation) || !isRecord(asking) || !message) {
		throw new Error("the provider's payload has a shape that is not known");
	}
	// Anthropic takes a system message only before a reply or at the very end.
	const end = conversation.findLastIndex((it) => !isSystem(it)) + 1;
	const payload = { ...agents, [key]: [...conversation.slice(0, end), unmarked(message), ...conversation.slice(end)] };
	// Google's payload carries the signal that aborts the request.
	if (isRecord(agents.config) && isRecord(asking.config)) {
		payload.config = { ...agents.config, abortSignal: asking.config.abortSignal };
	}
	return payload;
}

const isSystem = (message: unknown): boolean => fieldsOf(message).role === "system";

/** The agent's request may use all the breakpoints there are, and no later request will read this message. */
function unmarked(message: unknown): unknown {
	if (!isRecord(message) || !Array.isArray(message.content)) return message;
	const blocks = message.content.filter(isRecord).filter((block) => !block.cachePoint);
	return { ...message, content: blocks.map(({ cache_control, ...block }) => block) };
}
