// The other tests pass because the server refuses nothing. This shows that each of its checks can refuse.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { validate } from "secateur";
import { messagesOf, startServer, taskOf } from "../support/wire.mjs";

const { url } = await startServer();
const task = taskOf(9);
const mark = { type: "ephemeral" };
const beta = { "anthropic-beta": "thinking-binding-controls-2026-08-01" };
const dropBlock = { prefix_mismatch_behavior: "drop_block" };

async function post(path, body, headers) {
	const response = await fetch(url + path, { method: "POST", body: JSON.stringify(body), headers });
	return response.json();
}

/**
 * Grows a valid request of three steps, then breaks a copy in each way given. A fault is
 * `[complaint, change, { beyondValidate, headers }]`: `validate` must find it too, unless it cannot be seen in messages.
 */
function refuses(format, path, body, grow, faults, more) {
	describe(format, async () => {
		for (let step = 0; step < 3; step++) messagesOf({ body }).push(...grow(await post(path, body)));
		const changed = (change) => {
			const copy = structuredClone(body);
			change(messagesOf({ body: copy }), copy);
			return copy;
		};
		const violations = (body) => validate(messagesOf({ body }), { format, model: body.model });

		test("takes the request as it is", async () => {
			assert.equal((await post(path, body)).error, undefined);
			assert.deepEqual(violations(body), []);
		});
		for (const [name, [complaint, change, { beyondValidate, headers } = {}]] of Object.entries(faults)) {
			test(`refuses ${name}`, async () => {
				assert.match((await post(path, changed(change), headers)).error?.message ?? "accepted", complaint);
				if (!beyondValidate) assert.notDeepEqual(violations(changed(change)), [], "validate agrees");
			});
		}
		more?.((change, headers) => post(path, changed(change), headers));
	});
}

const unseen = { beyondValidate: true };
const set = (object, fields) => Object.assign(object, fields);

refuses(
	"anthropic",
	"/v1/messages",
	{
		model: "claude-sonnet-5-5",
		system: "Audit.",
		messages: [{ role: "user", content: [{ type: "text", text: task }] }],
	},
	({ content }) => [
		{ role: "assistant", content },
		{ role: "user", content: [{ type: "tool_result", tool_use_id: content[1].id, content: "ok" }] },
	],
	{
		"an unanswered call": [/has no tool_result/, (m) => set(m[6], { content: "go on" })],
		"an orphan result": [/has no tool_use/, (m) => m.splice(5, 1)],
		"text before a result": [/must come before/, (m) => m[6].content.unshift({ type: "text", text: "so" })],
		"an assistant turn first": [/first message/, (m) => m.shift()],
		"an assistant turn last": [/must end with/, (m) => m.push({ role: "assistant", content: "So" })],
		"an empty message": [/non-empty content/, (m) => m.push({ role: "user", content: [] })],
		"an empty text": [/text content blocks/, (m) => m[6].content.push({ type: "text", text: "" })],
		"thinking alone": [/cannot be thinking/, (m) => [m[5].content.pop(), set(m[6], { content: "go on" })]],
		"a lone surrogate": [/surrogate/, (m) => set(m[6].content[0], { content: "\ud83d" })],
		"a fifth breakpoint": [
			/maximum of 4/,
			(m) => m.slice(0, 5).map(({ content }) => set(content.at(-1), { cache_control: mark })),
		],
		"a fifth breakpoint on the request": [
			/maximum of 4/,
			(m, body) =>
				[body, ...m.slice(0, 4).map(({ content }) => content.at(-1))].map((on) => set(on, { cache_control: mark })),
			unseen,
		],
		"a long-lived breakpoint after a short one": [
			/1h/,
			(m, body) => [
				set(m[0].content[0], { cache_control: mark }),
				set(body, { cache_control: { ...mark, ttl: "1h" } }),
			],
			unseen,
		],
		"a breakpoint on thinking": [/within thinking/, (m) => set(m[5].content[0], { cache_control: mark }), unseen],
		"a breakpoint inside a result": [
			/within tool_result/,
			(m) => set(m[6].content[0], { content: [{ type: "text", text: "ok", cache_control: mark }] }),
			unseen,
		],
		"changed thinking": [/invalid signature/, (m) => set(m[3].content[0], { thinking: "Other." }), unseen],
		"thinking after a changed result": [/prefix has changed/, (m) => set(m[2].content[0], { content: "gone" }), unseen],
		"thinking after a removed step": [/prefix has changed/, (m) => m.splice(1, 2), unseen],
		"thinking after a changed system prompt": [
			/prefix has changed/,
			(_, body) => set(body, { system: "Other." }),
			unseen,
		],
		"thinking after changed tools": [
			/prefix has changed/,
			(_, body) => set(body, { tools: [{ name: "new" }] }),
			unseen,
		],
		"a gap in the thinking": [/prefix has changed/, (m) => m[3].content.shift(), unseen],
		"block_binding without its beta": [
			/beta/,
			(_, body) => set(body, { thinking: { type: "adaptive", block_binding: dropBlock } }),
			unseen,
		],
		"thinking without a type": [
			/thinking.type/,
			(_, body) => set(body, { thinking: { block_binding: dropBlock } }),
			{ ...unseen, headers: beta },
		],
		"adaptive thinking for an older model": [
			/no adaptive/,
			(_, body) => set(body, { model: "claude-sonnet-4-20250514", thinking: { type: "adaptive" } }),
			unseen,
		],
		"a breakpoint on a system message for one turn": [
			/clear_at/,
			(m) =>
				m.push({
					role: "system",
					clear_at: "next_user_message",
					content: [{ type: "text", text: "So", cache_control: mark }],
				}),
			unseen,
		],
		"block_binding with thinking off": [
			/thinking to be on/,
			(_, body) => set(body, { thinking: { type: "disabled", block_binding: dropBlock } }),
			{ ...unseen, headers: beta },
		],
	},
	(send) => {
		test("takes moved breakpoints, and thinking removed from the start", async () => {
			assert.equal((await send((m) => set(m[2].content[0], { cache_control: mark }))).error, undefined);
			assert.equal((await send((m) => m[1].content.shift())).error, undefined);
		});
		test("drops the thinking after an edit when asked to", async () => {
			const edit = (m, body) => [
				set(m[2].content[0], { content: "gone" }),
				set(body, { thinking: { type: "adaptive", block_binding: dropBlock } }),
			];
			assert.equal((await send(edit, beta)).input_transformations.length, 2);
		});
	},
);

