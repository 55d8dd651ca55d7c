// Bedrock's Converse API in front of Claude. It translates the request, so Anthropic's rules apply to it too.

import type { ContentBlock, Message } from "@anthropic-ai/sdk/resources/messages";
import { anthropic } from "./anthropic.ts";
import { type Answer, demand, Refusal, valuesOf } from "./api.ts";
import type { Script } from "./model.ts";

interface Block {
	text?: string;
	toolUse?: { toolUseId: string; name: string; input: unknown };
	toolResult?: { toolUseId: string; content: Block[] };
	toolSpec?: object;
	reasoningContent?: { reasoningText: { text: string; signature: string } };
	cachePoint?: { type: string; ttl?: string };
}

interface Body {
	system?: Block[];
	messages: { role: string; content: Block[] }[];
	toolConfig?: { tools: Block[] };
	additionalModelRequestFields?: { anthropic_beta?: string[] };
}

export function converse(body: Body, model: string, script: Script): Answer {
	demand(valuesOf("cache_control", body).length === 0, "extraneous key [cache_control] is not permitted");
	const fields = body.additionalModelRequestFields;
	const request = {
		...fields,
		model,
		tools: translate(body.toolConfig?.tools),
		system: translate(body.system),
		messages: body.messages.map(({ role, content }) => ({ role, content: translate(content) })),
	};
	const { content, stop_reason, usage } = anthropic(
		Object(request),
		{ "anthropic-beta": fields?.anthropic_beta },
		script,
	).json as Message;
	const [inputTokens, outputTokens] = [usage.input_tokens, usage.output_tokens];
	return {
		json: {
			output: { message: { role: "assistant", content: content.map(fromAnthropic) } },
			stopReason: stop_reason,
			usage: { inputTokens, outputTokens, totalTokens: inputTokens + outputTokens },
			metrics: { latencyMs: 0 },
		},
	};
}

/** A cache point is a block of its own, and marks the one before it. */
function translate(blocks: Block[] = []): object[] {
	const translated: object[] = [];
	for (const block of blocks) {
		if (!block.cachePoint) {
			translated.push(toAnthropic(block));
			continue;
		}
		const marked = translated.pop();
		demand(marked && !("cache_control" in marked), "a cachePoint must follow content");
		translated.push({ ...marked, cache_control: { type: "ephemeral", ttl: block.cachePoint.ttl } });
	}
	return translated;
}

function toAnthropic(block: Block): object {
	const { text, toolUse, toolResult, toolSpec, reasoningContent } = block;
	if (text !== undefined) return { type: "text", text };
	if (toolSpec) return toolSpec;
	if (toolUse) return { type: "tool_use", id: toolUse.toolUseId, name: toolUse.name, input: toolUse.input };
	if (toolResult)
		return { type: "tool_result", tool_use_id: toolResult.toolUseId, content: translate(toolResult.content) };
	if (!reasoningContent) throw new Refusal(`unknown block: ${Object.keys(block)}`);
	const { text: thinking, signature } = reasoningContent.reasoningText;
	return { type: "thinking", thinking, signature };
}

function fromAnthropic(block: ContentBlock): Block {
	if (block.type === "tool_use") return { toolUse: { toolUseId: block.id, name: block.name, input: block.input } };
	if (block.type !== "thinking") return { text: Object(block).text };
	return { reasoningContent: { reasoningText: { text: block.thinking, signature: block.signature } } };
}
