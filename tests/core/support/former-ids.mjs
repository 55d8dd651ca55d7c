// Content that is read more fully than it once was, each with the id that it had then and a pattern for what it holds.

const user = { role: "user", content: "Go." };
const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const aiSdk = (toolName, value) => [
	{ role: "assistant", content: [{ type: "tool-call", toolCallId: "a", toolName, input: {} }] },
	{ role: "tool", content: [{ type: "tool-result", toolCallId: "a", toolName, output: { type: "json", value } }] },
];

export const FORMER_IDS = [
	[
		"r557073174605",
		"openai-chat",
		/first words/,
		[user, { role: "critic", content: "first words", verdict: "more words" }],
	],
	[
		"r455573357571",
		"openai-responses",
		/file-7/,
		[
			{ type: "computer_call", call_id: "a", actions: [{ type: "click", x: 1, y: 2 }] },
			{ type: "computer_call_output", call_id: "a", output: { type: "computer_screenshot", file_id: "file-7" } },
		],
	],
	[
		"r791304131113",
		"openai-responses",
		/broke/,
		[{ type: "mcp_call", id: "a", name: "b", arguments: "{}", error: { type: "new", content: "broke", why: "c" } }],
	],
	[
		"r339542276090",
		"ai-sdk",
		/iVBOR/,
		aiSdk("computer", { output: { type: "computer_screenshot", imageUrl: `data:image/png;base64,${png}` } }),
	],
	["r932089957425", "ai-sdk", /listing/, aiSdk("shell", { output: [{ stdout: "listing", stderr: "", outcome: {} }] })],
	[
		"r167555599065",
		"langchain",
		/caption/,
		[
			{ type: "ai", content: "", tool_calls: [{ id: "a", name: "look", args: {} }] },
			{
				type: "tool",
				tool_call_id: "a",
				content: [
					{ type: "text", text: "caption" },
					{ type: "input_image", file_id: "file-7" },
				],
			},
		],
	],
];