const markedText = (type, fields) => ({ content: [{ type, text: task, ...fields }] });

refuses(
	"openai-chat",
	"/chat/completions",
	{ model: "gpt-5.5", messages: [{ role: "user", content: task }] },
	({ choices: [{ message }] }) => [message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "ok" }],
	{
		"an unanswered call": [/did not have response/, (m) => m.splice(2, 1)],
		"an unanswered last call": [/did not have response/, (m) => m.pop()],
		"an orphan result": [/answers no preceding/, (m) => m.splice(1, 1)],
		"a user message between call and result": [/did not have response/, (m) => m.splice(2, 0, m[0])],
		"an empty assistant message": [/needs content/, (m) => m.splice(1, 2, { role: "assistant", content: null })],
		"an empty list of calls": [/tool_calls must not/, (m) => m.splice(1, 2, { ...m[1], tool_calls: [] })],
		"an empty list of parts": [/content must not/, (m) => set(m[0], { content: [] }), unseen],
		"an image in a result": [
			/only text/,
			(m) => set(m[2], { content: [{ type: "image_url", image_url: { url: "" } }] }),
			unseen,
		],
		"Anthropic's breakpoint": [/cache_control/, (m) => set(m[0], markedText("text", { cache_control: mark })), unseen],
		"a breakpoint for an older model": [
			/takes no prompt_cache_breakpoint/,
			(m) => set(m[0], markedText("text", { prompt_cache_breakpoint: { mode: "explicit" } })),
			unseen,
		],
	},
);

refuses(
	"openai-responses",
	"/responses",
	{ model: "gpt-5.6-sol", input: [{ role: "user", content: task }] },
	({ output }) => [...output, { type: "function_call_output", call_id: output[1].call_id, output: "ok" }],
	{
		"an unanswered call": [/no tool output/, (m) => m.splice(3, 1)],
		"an orphan output": [/no tool call/, (m) => m.splice(1, 2)],
		"reasoning without its item": [/following item/, (m) => m.splice(2, 2, m[0])],
		"a call without its reasoning": [/reasoning item/, (m) => m.splice(1, 1), unseen],
		"changed reasoning": [/could not be verified/, (m) => set(m[1], { encrypted_content: "other" }), unseen],
		"another API's text part": [/invalid content type/, (m) => set(m[0], markedText("text")), unseen],
	},
);

refuses(
	"gemini",
	"/models/gemini-3.5-flash:generateContent",
	{ model: "gemini-3.5-flash", contents: [{ role: "user", parts: [{ text: task }] }] },
	({ candidates: [{ content }] }) => [
		content,
		{ role: "user", parts: [{ functionResponse: { name: "read_file", response: { output: "ok" } } }] },
	],
	{
		"an unanswered call": [/must match/, (m) => m.splice(2, 1, m[0])],
		"an orphan response": [/must match/, (m) => m.splice(1, 1)],
		"a response too many": [/must match/, (m) => m[2].parts.push(m[2].parts[0])],
		"a call after a model turn": [
			/must follow a user/,
			(m) => m.splice(1, 0, { role: "model", parts: [{ text: "So" }] }),
		],
		"a model turn first": [/first turn/, (m) => m.shift()],
		"a model turn last": [/last turn/, (m) => m.push({ role: "model", parts: [{ text: "So" }] })],
		"an empty turn": [/parts must not/, (m) => set(m[0], { parts: [] })],
		"an empty text": [/text part must not/, (m) => m[0].parts.push({ text: "" }), unseen],
		"a missing signature": [/missing its thought signature/, (m) => delete m[3].parts[0].thoughtSignature],
		"a changed signed call": [/corrupted/, (m) => set(m[3].parts[0].functionCall, { args: {} }), unseen],
	},
);

test("OpenRouter and Bedrock take four breakpoints, and refuse a fifth", async () => {
	const routed = (count) => {
		const content = Array(count).fill({ type: "text", text: task, cache_control: mark });
		return post("/openrouter/chat/completions", {
			model: "anthropic/claude-opus-4.5",
			messages: [{ role: "user", content }],
		});
	};
	const conversed = (count) => {
		const content = Array(count)
			.fill([{ text: task }, { cachePoint: { type: "default" } }])
			.flat();
		return post("/model/anthropic.claude-opus-4-5/converse", { messages: [{ role: "user", content }] });
	};
	for (const send of [routed, conversed]) {
		assert.equal((await send(4)).error, undefined);
		assert.match((await send(5)).error.message, /maximum of 4/);
	}
});

test("Bedrock refuses Anthropic's breakpoint, and a cache point that follows nothing", async () => {
	const send = (block) =>
		post("/model/anthropic.claude-opus-4-5/converse", { messages: [{ role: "user", content: [block] }] });
	assert.match((await send({ text: task, cache_control: mark })).error.message, /extraneous key/);
	assert.match((await send({ cachePoint: { type: "default" } })).error.message, /must follow content/);
});
