// Recalls in a prompt. Mastra's adapter comes here too, so nothing but types is imported from `ai`.

import type { ToolResultPart } from "ai";
import { recall } from "../../core/index.ts";
import type { RecalledImage, RecallResult } from "../../core/types.ts";
import { fieldsOf } from "../../host/fields.ts";
import { liftImages, RECALLED_IMAGES, shownOf } from "../../host/recalled.ts";
import type { PromptMessage } from "./prompt.ts";

const format = "ai-sdk";

export type Output = ToolResultPart["output"];
export type Part = Extract<Output, { type: "content" }>["value"][number];
type FilePart = Extract<PromptMessage["content"][number], { type: "file" }>;

/**
 * The tool reads the stored messages, but the ids in stubs come from the prompt. The two differ where the SDK has
 * downloaded a file or earlier middleware has changed a result, so an id that the tool missed is tried on the prompt.
 */
export function answerMissedRecalls(prompt: PromptMessage[], name: string | undefined): PromptMessage[] {
	const answered = [...prompt];
	const inputs = new Map<string, unknown>();
	for (const [index, message] of prompt.entries()) {
		if (!Array.isArray(message?.content)) continue;
		for (const [position, part] of message.content.entries()) {
			if (part?.type === "tool-call" && part.toolName === name) inputs.set(part.toolCallId, part.input);
			if (part?.type !== "tool-result" || part.toolName !== name || part.output?.type !== "error-text") continue;
			const input = inputs.get(part.toolCallId);
			const maxTokens = part.output.providerOptions?.secateur?.maxTokens as number | undefined;
			const result = fieldsOf(input).id ? recall(answered.slice(0, index), input, { format, maxTokens }) : undefined;
			if (!result?.found) continue;
			const content: unknown[] = [...(answered[index]?.content ?? [])];
			content[position] = { ...part, output: outputOf(result, filePart) };
			answered[index] = { ...message, content } as PromptMessage;
		}
	}
	return answered;
}

/** Chat-completions providers would send a result's images as JSON text. Mistral takes no user turn after a result. */
export function withImagesShown(prompt: PromptMessage[], provider: string, name: string | undefined): PromptMessage[] {
	if (!provider.endsWith(".chat") || provider.startsWith("mistral")) return prompt;
	return liftImages<PromptMessage, FilePart>(prompt, {
		isResult: (message) => message?.role === "tool",
		take: (message, images) => {
			if (message.role !== "tool") return message;
			const content = message.content.map((part) => {
				if (part.type !== "tool-result" || part.toolName !== name || part.output.type !== "content") return part;
				images.push(...part.output.value.filter((item) => item.type === "file"));
				const texts = part.output.value.flatMap((item) => (item.type === "text" ? item.text : []));
				return { ...part, output: { type: "text", value: texts.join("\n") || RECALLED_IMAGES } as const };
			});
			return { ...message, content };
		},
		show: (images) => ({ role: "user", content: [{ type: "text", text: RECALLED_IMAGES }, ...images] }),
	});
}

export function outputOf(result: RecallResult, partOf: (image: RecalledImage) => Part): Output {
	const { text, images } = shownOf(result);
	if (images.length === 0) return { type: result.found ? "text" : "error-text", value: text };
	return { type: "content", value: [...(text ? [{ type: "text", text } as const] : []), ...images.map(partOf)] };
}

export function filePart({ mimeType, data = "", url }: RecalledImage): Part {
	return { type: "file", mediaType: mimeType, data: url ? { type: "url", url: new URL(url) } : { type: "data", data } };
}
