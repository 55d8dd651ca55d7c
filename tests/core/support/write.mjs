// Spells turns in each format, as its SDK or API documents it.

import { AIMessage, HumanMessage, SystemMessage, ToolMessage } from "@langchain/core/messages";

const PNG = "image/png";
const dataUrl = (data) => `data:${PNG};base64,${data}`;
const when = (condition, ...values) => (condition ? values : []);
const textBlock = (text) => when(text !== undefined, { type: "text", text });
const withImages = ({ text, images }, image) => [...textBlock(text), ...images.map(image)];
const stringOrBlocks = (turn, image) => (turn.images.length > 0 ? withImages(turn, image) : turn.text);

const piImage = (data) => ({ type: "image", data, mimeType: PNG });
const anthropicImage = (data) => ({ type: "image", source: { type: "base64", media_type: PNG, data } });
const chatImage = (data) => ({ type: "image_url", image_url: { url: dataUrl(data) } });
const geminiImage = (data) => ({ inlineData: { mimeType: PNG, data } });
const claudeThinking = (thinking) =>
	when(thinking?.signature, { type: "thinking", thinking: thinking?.text, signature: thinking?.signature });
const inputBlocks = ({ text, images }) => [
	{ type: "input_text", text },
	...images.map((data) => ({ type: "input_image", image_url: dataUrl(data), detail: "auto" })),
];

const agentsBlocks = ({ text, images }) => [
	{ type: "input_text", text },
	...images.map((data) => ({ type: "input_image", image: dataUrl(data) })),
];
const converseBlocks = ({ text, images }) => [
	{ text },
	...images.map((data) => ({
		image: { format: "png", source: { bytes: new Uint8Array(Buffer.from(data, "base64")) } },
	})),
];

