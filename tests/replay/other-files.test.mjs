// Stored UI messages, the newer formats, and the logs that are refused.

import assert from "node:assert/strict";
import { test } from "node:test";
import { convertToModelMessages } from "ai";
import { isUnused, replay } from "secateur/replay";
import * as made from "./fixtures.mjs";
import { folderOf } from "./support.mjs";

const { jsonLines, text } = made;
const replayJson = (value) => replay(JSON.stringify(value));
const STEP = { type: "step-start" };
const PIXEL =
	"data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const tool = (id, state, more) => ({ type: "tool-read", toolCallId: id, state, input: { path: id }, ...more });
const read = (id) => tool(id, "output-available", { output: `What ${id} holds. `.repeat(900) });
const ask = (...parts) => ({ id: "u", role: "user", parts });
const run = (...parts) => ({ id: "a", role: "assistant", parts });

test("stored UI messages replay as what convertToModelMessages makes of them", async () => {
	const signed = { type: "reasoning", text: "Hm.", providerMetadata: { anthropic: { signature: "abc" } } };
	const file = { type: "file", mediaType: "image/png", filename: "a.png", url: PIXEL };
	const stored = [
		{ id: "s", role: "system", parts: [text("Be "), text("brief.")] },
		ask(text("Read it all."), file, { type: "data-draft", data: "not sent" }),
		run(
			...Array.from({ length: 30 }, (_, at) => [STEP, signed, text("Reading."), read(`a${at}`), read(`b${at}`)]).flat(),
		),
		ask(text("And now?")),
		run(
			STEP,
			tool("c", "output-error", { errorText: "No such file." }),
			tool("d", "output-available", { type: "dynamic-tool", toolName: "mcp_list", output: { rows: [1, 2] } }),
			STEP,
			STEP,
			tool("e", "output-available", { providerExecuted: true, output: [{ url: "https://example.com" }] }),
			{ type: "source-url", sourceId: "1", url: "https://example.com" },
			tool("f", "output-denied", { approval: { id: "ask-f", approved: false, reason: "Not that one." } }),
			tool("g", "output-available", { approval: { id: "ask-g", approved: true }, output: "Fine." }),
			{ type: "steering-message", parts: [text("Be quick.")] },
			STEP,
			file,
			text("May I?"),
			tool("h", "approval-requested", { approval: { id: "ask-h" } }),
		),
		ask(text("Never mind.")),
		run(
			STEP,
			tool("i", "approval-responded", { approval: { id: "ask-i", approved: false } }),
			STEP,
			text("Done."),
			tool("j", "input-streaming"),
		),
	];
	const converted = await replayJson(await convertToModelMessages(stored));
	assert.ok(converted.requests === 35 && converted.outcomes.balanced.batches > 0);
	for (const contents of [JSON.stringify(stored), JSON.stringify({ chatId: 1, messages: stored }), jsonLines(stored)]) {
		assert.deepEqual(await replay(contents), { ...converted, source: "ui-messages" });
	}
});

test("UI messages give their times and their model", async () => {
	const at = (seconds) => made.START + seconds * 1000;
	const stamped = (seconds) => ({ ...text("Done."), providerMetadata: { secateur: { sentAt: at(seconds) } } });
	const answer = { ...run(text("Done.")), metadata: { model: "claude-sonnet-4-5" } };
	const dated = (seconds) => ({ ...ask(text("Go.")), metadata: { createdAt: at(seconds) } });
	const chats = [
		[0, 100, 500].flatMap((seconds) => [dated(seconds), answer]),
		[0, 100, 500].flatMap((seconds) => [ask(text("Go.")), { ...answer, parts: [stamped(seconds)] }]),
	];
	for (const chat of chats) {
		const { model, detail } = await replayJson(chat);
		assert.deepEqual([model, detail.runs.none.cached.map(Boolean)], ["claude-sonnet-4-5", [false, true, false]]);
	}
});

test("the UI messages of AI SDK 4 read as today's do", async () => {
	const [a, b] = [read("a"), read("b")];
	const toolInvocations = [a, b].map(({ toolCallId, input, output }, step) => {
		return { state: "result", step, toolCallId, toolName: "read", args: input, result: output };
	});
	const parts = toolInvocations.flatMap((toolInvocation) => [{ type: "tool-invocation", toolInvocation }, STEP]);
	const { outcomes } = await replayJson([ask(text("Go.")), run(a, STEP, b, STEP, text("Done."))]);
	for (const fields of [{ toolInvocations }, { toolInvocations, parts: [...parts, text("Done.")] }]) {
		const old = [
			{ role: "user", content: "Go." },
			{ role: "assistant", content: "Done.", ...fields },
		];
		assert.deepEqual((await replayJson(old)).outcomes, outcomes);
	}
});

