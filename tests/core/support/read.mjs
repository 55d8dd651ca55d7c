// The tests' own reading of a message, which shares nothing with the package's.

const ROLES = { human: "user", ai: "assistant", model: "assistant", developer: "system", toolResult: "tool" };
const base64 = (url) => url.slice(url.indexOf(",") + 1);

function result(id, content) {
	const parts = blocks(content);
	const texts = parts.filter((part) => part.kind === "text").map((part) => part.text);
	const images = parts.filter((part) => part.kind === "image").map((part) => part.data);
	return { kind: "result", id, text: texts.join("\n"), texts, images };
}

function call(id, name, args, signature) {
	return { kind: "call", id, name, args: typeof args === "string" ? args : JSON.stringify(args), signature };
}

function blocks(content) {
	return typeof content === "string" ? [{ kind: "text", text: content }] : (content ?? []).map(block);
}

function block(it) {
	switch (it.type) {
		case "text":
		case "input_text":
		case "output_text":
			return { kind: "text", text: it.text };
		case "image":
		case "image-data":
			return { kind: "image", data: it.data ?? it.image ?? it.source.data };
		case "image_url":
		case "input_image":
			return { kind: "image", data: base64(it.image ?? it.image_url.url ?? it.image_url) };
		case "thinking":
			return { kind: "thinking", text: it.thinking, signature: it.signature ?? it.thinkingSignature };
		case "reasoning":
			return { kind: "thinking", text: it.text, signature: it.providerOptions?.anthropic?.signature };
		case "toolCall":
		case "tool_use":
		case "tool-call":
			return call(it.id ?? it.toolCallId, it.name ?? it.toolName, it.arguments ?? it.input);
		case "tool_result":
			return result(it.tool_use_id, it.content);
		case "tool-result":
			return result(it.toolCallId, it.output.value);
		case undefined:
			return converseBlock(it) ?? geminiPart(it);
		default:
			return { kind: "unknown" };
	}
}

function converseBlock({ image, reasoningContent, toolUse, toolResult }) {
	if (image) return { kind: "image", data: Buffer.from(image.source.bytes).toString("base64") };
	if (reasoningContent) return { kind: "thinking", ...reasoningContent.reasoningText };
	if (toolUse) return call(toolUse.toolUseId, toolUse.name, toolUse.input);
	return toolResult && result(toolResult.toolUseId, toolResult.content);
}

function geminiPart({ text, thought, inlineData, functionCall, functionResponse, thoughtSignature }) {
	if (inlineData) return { kind: "image", data: inlineData.data };
	if (functionCall) return call(functionCall.id, functionCall.name, functionCall.args, thoughtSignature);
	if (!functionResponse) return { kind: thought ? "thinking" : "text", text };
	const { id, response, parts = [] } = functionResponse;
	return result(id, [...Object.values(response).map((value) => ({ text: value })), ...parts]);
}

function readAfresh(message) {
	const { type, content, callId, call_id = callId } = message;
	if (type === "function_call" || type === "tool_call")
		return { role: "assistant", parts: [call(call_id, message.name, message.arguments ?? content)] };
	if (type === "function_call_output" || type === "tool_result")
		return { role: "tool", parts: [result(call_id, message.output ?? content)] };
	if (type === "function_call_result")
		return { role: "tool", parts: [result(call_id, message.output.type ? [message.output] : message.output)] };
	if (type === "reasoning") {
		const signature = (message.providerData ?? message).encrypted_content;
		const thinking = { kind: "thinking", text: (message.summary ?? content)[0].text, signature };
		return { role: "assistant", parts: [thinking] };
	}
	const role = ROLES[message.role ?? type] ?? message.role ?? type;
	if (role === "compactionSummary") return { role: "user", parts: blocks(message.summary) };
	if (role === "tool" && content[0]?.type !== "tool-result")
		return { role, parts: [result(message.toolCallId ?? message.tool_call_id, content)] };
	const calls = (message.tool_calls ?? []).map((it) =>
		call(it.id, it.name ?? it.function.name, it.args ?? it.function.arguments),
	);
	const thinking = message.reasoning_content ? [{ kind: "thinking", text: message.reasoning_content }] : [];
	const body = content === "" && calls.length > 0 ? [] : blocks(message.parts ?? content);
	return { role, parts: [...thinking, ...body, ...calls] };
}

const known = new WeakMap();

/** `{ role, parts }`, each part a text, image, thinking, call or result. */
export function read(message) {
	if (!Object.isFrozen(message)) return readAfresh(message);
	if (!known.has(message)) known.set(message, readAfresh(message));
	return known.get(message);
}

export function partsOf(messages, kind) {
	return messages.flatMap((message) => read(message).parts).filter((part) => !kind || part.kind === kind);
}

export const textOf = (messages) =>
	partsOf(messages)
		.map((part) => part.text ?? "")
		.join("\n");

export const imagesOf = (messages) => partsOf(messages).flatMap((part) => part.images ?? part.data ?? []);
export const isAsk = (message) => read(message).role === "user" && partsOf([message], "result").length === 0;
export const isChapter = (message) => message.origin === undefined && textOf([message]).startsWith("<session-digest");
export const idsIn = (text) => text.match(/\br\d{12}\b/g) ?? [];
