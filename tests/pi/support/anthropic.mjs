// A scripted Anthropic Messages server. It knows nothing of secateur: it has its own token count, its own checks
// and its own model of the prompt cache, and keeps every request for the tests to read.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const CHARACTERS_PER_TOKEN = 3;
const LOOK_BACK = 20;

export const blocksIn = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
export const withoutMarks = (value) =>
	JSON.stringify(value, (key, field) => (key === "cache_control" ? undefined : field));
export const tokensIn = (text) => Math.ceil(text.length / CHARACTERS_PER_TOKEN);

/**
 * `reply(request, requestsSoFar)` answers the agent, `note` a request for a note, and `summarise` any request without
 * tools, each with `{ text }`, `{ call, input }` or `{ status, error }`. `window` is the longest prompt that is accepted.
 * An answer may open with `thinking`, a `{ text, signature }`, and a call may have others `beside` it, each after its `pause`.
 */
export async function startAnthropic({ reply, note, summarise = () => ({ text: "A summary." }), window }) {
	const requests = [];
	const cache = new Set();
	const server = createServer(async (incoming, response) => {
		if (!incoming.url.startsWith("/v1/messages")) return response.writeHead(404).end();
		const body = await json(incoming);
		const request = { ...describe(body), headers: incoming.headers };
		if (incoming.url.includes("/count_tokens")) return response.end(JSON.stringify({ input_tokens: request.tokens }));
		requests.push(request);
		request.refusal = refusalOf(request, window);
		const script = { agent: reply, note, summary: summarise, refresh: () => ({ text: "." }) }[request.kind];
		const answer = request.refusal ? { status: 400, error: request.refusal } : await script(request, requests);
		request.answer = answer;
		if (answer.error) return fail(response, answer);
		request.usage = answer.hasNoUsage ? {} : useCache(cache, request);
		if (answer.isCachedForAnHour) {
			request.usage.cache_creation = { ephemeral_1h_input_tokens: request.usage.cache_creation_input_tokens };
		}
		stream(response, request, requests.length);
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	return {
		url: `http://127.0.0.1:${server.address().port}`,
		requests,
		ofKind: (kind) => requests.filter((request) => request.kind === kind),
		close: () => server.close().closeAllConnections(),
	};
}

/** The prompt as the cache sees it: tools, system, then each block of each message. */
function describe(body) {
	const parts = [
		...(body.tools ?? []).map((block) => ({ role: "tool", block })),
		...blocksIn({ content: body.system ?? [] }).map((block) => ({ role: "prompt", block })),
		...body.messages.flatMap((message) => blocksIn(message).map((block) => ({ role: message.role, block }))),
	];
	let tokens = 0;
	let hash = "";
	const prefixes = parts.map(({ role, block }) => {
		const text = withoutMarks(block);
		tokens += tokensIn(text);
		hash = createHash("sha1")
			.update(hash + role + text)
			.digest("hex");
		return { hash, tokens, role, block, marked: Boolean(block.cache_control) };
	});
	return { body, kind: kindOf(body), tokens, prefixes };
}

export const asksForNote = (message) => JSON.stringify(message).includes("request for a handover note");

function kindOf({ tools, messages, max_tokens }) {
	if (!tools?.length) return "summary";
	if (max_tokens <= 1) return "refresh";
	return asksForNote(messages.findLast(({ role }) => role === "user")) ? "note" : "agent";
}

function refusalOf({ body, tokens }, window) {
	const marks = JSON.stringify(body).split('"cache_control":').length - 1;
	if (marks > 4) return `A maximum of 4 blocks with cache_control may be provided. Found ${marks}.`;
	return (
		conversationFault(body.messages) ??
		(tokens > window ? `prompt is too long: ${tokens} tokens > ${window} maximum` : undefined)
	);
}

function conversationFault(messages) {
	const turns = [];
	for (const message of messages.filter(({ role }) => role !== "system")) {
		if (blocksIn(message).length === 0) return "messages: content must not be empty";
		if (turns.at(-1)?.role === message.role) turns.at(-1).blocks.push(...blocksIn(message));
		else turns.push({ role: message.role, blocks: [...blocksIn(message)] });
	}
	if (turns[0]?.role !== "user") return "messages: the first message must use the user role";
	if (turns.at(-1).role !== "user") return "messages: the conversation must end with a user message";
	let open = [];
	for (const [index, { blocks }] of turns.entries()) {
		const ofType = (type) => blocks.filter((block) => block.type === type);
		const answered = ofType("tool_result").map((block) => block.tool_use_id);
		if (answered.toSorted().join() !== open.toSorted().join()) {
			return `messages.${index}: tool_use ids [${open}] are answered by tool_result ids [${answered}]`;
		}
		if (blocks.slice(0, answered.length).some(({ type }) => type !== "tool_result")) {
			return `messages.${index}: tool_result blocks must come first`;
		}
		if (ofType("text").some(({ text }) => !text.trim() || !text.isWellFormed())) {
			return `messages.${index}: text blocks must be non-empty and valid UTF-16`;
		}
		open = ofType("tool_use").map((block) => block.id);
	}
	return undefined;
}

/** Entries are written only at breakpoints, and each breakpoint looks a few blocks back for an earlier one. */
function useCache(cache, { prefixes, tokens }) {
	const marks = [...prefixes.keys()].filter((index) => prefixes[index].marked);
	const reachable = marks.flatMap((mark) => prefixes.slice(Math.max(0, mark - LOOK_BACK), mark + 1));
	const read = Math.max(0, ...reachable.filter(({ hash }) => cache.has(hash)).map((prefix) => prefix.tokens));
	const cached = prefixes[marks.at(-1)]?.tokens ?? 0;
	for (const mark of marks) cache.add(prefixes[mark].hash);
	return { input_tokens: tokens - cached, cache_read_input_tokens: read, cache_creation_input_tokens: cached - read };
}

function fail(response, { status, error }) {
	const type = { 400: "invalid_request_error", 529: "overloaded_error" }[status] ?? "api_error";
	response.writeHead(status, { "content-type": "application/json", "x-should-retry": "false" });
	response.end(JSON.stringify({ type: "error", error: { type, message: error } }));
}

async function stream(response, { body, usage, answer }, serial) {
	const send = (type, fields) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
	let blocks = 0;
	const block = (content_block, ...deltas) => {
		const index = blocks++;
		send("content_block_start", { index, content_block });
		for (const delta of deltas) send("content_block_delta", { index, delta });
		send("content_block_stop", { index });
	};
	const { thinking, text, call, input = {}, beside = [] } = answer;
	const message = { id: `msg_${serial}`, type: "message", role: "assistant", model: body.model, content: [] };
	response.writeHead(200, { "content-type": "text/event-stream" });
	send("message_start", { message: { ...message, usage: { ...usage, output_tokens: 1 } } });
	if (thinking) {
		const signed = { type: "signature_delta", signature: thinking.signature };
		block({ type: "thinking", thinking: "" }, { type: "thinking_delta", thinking: thinking.text }, signed);
	}
	if (text) block({ type: "text", text: "" }, { type: "text_delta", text });
	for (const it of call ? [answer, ...beside] : []) {
		if (it.pause) await it.pause();
		// oh-my-pi may put an underscore before a tool's name.
		const name = body.tools.find((tool) => tool.name.replace(/^_/, "") === it.call)?.name ?? it.call;
		const use = { type: "tool_use", id: it.id ?? `toolu_${serial}`, name, input: {} };
		block(use, { type: "input_json_delta", partial_json: JSON.stringify(it.input ?? {}) });
	}
	const output_tokens = tokensIn((text ?? "") + JSON.stringify(input));
	send("message_delta", {
		delta: { stop_reason: answer.stopReason ?? (call ? "tool_use" : "end_turn") },
		usage: { output_tokens },
	});
	send("message_stop");
	response.end();
}