test("the OpenAI Agents SDK's items and a Converse request are read", async () => {
	const items = [
		{ type: "message", role: "user", content: "Go." },
		{ type: "function_call", callId: "a", name: "ls", arguments: "{}" },
		{ type: "function_call_result", callId: "a", name: "ls", status: "completed", output: text("one two") },
		made.said("assistant", "Done."),
	];
	for (const file of [JSON.stringify(items), jsonLines(items)]) {
		const { format, requests } = await replay(file);
		assert.deepEqual([format, requests], ["openai-agents", 2]);
	}
	const messages = [
		{ role: "user", content: [{ text: "Go." }] },
		{ role: "assistant", content: [{ toolUse: { toolUseId: "a", name: "ls", input: {} } }] },
		{ role: "user", content: [{ toolResult: { toolUseId: "a", content: [{ text: "one two" }] } }] },
		{ role: "assistant", content: [{ text: "Done." }] },
	];
	const toolConfig = { tools: [{ toolSpec: { name: "ls", description: "word ".repeat(500) } }] };
	const body = await replayJson({ modelId: "us.anthropic.claude-sonnet-4-5-20250929-v1:0", messages, toolConfig });
	assert.deepEqual([body.format, body.requests, body.hasDefaultPrices], ["bedrock-converse", 2, false]);
	assert.ok(body.outcomes.none.peakTokens > (await replayJson(messages)).outcomes.none.peakTokens + 500);
});

const both = (make) => ["user", "assistant"].map(make);
const OTHER_LOGS = {
	"our roles, with the words in a field of its own": jsonLines(
		["user", "assistant"].map((role) => ({ role, message: { content: [text("Some words. ".repeat(50))] } })),
	),
	"a role beside a message": jsonLines(both((role) => ({ role, message: { content: [text("Hello there.")] } }))),
	"words in another field": JSON.stringify(both((role) => ({ role, text: "Hello there." }))),
	"a type for a role": JSON.stringify({
		messages: [
			{ type: "user", content: "Hi" },
			{ type: "gemini", content: "Hello" },
		],
	}),
	"parts in a record": jsonLines(
		both((type) => ({ type, uuid: type, message: { parts: [{ text: "Hello there." }] } })),
	),
	"message records that are not pi's": jsonLines(
		both((role) => ({ type: "message", message: { role, content: [text("Hi")] } })),
	),
	"typed parts of other types": JSON.stringify(
		both((role) => ({ role, parts: [{ type: "words", data: { text: "Hi" } }] })),
	),
	"a stream of events": jsonLines([
		{ type: "turn.started" },
		{ type: "item.completed", item: { type: "agent_message", text: "Hi" } },
	]),
	"dotted events": jsonLines(both((role) => ({ type: `${role}.message`, data: { content: "Hello there." } }))),
	"a training set": JSON.stringify({
		conversations: [
			{ from: "human", value: "Hi" },
			{ from: "gpt", value: "Hello" },
		],
	}),
	"content as an object": JSON.stringify(both((role) => ({ role, content: { format: 2, parts: [text("Hi")] } }))),
	"tools in events beside messages": jsonLines([...both((role) => ({ role, content: "Hi" })), { type: "tool_use" }]),
	"tools in events beside records": jsonLines([
		...both((type) => ({ type, message: { content: "Hi" } })),
		{ type: "tool_call" },
	]),
	"a trace": JSON.stringify({ resourceSpans: [{ scopeSpans: [{ spans: [{ name: "chat" }] }] }] }),
	"a proxy's count of tokens": jsonLines([{ path: "/v1/messages", response: { usage: { input_tokens: 900 } } }]),
	"replies deep in a record": JSON.stringify({ runs: [{ calls: [{ out: { choices: [{ role: "assistant" }] } }] }] }),
	prose: "# A chat\n\n#### Hi\n\nHello there.\n",
};
const LIST = /expected a pi, Claude Code, Codex or opencode session, the AI SDK's UIMessage\[\], or JSON messages/;

test("a copy of stored UI messages with times is billed once", async () => {
	const chat = (createdAt) =>
		JSON.stringify([{ ...ask(text("Read it.")), createdAt }, run(STEP, read("a"), STEP, text("Done."))]);
	const [counted, requests] = [new Set(), []];
	for (const day of ["01", "01", "02"])
		requests.push((await replay(chat(`2026-03-${day}T09:00:00Z`), { counted })).requests);
	assert.deepEqual(requests, [2, 0, 2]);
});

test("any other log is refused with the list of what is read", async () => {
	for (const [name, file] of Object.entries(OTHER_LOGS)) {
		await assert.rejects(replay(file), (error) => LIST.test(error.message) && !isUnused(error), name);
	}
});

test("a record of usage beside messages does not make them another log", async () => {
	const { requests, warnings } = await replay(jsonLines([...made.anthropicMessages(), { usage: { input_tokens: 9 } }]));
	assert.deepEqual([requests, warnings[0]], [4, "line 9: not a message, skipped"]);
});

test("in a folder, another log counts as skipped, and JSON that is no log does not", () => {
	const folder = folderOf({
		"log.jsonl": OTHER_LOGS["a stream of events"],
		"package.json": '{"name":"shop","type":"module"}',
		"titles.jsonl": jsonLines([{ type: "summary", summary: "Tidy the settings" }]),
	});
	const { stdout, stderr, status } = made.secateur(["replay", folder, "--json"]);
	const { sessions, skipped } = JSON.parse(stdout);
	assert.deepEqual([status, sessions, skipped.length], [1, [], 1]);
	assert.match(skipped[0].reason, LIST);
	assert.match(stderr, /passed over 2 files/);
});
