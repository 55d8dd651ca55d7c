import type { ChatCompletionCreateParams as Body } from "openai/resources/chat/completions";
import { type Answer, type Api, demand, roughTokens, textsOf, valuesOf } from "./api.ts";
import { reply } from "./model.ts";

/** Mistral's models, whose chat templates insist on alternating roles. */
const ALTERNATES = /stral\b/;

export function openaiChat(body: Body, script = reply): Answer {
	checkBreakpoints(body);
	return complete(body, script);
}

/** OpenRouter hands Anthropic's markers on to Claude. */
export const openRouter: Api<Body> = (body) => {
	const marks = valuesOf("cache_control", body).length;
	demand(marks <= 4, `a maximum of 4 blocks with cache_control may be provided, found ${marks}`);
	return complete(body);
};

function complete(body: Body, script = reply): Answer {
	checkMessages(body);
	if (ALTERNATES.test(body.model)) checkAlternation(body);

	const { id, text, calls } = script({
		tools: valuesOf("name", body.tools).map(String),
		calls: body.messages
			.flatMap((message) => (message.role === "assistant" ? (message.tool_calls ?? []) : []))
			.flatMap((call) => (call.type === "function" ? [call.function] : []))
			.map((call) => ({ name: call.name, args: JSON.parse(call.arguments) })),
		texts: body.messages.flatMap((message) => (message.role === "assistant" ? [] : textsOf(message.content))),
	});
	const toolCalls = calls.map(({ name, args }, n) => ({
		id: `call_${id}_${n}`,
		type: "function",
		function: { name, arguments: JSON.stringify(args) },
	}));
	const message = { role: "assistant", content: text ?? null, ...(calls.length > 0 && { tool_calls: toolCalls }) };
	const [input, output] = [roughTokens(body), roughTokens(message)];
	return {
		json: {
			id: `chatcmpl-${id}`,
			object: "chat.completion",
			created: 0,
			model: body.model,
			choices: [{ index: 0, message, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }],
			usage: { prompt_tokens: input, completion_tokens: output, total_tokens: input + output },
		},
	};
}

function checkAlternation({ messages }: Body): void {
	for (const [index, { role }] of messages.entries()) {
		const before = messages[index - 1]?.role;
		demand(role !== "user" || before !== "tool", "unexpected role 'user' after role 'tool'");
		demand(role !== before || role === "tool" || role === "system", "conversation roles must alternate");
	}
}

function checkMessages({ messages }: Body): void {
	const open = new Set<string>();
	for (const message of messages) {
		demand(!Array.isArray(message.content) || message.content.length > 0, "content must not be an empty array");
		if (message.role === "tool") {
			demand(open.delete(message.tool_call_id), `tool message ${message.tool_call_id} answers no preceding tool call`);
			demand(valuesOf("image_url", message.content).length === 0, "a tool message may hold only text");
			continue;
		}
		demand(open.size === 0, `tool calls ${[...open]} did not have response messages`);
		if (message.role !== "assistant") continue;
		demand(message.tool_calls?.length !== 0, "tool_calls must not be an empty array");
		demand(message.content || message.tool_calls, "an assistant message needs content or tool_calls");
		for (const call of message.tool_calls ?? []) open.add(call.id);
	}
	demand(open.size === 0, `tool calls ${[...open]} did not have response messages`);
}

/** For both of OpenAI's APIs. */
export function checkBreakpoints(body: { model?: string }): void {
	demand(valuesOf("cache_control", body).length === 0, "unknown parameter: cache_control");
	const marked = valuesOf("prompt_cache_breakpoint", body).length > 0;
	demand(!marked || /^gpt-(5\.[6-9]|[6-9])/.test(`${body.model}`), "this model takes no prompt_cache_breakpoint");
}
