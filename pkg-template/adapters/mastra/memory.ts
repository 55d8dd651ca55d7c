// What Mastra's memory says of a request.

import { fieldsOf } from "../../host/fields.ts";
import type { MastraPromptMessage, PruningContext, Step } from "./host.ts";

export function idsOf({ requestContext }: Step): Pick<PruningContext, "conversationId" | "resourceId"> {
	const { thread, resourceId } = fieldsOf(requestContext?.get("MastraMemory"));
	const text = (value: unknown) => (typeof value === "string" ? value : undefined);
	return { conversationId: text(fieldsOf(thread).id), resourceId: text(resourceId) };
}

/** When the newest part of a message was made. The times last from one request to the next only in a memory. */
export function storedTimeOf({ content }: MastraPromptMessage): number | undefined {
	const timeOf = (part: unknown) => fieldsOf(fieldsOf(fieldsOf(part).providerOptions).mastra).createdAt;
	return Array.isArray(content) ? content.map(timeOf).findLast((time) => typeof time === "number") : undefined;
}
