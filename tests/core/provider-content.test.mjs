// What providers' own tools and packages put in a history keeps its shape, stays, or goes whole.

import assert from "node:assert/strict";
import { test } from "node:test";
import { countMessage, prune } from "secateur";
import { assistant, filler, user } from "./support/chat.mjs";

const times = (length, make) => Array.from({ length }, (_, index) => make(`c${index}`)).flat();
const kindsOf = ({ edits }) => new Set(edits.map(({ kind }) => kind));
const text = (words) => ({ type: "text", text: words });

const STEP = {
	"ai-sdk": (toolCallId, output = { type: "text", value: filler(3000) }, more = {}) => [
		assistant([{ type: "tool-call", toolCallId, toolName: "run", input: { toolCallId } }]),
		{ role: "tool", content: [{ type: "tool-result", toolCallId, toolName: "run", output, ...more }] },
	],
	anthropic: (id, content = filler(3000)) => [
		assistant([{ type: "tool_use", id, name: "run", input: { id } }]),
		user([{ type: "tool_result", tool_use_id: id, content }]),
	],
	"openai-responses": (call_id) => [
		{ type: "function_call", call_id, name: "run", arguments: "{}" },
		{ type: "function_call_output", call_id, output: filler(3000) },
	],
	langchain: (id, reply = {}, result = {}) => [
		{ type: "ai", content: [], tool_calls: [{ id, name: "run", args: { id } }], ...reply },
		{ type: "tool", tool_call_id: id, content: filler(3000), ...result },
	],
};
const json = (value) => ({ type: "json", value });
const evicting = { preset: "careful", model: "gpt-5.5" };

const reference = { type: "tool_reference", tool_name: "deferred" };
const tools = [{ type: "function", name: "deferred", description: filler(2000) }];
const custom = { type: "custom", providerOptions: { anthropic: { type: "tool-reference", toolName: "deferred" } } };
for (const [format, name, search] of [
	["anthropic", "references", STEP.anthropic("s", [reference])],
	["ai-sdk", "references", STEP["ai-sdk"]("s", json([reference]))],
	["ai-sdk", "definitions", STEP["ai-sdk"]("s", json({ tools }))],
	["ai-sdk", "custom parts", STEP["ai-sdk"]("s", { type: "content", value: [custom] })],
	["ai-sdk", "added tools", STEP["ai-sdk"]("s", json(1), { providerOptions: { openai: { additionalTools: tools } } })],
	["openai-responses", "a listing", [{ type: "mcp_list_tools", id: "s", tools }]],
	["langchain", "blocks", STEP.langchain("s", { content: [{ type: "server_tool_call_result", output: { tools } }] })],
	[
		"langchain",
		"items",
		STEP.langchain("s", { response_metadata: { output: [{ type: "tool_search_output", tools }] } }),
	],
]) {
	test(`${format}: a tool search that gives ${name} stays`, () => {
		const history = [user("Go."), ...search, ...times(60, STEP[format])];
		const { messages, report } = prune(history, { format, model: "claude-opus-4-5" });
		assert.ok(kindsOf(report).has("fold"));
		assert.ok(messages.includes(search[0]));
		assert.match(JSON.stringify(messages), /"(tool_name|toolName|name)":"deferred"/);
		assert.deepEqual(report.warnings, []);
	});
}

