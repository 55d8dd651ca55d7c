// The tool is shown only the agent's state, before any mask, and after an interrupt it may run in another process.
// So the middleware answers each recall, and the answer travels to the tool as a field of the call. No provider is sent it.

import { AIMessage, type BaseMessage, type ContentBlock, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { type ClientTool, type ToolRuntime, tool } from "@langchain/core/tools";
import { recallTool } from "../../core/index.ts";
import type { RecalledImage, RecallResult } from "../../core/types.ts";
import { contentOf, liftImages, NO_HISTORY, RECALLED_IMAGES, shownOf, urlOf } from "../../host/recalled.ts";

export function createRecallTool(name: string): ClientTool {
	const show = (_: unknown, { toolCall }: ToolRuntime) => {
		const { secateur: answer = NO_HISTORY }: { id?: string; secateur?: RecallResult } = toolCall ?? {};
		return contentOf(shownOf(answer), blockOf);
	};
	return tool(show, recallTool({ format: "langchain", name }));
}

export function answerRecalls(reply: unknown, name: string | undefined, answer: (args: unknown) => RecallResult): void {
	if (!AIMessage.isInstance(reply)) return;
	for (const call of reply.tool_calls ?? []) {
		if (call.name === name) Object.assign(call, { secateur: answer(call.args) });
	}
}

/** Most providers take only text in a tool message. Anthropic takes images, and Mistral no user turn after a result. */
export function withImagesShown(messages: BaseMessage[], provider: string, name: string | undefined): BaseMessage[] {
	if (/^(anthropic|mistral)/.test(provider)) return messages;
	return liftImages<BaseMessage, ContentBlock>(messages, {
		isResult: ToolMessage.isInstance,
		take: (message, images) => {
			if (!ToolMessage.isInstance(message) || message.name !== name || !Array.isArray(message.content)) return message;
			const others = message.content.filter((block) => block.type !== "text");
			// A result may be in blocks only to carry a cache marker. One that follows images moves with them.
			if (others.every((block) => "cachePoint" in block)) return message;
			images.push(...others);
			const { id, tool_call_id, text } = message;
			return new ToolMessage({ id, name, tool_call_id, content: text || RECALLED_IMAGES });
		},
		show: (images) => new HumanMessage({ content: [{ type: "text", text: RECALLED_IMAGES }, ...images] }),
	});
}

function blockOf(image: RecalledImage): ContentBlock {
	const { mimeType, data = "", url } = image;
	// Of LangChain's forms for an image, this is the one that every provider's package reads.
	if (mimeType.startsWith("image")) return { type: "image_url", image_url: { url: urlOf(image) } };
	return { type: "file", mimeType, ...(url ? { url } : { data }) };
}
