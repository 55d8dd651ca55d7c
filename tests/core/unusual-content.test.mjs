// Content that stands in less common fields is weighed, and can be had back.

import assert from "node:assert/strict";
import { test } from "node:test";
import { countMessage, digest, prune, recall } from "secateur";
import { assistant, filler, step, user } from "./support/chat.mjs";

const large = `needle ${filler(30_000)}`;
const limits = { tokens: 20_000 };
const shell = (type, output) => [
	{ type, call_id: "a", action: { commands: ["ls"] } },
	{ type: `${type}_output`, call_id: "a", output },
];
const later = [assistant("Done."), user("Next.")];

for (const [name, format, messages] of [
	[
		"an AI SDK 4 result",
		"ai-sdk",
		[
			assistant([{ type: "tool-call", toolCallId: "a", toolName: "read", args: {} }]),
			{ role: "tool", content: [{ type: "tool-result", toolCallId: "a", toolName: "read", result: large }] },
		],
	],
	["a local shell's output", "openai-responses", shell("local_shell_call", large)],
	["a shell's streams", "openai-responses", shell("shell_call", [{ stdout: large, stderr: filler(25_000) }])],
	[
		"a file search",
		"openai-responses",
		[{ type: "file_search_call", id: "a", queries: ["x"], results: [{ text: large }] }, ...later],
	],
	[
		"a code interpreter's logs",
		"openai-responses",
		[{ type: "code_interpreter_call", id: "a", code: "1", outputs: [{ logs: large }] }, ...later],
	],
	[
		"a role never seen",
		"openai-chat",
		[assistant("Wait."), { role: "critic", content: [{ type: "text", text: large }] }, user("Next.")],
	],
]) {
	test(`${name} is held to the limit, and found again`, () => {
		const history = [user("Go."), ...messages];
		const { messages: sent, report } = prune(history, { format, limits });
		assert.ok(report.tokensBefore > 30_000 && report.fits);
		assert.ok(JSON.stringify(sent).length < 5 * limits.tokens);
		const [id] = recall(history, { query: "needle" }, { format }).text.match(/r\d{12}/);
		assert.match(recall(history, { id }, { format }).text, /needle text/);
	});
}

const blob = "A".repeat(50_000);
for (const [format, turn] of [
	["pi", () => [assistant([{ type: "text", text: "Yes.", textSignature: blob }])]],
	[
		"ai-sdk",
		() => [assistant([{ type: "text", text: "Yes.", providerOptions: { google: { thoughtSignature: blob } } }])],
	],
	[
		"openai-chat",
		() => {
			const [reply, result] = step(["bash", {}, "ok"]);
			reply.tool_calls[0].extra_content = { google: { thought_signature: blob } };
			return [reply, result];
		},
	],
	[
		"anthropic",
		() => [
			assistant([
				{ type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} },
				{
					type: "web_search_tool_result",
					tool_use_id: "srvtoolu_1",
					content: [{ type: "web_search_result", encrypted_content: blob }],
				},
			]),
		],
	],
]) {
	test(`${format}: signatures and encrypted pages count against limits.bytes`, () => {
		const history = [user("Go."), ...Array.from({ length: 30 }, () => [...turn(), user("More.")]).flat()];
		const { messages } = prune(history, { format, limits: { bytes: 300_000 } });
		assert.ok(JSON.stringify(messages).length <= 300_000);
	});
}

test("a 64-bit number in a call keeps every digit", () => {
	const args = '{"message_id":1234567890123456789}';
	const history = [user("Go."), ...step(["get_message", args, "Hello."])];
	const [, id] = digest(history).match(/1234567890123456789\}? -> Hello\. (r\d{12})/);
	assert.equal(recall(history, { id: `${id}.args` }).text, args);
	assert.match(recall(history, { query: "1234567890123456789" }).text, new RegExp(id));
});

test("the order of a call's keys is not remembered from an earlier call", () => {
	const moved = (input) => [
		user("Go."),
		assistant([{ type: "tool_use", id: "a", name: "move", input }]),
		user([{ type: "tool_result", tool_use_id: "a", content: filler(3000) }]),
		...Array.from({ length: 8 }, () => later).flat(),
	];
	const first = moved({ from: "alpha", to: "beta" });
	const chapter = (history) =>
		prune(history, { limits: { tokens: 2000 }, protect: { recentTokens: 0 } }).messages[0].content[0].text;
	assert.match(chapter(first), /move from=alpha to=beta/);
	first[1] = moved({ to: "beta", from: "alpha" })[1];
	assert.match(chapter(first), /move to=beta from=alpha/);
});

test("a cache marker on a search result changes neither its size nor its id", () => {
	const found = (marker) => [
		assistant([{ type: "tool_use", id: "a", name: "search", input: {} }]),
		user([
			{
				type: "tool_result",
				tool_use_id: "a",
				content: [{ type: "search_result", title: "A", content: [{ type: "text", text: "One." }], ...marker }],
			},
		]),
	];
	const marked = found({ cache_control: { type: "ephemeral" } });
	assert.equal(digest(marked), digest(found()));
	assert.equal(countMessage(marked[1]), countMessage(found()[1]));
});

test("thinking from an earlier request goes only where it is known to be Claude's", () => {
	const turn = (index) => [
		user(`Task ${index}.`),
		assistant([
			{ type: "thinking", thinking: filler(100), signature: "signed" },
			{ type: "tool_use", id: `t${index}`, name: "read", input: {} },
		]),
		user([{ type: "tool_result", tool_use_id: `t${index}`, content: filler(3000) }]),
		assistant("Done."),
	];
	const history = [...Array.from({ length: 40 }, (_, index) => turn(index)).flat(), user("Next.")];
	const strips = (model) => {
		const { edits } = prune(history, { model, limits: { tokens: 60_000 }, protect: { recentTokens: 10_000 } }).report;
		assert.ok(edits.some((edit) => edit.kind === "fold"));
		return edits.some((edit) => edit.kind === "strip");
	};
	const models = ["claude-opus-4-5", "deepseek-v4-pro", "deepseek-not-yet-listed", { contextWindow: 200_000 }];
	assert.deepEqual(models.map(strips), [true, false, false, false]);
});
