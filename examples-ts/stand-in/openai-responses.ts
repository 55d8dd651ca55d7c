import type { ResponseCreateParams as Body, ResponseInputItem as Item } from "openai/resources/responses/responses";
import { type Answer, demand, roughTokens, seal, textsOf, valuesOf } from "./api.ts";
import { reply } from "./model.ts";
import { checkBreakpoints } from "./openai-chat.ts";

export function openaiResponses(body: Body, script = reply): Answer {
	const items = Array.isArray(body.input) ? body.input : [];
	checkPairs(items);
	checkReasoning(items);
	checkParts(items);
	checkBreakpoints(body);

	const { id, text, calls } = script({
		tools: valuesOf("name", body.tools).map(String),
		calls: items.flatMap((item) =>
			item.type === "function_call" ? [{ name: item.name, args: JSON.parse(item.arguments) }] : [],
		),
		texts: items.flatMap((item) => {
			if (item.type === "function_call_output") return textsOf(item.output);
			return "role" in item && item.role === "user" ? textsOf(item.content) : [];
		}),
	});
	const output: Item[] = [{ type: "reasoning", id: `rs_${id}`, summary: [], encrypted_content: seal(`rs_${id}`) }];
	if (text) {
		const content = [{ type: "output_text" as const, text, annotations: [] }];
		output.push({ type: "message", id: `msg_${id}`, role: "assistant", status: "completed", content });
	}
	for (const [n, { name, args }] of calls.entries()) {
		const ids = { id: `fc_${id}_${n}`, call_id: `call_${id}_${n}` };
		output.push({ type: "function_call", ...ids, name, arguments: JSON.stringify(args), status: "completed" });
	}
	const usage = { input_tokens: roughTokens(body), output_tokens: roughTokens(output) };
	const response = {
		id: `resp_${id}`,
		object: "response",
		created_at: 0,
		status: "completed",
		model: body.model,
		output,
		usage,
	};
	const events = [
		{ type: "response.created", response: { ...response, status: "in_progress", output: [] } },
		...(text ? [{ type: "response.output_text.delta", item_id: `msg_${id}`, delta: text }] : []),
		{ type: "response.completed", response },
	];
	return { json: response, ...(body.stream && { events }) };
}

function checkPairs(items: Item[]): void {
	const open = new Set<unknown>();
	for (const item of items) {
		if (item.type === "function_call") open.add(item.call_id);
		if (item.type === "function_call_output")
			demand(open.delete(item.call_id), `no tool call found for output ${item.call_id}`);
	}
	demand(open.size === 0, `no tool output found for function call ${[...open]}`);
}

/** The items of one reply share the middle of their ids: `rs_read4`, `fc_read4_0`. */
function checkReasoning(items: Item[]): void {
	const replyOf = (item: Item | undefined) => (item && "id" in item ? item.id?.split("_")[1] : undefined);
	const reasoned = new Set<string | undefined>([undefined]);
	for (const [index, item] of items.entries()) {
		if (item.type === "reasoning") {
			demand(item.encrypted_content === seal(item.id), `the encrypted content of ${item.id} could not be verified`);
			const next = items[index + 1];
			const byModel = next && (next.type === "function_call" || ("role" in next && next.role === "assistant"));
			demand(
				byModel && (replyOf(next) ?? replyOf(item)) === replyOf(item),
				`${item.id} lacks its required following item`,
			);
			reasoned.add(replyOf(item));
		} else if (item.type === "function_call") {
			demand(reasoned.has(replyOf(item)), `${item.id} lacks its required reasoning item`);
		}
	}
}

function checkParts(items: Item[]): void {
	for (const item of items) {
		const parts =
			item.type === "function_call_output" ? item.output : "role" in item && "content" in item && item.content;
		const allowed = "role" in item && item.role === "assistant" ? /^(output_text|refusal)$/ : /^input_/;
		for (const { type } of Array.isArray(parts) ? parts : [])
			demand(allowed.test(type), `invalid content type ${type}`);
	}
}
