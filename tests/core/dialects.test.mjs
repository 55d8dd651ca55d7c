// What only some formats can say.

import assert from "node:assert/strict";
import { test } from "node:test";
import { AIMessage, coerceMessageLikeToMessage, HumanMessage, ToolMessage } from "@langchain/core/messages";
import { prune, recall, validate } from "secateur";
import { assertAccepted } from "./support/provider.mjs";
import { idsIn, isChapter, textOf } from "./support/read.mjs";
import { recallWhole } from "./support/session.mjs";
import { answer, png, profile, prose, steps, user } from "./support/turns.mjs";
import { deepFreeze, write } from "./support/write.mjs";

const BODY = prose("body", 900);
const EVICTING = { model: profile(20_000), preset: "careful" };
const FOLDING = { model: profile(8000) };
const json = JSON.stringify;

/** Prunes a request, these messages, and enough later work to make them old. `old` is what stands in their place. */
function aged(format, given, options = EVICTING) {
	const [opening, later] = [write(format, [user("go")]), write(format, steps(14, 900))];
	const history = deepFreeze([...opening, ...given, ...later]);
	const { messages, report } = prune(history, { format, ...options });
	assert.deepEqual(validate(messages, { format }), []);
	return { history, messages, report, old: messages.slice(1, 1 + given.length) };
}

const aiSdkStep = (output) => [
	{ role: "assistant", content: [{ type: "tool-call", toolCallId: "c", toolName: "fetch", input: {} }] },
	{ role: "tool", content: [{ type: "tool-result", toolCallId: "c", toolName: "fetch", output }] },
];
const anthropicStep = (content) => [
	{ role: "assistant", content: [{ type: "tool_use", id: "c", name: "fetch", input: {} }] },
	{ role: "user", content: [{ type: "tool_result", tool_use_id: "c", content }] },
];
const geminiStep = (response) => [
	{ role: "model", parts: [{ functionCall: { name: "fetch", args: {} } }] },
	{ role: "user", parts: [{ functionResponse: { name: "fetch", response } }] },
];
const structured = { rows: [{ z: BODY, a: 1.5 }], total: 1 };
const text = (it) => ({ type: "text", text: it });

