import assert from "node:assert/strict";
import { test } from "node:test";
import { countMessage, markCache, prune, recall, validate } from "secateur";
import { idsIn } from "./support/read.mjs";
import { assertRefused, pruned, recallWhole } from "./support/session.mjs";
import { png, profile, prose, steps, user } from "./support/turns.mjs";
import { deepFreeze, write } from "./support/write.mjs";

const format = "openai-agents";
const long = prose("wanted", 3000);
const image = png(1, { width: 1400, height: 1400 });
const dataUrl = `data:image/png;base64,${image}`;
const [callId, status] = ["a", "completed"];
const around = (items, count = 12) =>
	deepFreeze([{ role: "user", content: "go" }, ...items, ...write(format, steps(count, 900))]);
const called = (output) => [
	{ type: "function_call", callId, name: "look", arguments: "{}" },
	{ type: "function_call_result", callId, name: "look", status, output },
];
const hosted = (name, providerData, output) => ({
	type: "hosted_tool_call",
	id: `id_${name}`,
	name,
	status,
	output,
	providerData: { type: name, id: `id_${name}`, ...providerData },
});

const REWRITABLE = {
	"a string": [called(long), (output) => output, long],
	"a bare text": [called({ type: "text", text: long }), ({ type, text }) => type === "text" && text, long],
	"a bare image": [
		called({ type: "image", image: { data: new Uint8Array(Buffer.from(image, "base64")), mediaType: "image/png" } }),
		({ type, text }) => type === "text" && text,
		image,
	],
	"an older SDK's image": [
		called({ type: "image", data: image, mediaType: "image/png" }),
		({ type, text, data }) => type === "text" && !data && text,
		image,
	],
	"an older SDK's listed image": [
		called([{ type: "input_image", imageUrl: dataUrl }]),
		([{ type, text }]) => type === "input_text" && text,
		image,
	],
	"an older SDK's file": [
		called({ type: "file", fileData: btoa(long), mediaType: "text/plain" }),
		({ type, text }) => type === "text" && text,
		btoa(long),
	],
	"a bare file": [
		called({ type: "file", file: { data: btoa(long), mediaType: "text/plain", filename: "a.txt" } }),
		({ type, text }) => type === "text" && text,
		btoa(long),
	],
	"a listed file": [
		called([{ type: "input_file", file: `data:text/plain;base64,${btoa(long)}`, filename: "a.txt" }]),
		([{ type, text }]) => type === "input_text" && text,
		btoa(long),
	],
	"a shell's output": [
		[
			{ type: "shell_call", callId, status, action: { commands: ["make"] } },
			{ type: "shell_call_output", callId, output: [{ stdout: long, stderr: "", outcome: { type: "timeout" } }] },
		],
		([{ stdout, outcome }]) => outcome.type === "timeout" && stdout,
		long,
	],
};

for (const [name, [items, stubIn, original]] of Object.entries(REWRITABLE)) {
	test(`${name} gives way to a stub in its own shape, and is recalled`, () => {
		const history = around(items);
		const { messages, report } = prune(history, { preset: "careful", model: profile(14_000) });
		assert.deepEqual([report.format, report.warnings], [format, []]);
		assert.deepEqual({ ...messages[2], output: undefined }, { ...items[1], output: undefined });
		const { text, images } = recallWhole(history, idsIn(stubIn(messages[2].output))[0]);
		assert.equal(images[0] ?? text, original);
	});
}

const FIXED = {
	"a screenshot": [
		{ type: "computer_call", callId, status, action: { type: "screenshot" } },
		{ type: "computer_call_result", callId, output: { type: "computer_screenshot", data: dataUrl } },
	],
	"a file search": [hosted("file_search_call", { queries: ["q"], results: [{ text: long }] })],
	"an interpreter's run": [hosted("code_interpreter_call", { code: "1", outputs: [{ type: "logs", logs: long }] })],
	"a generated image": [hosted("image_generation_call", {}, image)],
	"an approved MCP call": [
		hosted("mcp_approval_request", { name: "ask", arguments: "{}" }),
		{
			type: "hosted_tool_call",
			name: "mcp_approval_response",
			providerData: { approve: true, approval_request_id: "id_mcp_approval_request" },
		},
		hosted("mcp_call", { name: "ask", arguments: "{}" }, long),
	],
	"a program": [
		{ type: "program", callId: "p", code: "look()", fingerprint: "f" },
		...called("ok").map((item) => ({ ...item, caller: { type: "program", callerId: "p" } })),
		{ type: "program_output", callId: "p", status, output: long },
	],
};