const outcome = { type: "exit", exitCode: 1 };
for (const [name, shaped] of [
	["a shell", (stdout, stderr) => ({ output: [{ stdout, stderr, outcome }], maxOutputLength: 9 })],
	["a local shell", (output) => ({ output })],
	["apply_patch", (output) => ({ status: "failed", output })],
]) {
	test(`ai-sdk: the result of ${name} keeps its shape when it is evicted or clipped`, () => {
		const step = (id) => STEP["ai-sdk"](id, json(shaped(filler(3000), filler(1000))));
		const evicted = prune([user("Go."), ...times(60, step)], evicting);
		const clipped = prune([user("Go."), ...step("a")], { limits: { tokens: 1500 } });
		for (const { messages } of [evicted, clipped]) {
			const { output } = messages[2].content[0];
			const words = output.value.output[0].stdout ?? output.value.output;
			assert.match(words, /\[Set aside/);
			assert.deepEqual(output, json(shaped(words, "")));
		}
	});
}

const imageUrl = `data:image/png;base64,${"iVBO".repeat(50_000)}`;
const asComputer = (content) => ({ content, additional_kwargs: { type: "computer_call_output" } });
for (const [format, step] of [
	["ai-sdk", (id) => STEP["ai-sdk"](id, json({ output: { type: "computer_screenshot", imageUrl } }))],
	["langchain", (id) => STEP.langchain(id, {}, asComputer(imageUrl))],
	["langchain", (id) => STEP.langchain(id, {}, asComputer([{ type: "image_url", image_url: imageUrl }]))],
]) {
	test(`${format}: a computer tool's screenshot goes only with its step`, () => {
		const { report } = prune([user("Go."), ...times(30, step)], { ...evicting, limits: { images: 5 } });
		assert.deepEqual([report.fits, kindsOf(report)], [true, new Set(["fold"])]);
	});
}

test("gemini: a computer tool's response keeps its page when the screenshot goes", () => {
	const parts = [{ inlineData: { mimeType: "image/png", data: "iVBO".repeat(5000) } }];
	const step = (id) => [
		{ role: "model", parts: [{ functionCall: { name: "click_at", args: { id } } }] },
		{ role: "user", parts: [{ functionResponse: { name: "click_at", response: { url: id }, parts } }] },
	];
	const { messages } = prune([{ role: "user", parts: [{ text: "Go." }] }, ...times(100, step)], evicting);
	const { response } = messages[2].parts[0].functionResponse;
	assert.equal(response.url, "c0");
	assert.match(response.output, /^\[Set aside/);
});

test("anthropic: a browser's state stays beside a stub, and folds with its step", () => {
	const state = { type: "browser_state", tabs: [{ tab_id: "1", title: filler(600) }] };
	const history = [user("Go."), ...times(60, (id) => STEP.anthropic(id, [text(filler(3000)), state]))];
	const { messages, report } = prune(history, evicting);
	const [stub, kept] = messages[2].content[0].content;
	assert.match(stub.text, /^\[Set aside/);
	assert.equal(kept, state);
	assert.equal(
		report.tokensAfter,
		messages.reduce((sum, message) => sum + countMessage(message, { format: "anthropic" }), 0),
	);
	assert.ok(kindsOf(prune(history, { model: "claude-opus-4-5" }).report).has("fold"));
});

test("openai-responses: the provider's reminders fold with their steps", () => {
	const step = (id) => [{ type: "reasoning_deadline", id, deadline: "soon" }, ...STEP["openai-responses"](id)];
	const { messages, report } = prune([user("Go."), ...times(60, step)], { model: "gpt-5.5" });
	assert.ok(messages.filter(({ type }) => type === "reasoning_deadline").length < 40);
	assert.deepEqual(report.warnings, []);
});

const details = (format) => [{ type: "reasoning.text", text: "Hm.", signature: "SIGNED", format }];
const routed = (format) => ({ providerOptions: { openrouter: { reasoning_details: details(format) } } });
function aiSdkStep(id, { thinking, call, reply }) {
	const [{ content }, result] = STEP["ai-sdk"](id);
	const thoughts = thinking ? [{ type: "reasoning", text: "Hm.", ...thinking }] : [];
	return [{ ...assistant([...thoughts, { ...content[0], ...call }]), ...reply }, result];
}
const inLangChain = (block) => (id) => STEP.langchain(id, { content: [block] });
const reasoningText = { text: "Hm.", signature: "SIGNED" };

/** The request that makes the first batch, in which all thinking is from before the edit. */
function firstBatch(step) {
	const history = [user("Go.")];
	while (history.length < 400) {
		history.push(...step(`c${history.length}`));
		const pruned = prune(history, { model: "claude-opus-5-5" });
		if (pruned.report.edits.length > 0) return JSON.stringify(pruned.messages);
	}
	assert.fail("no batch was made");
}

for (const [name, step] of Object.entries({
	"OpenRouter's, on a part and a call": (id) => aiSdkStep(id, { thinking: routed(), call: routed() }),
	"OpenRouter's, on a call alone": (id) => aiSdkStep(id, { call: routed("anthropic-claude-v1") }),
	"OpenRouter's, on the message": (id) => aiSdkStep(id, { thinking: {}, reply: routed() }),
	"Bedrock's redacted, in the AI SDK": (id) =>
		aiSdkStep(id, { thinking: { providerOptions: { bedrock: { redactedContent: "SIGNED" } } } }),
	"Bedrock's, in LangChain": inLangChain({ type: "reasoning_content", reasoningText }),
	"Bedrock's redacted, in LangChain": inLangChain({ type: "reasoning_content", redactedContent: "SIGNED" }),
	"Bedrock's, wrapped": inLangChain({ type: "non_standard", value: { reasoningContent: { reasoningText } } }),
	"Anthropic's, wrapped": inLangChain({ type: "non_standard", value: { type: "redacted_thinking", data: "SIGNED" } }),
	"a gateway's, in LangChain": (id) =>
		STEP.langchain(id, { additional_kwargs: { reasoning_details: details("anthropic-claude-v1") } }),
})) {
	test(`voided thinking is left out: ${name}`, () => {
		const sent = firstBatch(step);
		assert.doesNotMatch(sent, /SIGNED/);
		assert.match(sent, /"(toolName|name)":"run"/);
	});
}

test("another vendor's signature stays on its call through OpenRouter", () => {
	const signed = routed("google-gemini-v1");
	const sent = firstBatch((id) => aiSdkStep(id, { thinking: signed, call: signed }));
	assert.equal(sent.match(/SIGNED/g).length, 2 * sent.match(/"tool-call"/g).length);
});