/** Name, format, a step, what its result recalls as, and what the evicted result must look like. */
const RESULTS = [
	[
		"JSON",
		"ai-sdk",
		aiSdkStep({ type: "json", value: structured }),
		structured,
		/"output":{"type":"(text|json)","value":"/,
	],
	["an error in JSON", "ai-sdk", aiSdkStep({ type: "error-json", value: structured }), structured, /"type":"error-/],
	["an error in text", "ai-sdk", aiSdkStep({ type: "error-text", value: BODY }), BODY, /"type":"error-text"/],
	["an object", "gemini", geminiStep(structured), structured, /"name":"fetch","response":{"/],
	["an error", "gemini", geminiStep({ error: BODY }), BODY, /"response":{"error":"/],
	["several blocks", "anthropic", anthropicStep([text(BODY), text("more")]), `${BODY}\nmore`, /"tool_use_id":"c"/],
	[
		"a custom tool",
		"openai-responses",
		[
			{ type: "custom_tool_call", call_id: "c", name: "patch", input: "*** Begin Patch" },
			{ type: "custom_tool_call_output", call_id: "c", output: BODY },
		],
		BODY,
		/"custom_tool_call_output","call_id":"c","output":"/,
	],
	[
		"a legacy function",
		"openai-chat",
		[
			{ role: "assistant", content: null, function_call: { name: "fetch", arguments: "{}" } },
			{ role: "function", name: "fetch", content: BODY },
		],
		BODY,
		/"role":"function","name":"fetch","content":"/,
	],
	[
		"a call with broken arguments",
		"openai-chat",
		[
			{ role: "assistant", tool_calls: [{ id: "c", type: "function", function: { name: "f", arguments: '{"a": ' } }] },
			{ role: "tool", tool_call_id: "c", content: [text(BODY)] },
		],
		BODY,
		/"tool_call_id":"c"/,
	],
];

for (const [name, format, given, original, shape] of RESULTS) {
	test(`${format}: the result of ${name} is evicted in a shape that the SDK takes, and recalled`, () => {
		const { history, old } = aged(format, given);
		assert.equal(old[0], given[0]);
		assert.match(json(old[1]), shape);
		// The stub of a failure also gives up to 240 bytes of the error.
		assert.ok(json(old[1]).length < (name.includes("error") ? 640 : 400));
		const recalled = recallWhole(history, idsIn(json(old[1]))[0], { format }).text;
		assert.deepEqual(typeof original === "string" ? recalled : JSON.parse(recalled), original);
	});
}

for (const format of ["anthropic", "gemini"]) {
	test(`${format}: a request in the same message as a result is never lost, and the result never orphaned`, () => {
		const history = write(format, [user("go"), ...steps(16, 500)]);
		const body = history[8].parts ?? history[8].content;
		body.push(format === "gemini" ? { text: "Stop, use yarn." } : text("Stop, use yarn."));
		for (let tokens = 900; tokens < 8000; tokens += 311) {
			const { messages, report } = prune(deepFreeze(history), { limits: { tokens } });
			assertAccepted(format, messages);
			assert.ok(report.fits);
			assert.match(textOf(messages.filter((message) => !isChapter(message))), /Stop, use yarn\./, `under ${tokens}`);
		}
	});
}

test("a tool that the provider ran is left whole in the model's turn, or folded with it", () => {
	const hit = { type: "web_search_result", url: "https://example.com/", title: BODY, encrypted_content: "ZW5j" };
	const turns = {
		anthropic: [
			{ type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: { query: "q" } },
			{ type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content: [hit] },
		],
		"ai-sdk": aiSdkStep({ type: "json", value: [hit] }).map(({ content }) => ({
			...content[0],
			providerExecuted: true,
		})),
	};
	for (const [format, content] of Object.entries(turns)) {
		const given = [
			{ role: "assistant", content: [...content, text("Found.")] },
			{ role: "user", content: "on" },
		];
		assert.equal(aged(format, given).old[0], given[0]);
		assert.doesNotMatch(json(aged(format, given, FOLDING).messages), /encrypted_content"/);
	}
});

test("a computer call's output is a screenshot for as long as it is sent", () => {
	const screenshot = (n) => ({
		type: "computer_screenshot",
		image_url: `data:image/png;base64,${png(n, { width: 1200 })}`,
	});
	const history = Array.from({ length: 12 }, (_, n) => [
		{ type: "computer_call", call_id: `c${n}`, action: { type: "screenshot" }, pending_safety_checks: [] },
		{ type: "computer_call_output", call_id: `c${n}`, output: screenshot(n) },
	]).flat();
	const { messages, report } = prune([{ role: "user", content: "go" }, ...history], { limits: { images: 3 } });
	const outputs = messages.filter((item) => item.type === "computer_call_output");
	assert.ok(report.fits && outputs.length > 0 && outputs.length <= 3);
	assert.ok(outputs.every((item) => history.includes(item)));
	assert.deepEqual(validate(messages), []);
});

test("a provider's own compaction is never folded away", () => {
	const item = { type: "compaction", id: "cmp_1", encrypted_content: "ZW5j" };
	assert.ok(aged("openai-responses", [item], FOLDING).messages.includes(item));
	const message = { role: "assistant", content: [{ type: "compaction", content: "So far: the parser." }, text("On.")] };
	assert.ok(aged("anthropic", [message, { role: "user", content: "on" }], FOLDING).messages.includes(message));
});

test("AI SDK images as bytes or a URL are untouched while sent, and recalled once set aside", () => {
	const data = png(1, { width: 900 });
	const sources = [
		[new Uint8Array(Buffer.from(data, "base64")), { data }],
		[Buffer.from(data, "base64"), { data }],
		[new Uint8Array(Buffer.from(data, "base64")).buffer, { data }],
		[new URL("https://example.com/a.png"), { url: "https://example.com/a.png" }],
	];
	for (const [image, expected] of sources) {
		const look = { role: "user", content: [text("look"), { type: "image", image, mediaType: "image/png" }] };
		const history = [look, ...write("ai-sdk", [answer("Seen."), user("go"), ...steps(1, 10)])];
		assert.equal(prune(history).messages[0], look);
		const { messages } = prune(history, { limits: { images: 0 } });
		const [id] = idsIn(textOf(messages));
		assert.deepEqual(recall(history, { id }).images, [{ mimeType: "image/png", ...expected }]);
	}
});

test("voided thinking goes in all its forms, and leaves no message empty or with thinking alone", () => {
	const thinking = (n) => ({ type: "thinking", thinking: `thought ${n}`, signature: `sig${n}` });
	const history = write("anthropic", [
		user("go"),
		...steps(6, 2000),
		answer(undefined),
		user("on"),
		...steps(3, 900, { from: 6 }),
	]);
	for (const [n, { role, content }] of history.entries())
		if (role === "assistant")
			content.unshift(thinking(n), ...(n === 13 ? [] : [{ type: "redacted_thinking", data: `d${n}` }]));
	const { messages, report } = prune(history, { model: profile(20_000, { boundReasoning: true }) });
	assertAccepted(
		"anthropic",
		messages.filter((message) => message !== history[13]),
	);
	const voided = report.edits.find((edit) => edit.kind !== "strip").start;
	const kept = messages.filter((message) => message.origin > voided && message.origin <= 13);
	assert.ok(kept.length > 0);
	assert.doesNotMatch(json(kept), /thinking/);
});

test("an aborted pi turn with an unanswered call does not hold up a fold", () => {
	const [aborted] = write("pi", steps(1, 10, { from: 99 }));
	const { messages } = aged("pi", [{ ...aborted, stopReason: "aborted" }, ...write("pi", [user("no, this")])], FOLDING);
	assertAccepted("pi", messages);
});

test("LangChain's edited and new messages are real ones, which serialise as they are sent", () => {
	const artifact = { rows: 3 };
	const given = [
		new AIMessage({
			content: [{ type: "tool_use", id: "c", name: "fetch", input: {} }],
			tool_calls: [{ id: "c", name: "fetch", args: {} }],
		}),
		new ToolMessage({ content: BODY, tool_call_id: "c", artifact, id: "m2" }),
	];
	const stub = aged("langchain", given).old[1];
	assert.ok(ToolMessage.isInstance(stub) && stub.content.length < 300);
	assert.deepEqual([stub.artifact, stub.id, stub.text], [artifact, "m2", stub.content]);
	const [chapter] = aged("langchain", given, FOLDING).messages;
	assert.ok(HumanMessage.isInstance(chapter));
	for (const message of [stub, chapter])
		assert.equal(coerceMessageLikeToMessage(JSON.parse(json(message))).content, message.content);
});

test("the limit on bytes holds for text that JSON escapes, and for wide characters", () => {
	for (const unit of ['"\\\n', "\x01", "汉字", "\ud83d "]) {
		const vary = (n) => ({ text: `${n}${unit.repeat(2000)}`, args: { command: unit.repeat(200) } });
		for (const format of ["anthropic", "openai-chat", "gemini"]) {
			const history = write(format, [user("go"), ...steps(12, 0, { vary })]).map(({ origin, turn, ...rest }) => rest);
			for (const bytes of [6000, 20_000, 40_000]) {
				const { messages, report } = prune(history, { limits: { bytes } });
				assert.ok(report.fits && Buffer.byteLength(json(messages)) <= bytes, `${format} ${json(unit)} ${bytes}`);
			}
		}
	}
});