const WRITERS = {
	pi: {
		system: ({ text, at }) => ({ role: "system", content: text, timestamp: at }),
		user: (turn) => ({ role: "user", content: withImages(turn, piImage), timestamp: turn.at }),
		assistant: ({ thinking, text, calls, failed, at, inputTokens = 0, model = "test" }) => ({
			role: "assistant",
			content: [
				...when(thinking, { type: "thinking", thinking: thinking?.text, thinkingSignature: thinking?.signature }),
				...textBlock(text),
				...calls.map(({ id, name, args }) => ({ type: "toolCall", id, name, arguments: args })),
			],
			api: "anthropic-messages",
			model,
			usage: { input: inputTokens, output: 0, cacheRead: 0, cacheWrite: 0 },
			stopReason: failed ? "error" : calls.length > 0 ? "toolUse" : "stop",
			timestamp: at,
		}),
		results: ({ calls, at }) =>
			calls.map((call) => ({
				role: "toolResult",
				toolCallId: call.id,
				toolName: call.name,
				content: withImages(call, piImage),
				isError: call.isError === true,
				timestamp: at,
			})),
	},
	"ai-sdk": {
		system: ({ text }) => ({ role: "system", content: text }),
		user: (turn) => ({
			role: "user",
			content: stringOrBlocks(turn, (image) => ({ type: "image", image, mediaType: PNG })),
		}),
		assistant: ({ thinking, text, calls }) => ({
			role: "assistant",
			content: [
				...when(thinking, {
					type: "reasoning",
					text: thinking?.text,
					providerOptions: thinking?.signature && { anthropic: { signature: thinking.signature } },
				}),
				...textBlock(text),
				...calls.map(({ id, name, args }) => ({ type: "tool-call", toolCallId: id, toolName: name, input: args })),
			],
		}),
		results: ({ calls }) => ({
			role: "tool",
			content: calls.map((call) => ({
				type: "tool-result",
				toolCallId: call.id,
				toolName: call.name,
				output:
					call.images.length > 0
						? { type: "content", value: withImages(call, (data) => ({ type: "image-data", data, mediaType: PNG })) }
						: { type: call.isError ? "error-text" : "text", value: call.text },
			})),
		}),
	},
	anthropic: {
		system: () => [],
		user: (turn) => ({ role: "user", content: stringOrBlocks(turn, anthropicImage) }),
		assistant: ({ thinking, text, calls }) => ({
			role: "assistant",
			content: [
				...claudeThinking(thinking),
				...textBlock(text),
				...calls.map(({ id, name, args }) => ({ type: "tool_use", id, name, input: args })),
			],
		}),
		results: ({ calls }) => ({
			role: "user",
			content: calls.map((call) => ({
				type: "tool_result",
				tool_use_id: call.id,
				content: stringOrBlocks(call, anthropicImage),
				is_error: call.isError,
			})),
		}),
	},
	"openai-chat": {
		system: ({ text }) => ({ role: "system", content: text }),
		user: (turn) => ({ role: "user", content: stringOrBlocks(turn, chatImage) }),
		assistant: ({ thinking, text, calls }) => ({
			role: "assistant",
			content: text ?? null,
			reasoning_content: thinking?.text,
			tool_calls: when(
				calls.length > 0,
				calls.map(({ id, name, args }) => ({
					id,
					type: "function",
					function: { name, arguments: JSON.stringify(args) },
				})),
			)[0],
		}),
		results: ({ calls }) => calls.map(({ id, text }) => ({ role: "tool", tool_call_id: id, content: text })),
	},
	"openai-responses": {
		system: ({ text }) => ({ role: "developer", content: text }),
		user: (turn) => ({ type: "message", role: "user", content: inputBlocks(turn) }),
		assistant: ({ thinking, text, calls }) => [
			...when(thinking, {
				type: "reasoning",
				id: `rs_${thinking?.text.split(" ", 1)}`,
				summary: [{ type: "summary_text", text: thinking?.text }],
				encrypted_content: thinking?.signature,
			}),
			...when(text, { type: "message", role: "assistant", content: [{ type: "output_text", text, annotations: [] }] }),
			...calls.map(({ id, name, args }) => ({
				type: "function_call",
				call_id: id,
				name,
				arguments: JSON.stringify(args),
			})),
		],
		results: ({ calls }) =>
			calls.map((call) => ({
				type: "function_call_output",
				call_id: call.id,
				output: call.images.length > 0 ? inputBlocks(call) : call.text,
			})),
	},
	gemini: {
		system: () => [],
		user: ({ text, images }) => ({ role: "user", parts: [{ text }, ...images.map(geminiImage)] }),
		assistant: ({ thinking, text, calls }) => ({
			role: "model",
			parts: [
				...when(thinking, { text: thinking?.text, thought: true }),
				...when(text, { text }),
				...calls.map(({ id, name, args }, place) => ({
					functionCall: { id, name, args },
					thoughtSignature: place === 0 ? thinking?.signature : undefined,
				})),
			],
		}),
		results: ({ calls }) => ({
			role: "user",
			parts: calls.map(({ id, name, text, images, isError }) => ({
				functionResponse: {
					id,
					name,
					response: isError ? { error: text } : { output: text },
					parts: images.length > 0 ? images.map(geminiImage) : undefined,
				},
			})),
		}),
	},
	langchain: {
		system: ({ text }) => new SystemMessage(text),
		user: (turn) => new HumanMessage({ content: stringOrBlocks(turn, chatImage) }),
		assistant: ({ thinking, text, calls }) =>
			new AIMessage({
				content: thinking?.signature ? [...claudeThinking(thinking), ...textBlock(text)] : (text ?? ""),
				tool_calls: calls.map(({ id, name, args }) => ({ type: "tool_call", id, name, args })),
			}),
		results: ({ calls }) =>
			calls.map(
				(call) =>
					new ToolMessage({
						content: stringOrBlocks(call, chatImage),
						tool_call_id: call.id,
						name: call.name,
						status: call.isError ? "error" : "success",
					}),
			),
	},
	items: {
		system: ({ text }) => ({ role: "system", type: "message", content: text }),
		user: ({ text }) => ({ role: "user", type: "message", content: text }),
		assistant: ({ text, calls }) => [
			...when(text, { role: "assistant", type: "message", content: text }),
			...calls.map(({ name, args }) => ({ role: "assistant", type: "tool_call", name, content: JSON.stringify(args) })),
		],
		results: ({ calls }) => calls.map(({ text }) => ({ role: "tool", type: "tool_result", content: text })),
	},
	"openai-agents": {
		system: ({ text }) => ({ role: "system", content: text }),
		user: (turn) => ({
			type: "message",
			role: "user",
			content: turn.images.length > 0 ? agentsBlocks(turn) : turn.text,
		}),
		assistant: ({ thinking, text, calls }) => [
			...when(thinking, {
				type: "reasoning",
				id: `rs_${thinking?.text.split(" ", 1)}`,
				content: [{ type: "input_text", text: thinking?.text, providerData: { type: "summary_text" } }],
				providerData: { type: "reasoning", encrypted_content: thinking?.signature },
			}),
			...when(text, {
				type: "message",
				role: "assistant",
				status: "completed",
				content: [{ type: "output_text", text, providerData: { annotations: [] } }],
			}),
			...calls.map(({ id, name, args }) => ({
				type: "function_call",
				callId: id,
				name,
				arguments: JSON.stringify(args),
				providerData: { type: "function_call" },
			})),
		],
		results: ({ calls }) =>
			calls.map((call) => ({
				type: "function_call_result",
				callId: call.id,
				name: call.name,
				status: call.isError ? "incomplete" : "completed",
				output: call.images.length > 0 ? agentsBlocks(call) : { type: "text", text: call.text },
			})),
	},
	"bedrock-converse": {
		system: () => [],
		user: (turn) => ({ role: "user", content: converseBlocks(turn) }),
		assistant: ({ thinking, text, calls }) => ({
			role: "assistant",
			content: [
				...when(thinking?.signature, { reasoningContent: { reasoningText: { ...thinking } } }),
				...when(text, { text }),
				...calls.map(({ id, name, args }) => ({ toolUse: { toolUseId: id, name, input: args } })),
			],
		}),
		results: ({ calls }) => ({
			role: "user",
			content: calls.map((call) => ({
				toolResult: { toolUseId: call.id, content: converseBlocks(call), status: call.isError ? "error" : "success" },
			})),
		}),
	},
};

export const ALL_FORMATS = Object.keys(WRITERS);
/** Those in which a chapter is a message of its own. In Bedrock's it shares one with its neighbour. */
export const FORMATS = ALL_FORMATS.filter((format) => format !== "bedrock-converse");

/**
 * The turns as messages. Each has two fields that no format knows: `origin`, its index, by which an edited copy is
 * traced back, and `turn`, the index of the turn that it came from. Only pi stores failed turns.
 */
export function write(format, turns) {
	const messages = turns.flatMap((turn, index) =>
		turn.failed && format !== "pi"
			? []
			: [WRITERS[format][turn.role](turn)].flat().map((message) => Object.assign(message, { turn: index })),
	);
	return messages.map((message, origin) => Object.assign(message, { origin }));
}

export function deepFreeze(value) {
	if (typeof value !== "object" || value === null || Object.isFrozen(value) || ArrayBuffer.isView(value)) return value;
	for (const field of Object.values(Object.freeze(value))) deepFreeze(field);
	return value;
}
