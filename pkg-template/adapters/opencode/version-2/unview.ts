// Turns the views that the core has pruned back into opencode 2's messages. What was not edited is opencode's own.

import type { Message } from "../host.ts";
import type { RequestMessage, RequestPart, ToolContent } from "./host.ts";
import { SOURCE, type ToolState, type View, type ViewPart } from "./view.ts";

/** A reply gives a message for itself, and one for each result. */
export function messagesFor(message: Message): RequestMessage[] {
	const { parts, [SOURCE]: source } = message as View;
	if (source?.parts === parts) return source.messages;
	const content: RequestPart[] = [];
	const results: RequestMessage[] = [];
	for (const part of parts) {
		const original = part[SOURCE]?.part;
		if (part.type === "text") content.push({ ...original, type: "text", text: part.text ?? "" });
		else if (original) content.push(original);

		const result = resultIn(part);
		if (result?.providerExecuted) content.push(result);
		else if (result) results.push({ role: "tool", content: [result] });
	}
	return [{ role: "user", ...source?.messages[0], content }, ...results];
}

function resultIn({ state, [SOURCE]: source }: ViewPart): RequestPart | undefined {
	if (!source?.result || !state || state === source.state) return source?.result;
	return { ...source.result, result: editedResult(state) };
}

function editedResult({ status, error, output = "", attachments = [] }: ToolState): { type: string; value: unknown } {
	if (status === "error") return { type: "error", value: error };
	if (attachments.length === 0) return { type: "text", value: output };
	const texts: ToolContent[] = output ? [{ type: "text", text: output }] : [];
	return { type: "content", value: [...texts, ...attachments.map((file) => file[SOURCE])] };
}