for (const [name, items] of Object.entries(FIXED)) {
	test(`${name} is weighed, never rewritten, and folds whole`, () => {
		const tokens = items.reduce((sum, item) => sum + countMessage(item, { format }), 0);
		assert.ok(tokens > 2400 && tokens < 3300, `${tokens} tokens`);
		const sent = [2, 9, 12, 40].map((count) => {
			const { messages, report } = prune(around(items, count), { preset: "careful", model: profile(14_000) });
			assert.deepEqual([report.warnings, validate(messages)], [[], []]);
			const edited = messages.filter((it) => items.some(({ type }) => type === it.type) && it.origin === undefined);
			assert.ok(edited.every((item) => items.includes(item)));
			return edited.length;
		});
		assert.ok(sent.every((count) => count === 0 || count === items.length));
		assert.deepEqual([sent[0], sent.at(-1)], [items.length, 0]);
	});
}

test("a patch counts as an edit of its file", () => {
	const history = around(
		[
			{ type: "apply_patch_call", callId, status, operation: { type: "update_file", path: "src/a.ts", diff: "+a" } },
			{ type: "apply_patch_call_output", callId, status: "failed", output: "Context not found" },
		],
		25,
	);
	const [chapter] = prune(history, { model: profile(16_000) }).messages;
	assert.match(chapter.content[0].text, /apply_patch.*src\/a\.ts.*Context not found/);
});

test("tool listings, tool searches and a compaction stay through a fold", () => {
	const kept = [
		{ type: "compaction", id: "c", encrypted_content: "sealed", providerData: {} },
		hosted("mcp_list_tools", { tools: [{ name: "ask" }] }),
		{ type: "tool_search_call", call_id: "s", execution: "client", arguments: {} },
		{ type: "tool_search_output", providerData: { call_id: "s" }, tools: [{ type: "function", name: "look" }] },
	];
	const { messages, report } = prune(around(kept, 40), { model: profile(32_000), preset: "lean" });
	assert.ok(report.edits.some(({ kind }) => kind === "fold"));
	assert.deepEqual([kept.filter((item) => !messages.includes(item)), validate(messages)], [[], []]);
});

test("Claude's thinking, signed through the AI SDK, is left out once an edit voids it", () => {
	const history = write(format, [user("go"), ...steps(25, 900, { reply: (n) => ({ thinking: { text: `t${n}` } }) })]);
	for (const item of history) if (item.type === "reasoning") item.providerData = { anthropic: { signature: item.id } };
	const thoughts = (boundReasoning) =>
		prune(history, { model: profile(16_000, { boundReasoning }) }).messages.filter((it) => it.type === "reasoning");
	assert.ok(thoughts(true).length < thoughts(false).length);
});

test("each vendor gets its own marker", () => {
	const { messages, report } = pruned(format, [user("go"), ...steps(25, 900)], { model: profile(16_000) });
	const promptCacheBreakpoint = { mode: "explicit" };
	const forOpenAi = markCache(messages, report, { model: "gpt-5.6-sol" });
	assert.deepEqual(forOpenAi[report.cacheAnchor].content[0].promptCacheBreakpoint, promptCacheBreakpoint);
	const [result] = markCache(messages.slice(-1), { cacheAnchor: 0 }, { model: "gpt-5.6-sol" });
	assert.deepEqual(result.output, [{ type: "input_text", text: messages.at(-1).output.text, promptCacheBreakpoint }]);

	const forClaude = markCache(messages, report, { model: "claude-opus-4-5" });
	for (const item of [forClaude[report.cacheAnchor], forClaude.at(-1)])
		assert.deepEqual(item.providerData, { anthropic: { cacheControl: { type: "ephemeral" } } });
	for (const model of [undefined, "gpt-4.1"]) assert.deepEqual(markCache(messages, report, { model }), messages);
});

test("a result that is moved into a list for its marker keeps its text exactly", () => {
	const text = "cut in the middle of \ud83d";
	const history = around(called({ type: "text", text }), 0);
	const marked = markCache(history, { cacheAnchor: 2 }, { format, model: "gpt-5.6-sol" });
	assert.equal(marked.at(-1).output[0].text, text);
});

test("the Responses API's own items are told from the SDK's", () => {
	const turns = [user("go"), ...steps(2, 10)];
	assertRefused(() => pruned("openai-responses", turns, { format }), "mixed-formats", /message 1.*openai-responses/);
	assertRefused(() => pruned(format, turns, { format: "openai-responses" }), "mixed-formats", /1.*openai-agents/);
	const history = [{ role: "user", content: [{ type: "input_text", text: "go" }] }, ...called(long)];
	assert.ok(recall(history, { query: "wanted" }).found);
});
