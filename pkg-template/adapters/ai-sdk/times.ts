// The AI SDK's prompt has no times, but it hands back what a provider attached to a reply, through stored UI messages
// too. So each reply is stamped with the time of its request, and later prompts show how long each pause was.

import { type Fields, fieldsOf } from "../../host/fields.ts";
import type { PromptMessage } from "./prompt.ts";

/** The parts of a reply whose metadata is stored. A later chunk's metadata replaces that of the chunks before it. */
const OPENING_PARTS = ["text", "text-start", "tool-call"];
const LATER_CHUNKS = ["text-delta", "text-end"];

export function stamped<Part extends { type: string }>(part: Part, sentAt: number): Part {
	const { providerMetadata } = fieldsOf(part);
	const needsStamp = OPENING_PARTS.includes(part.type) || (LATER_CHUNKS.includes(part.type) && providerMetadata);
	return needsStamp ? { ...part, providerMetadata: { ...fieldsOf(providerMetadata), secateur: { sentAt } } } : part;
}

/** For each message that ended a request, when that request was sent. The last message ends the one being sent now. */
export function timesOfRequests(prompt: PromptMessage[], now: number): (number | undefined)[] {
	return prompt.map((_, index) => {
		const next = prompt[index + 1];
		return next ? partsOf(next).map(stampOf).find(Boolean) : now;
	});
}

export function withoutStamps(prompt: PromptMessage[]): PromptMessage[] {
	return prompt.map((message) => {
		if (!Array.isArray(message?.content) || !message.content.some(hasStamp)) return message;
		return { ...message, content: message.content.map(withoutStamp) } as PromptMessage;
	});
}

function withoutStamp(part: unknown): unknown {
	if (!hasStamp(part)) return part;
	const { providerOptions, ...bare } = fieldsOf(part);
	const { secateur, ...others } = fieldsOf(providerOptions);
	return Object.keys(others).length > 0 ? { ...bare, providerOptions: others } : bare;
}

/** A result is given a copy of its call's metadata, so only the model's own messages count. */
function partsOf(message: PromptMessage): unknown[] {
	return message.role === "assistant" && Array.isArray(message.content) ? message.content : [];
}

const hasStamp = (part: unknown): boolean => stampOf(part) !== undefined;

function stampOf(part: unknown): number | undefined {
	const { sentAt }: Fields = fieldsOf(fieldsOf(fieldsOf(part).providerOptions).secateur);
	return typeof sentAt === "number" ? sentAt : undefined;
}
