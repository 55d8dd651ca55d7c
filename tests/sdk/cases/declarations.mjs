// Every kind of block, part and item that an SDK declares is either read, or named here as passed through.
// When an SDK gains a kind, the compiler names it.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { prune } from "secateur";

const folder = join(import.meta.dirname, "..");
const words = (text) => text.trim().split(/\s+/);

/** What the readers need of a block before they take it. */
const FIELDS = {
	text: "a",
	content: [],
	source: { type: "text", data: "a" },
	url: "https://example.com/a",
	file: { file_id: "a" },
	kind: "a.b",
};
const inContent = (role) => (type, extra) => ({ role, content: [{ type, ...FIELDS, ...extra }] });
const inAiSdkResult = (output) => ({ role: "tool", content: [{ type: "tool-result", toolCallId: "a", output }] });

const ANTHROPIC = 'import("@anthropic-ai/sdk/resources/messages")';
const BETA = 'import("@anthropic-ai/sdk/resources/beta/messages")';
const CHAT = 'import("openai/resources/chat/completions")';
const RESPONSES = 'import("openai/resources/responses/responses")';
const AGENTS = 'import("@openai/agents")';
const BEDROCK = 'import("@aws-sdk/client-bedrock-runtime")';
const AI = 'import("@ai-sdk/provider-utils")';
const PI = 'import("@earendil-works/pi-ai")';

const UNIONS = [
	{
		name: "Anthropic's blocks",
		format: "anthropic",
		declared: `Kind<${ANTHROPIC}.ContentBlockParam | ${ANTHROPIC}.ContentBlock | ${BETA}.BetaContentBlockParam | ${BETA}.BetaContentBlock>`,
		message: inContent("assistant"),
		read: words(`text image document search_result thinking redacted_thinking tool_use tool_result server_tool_use
			mcp_tool_use mcp_tool_result web_search_tool_result web_fetch_tool_result advisor_tool_result
			code_execution_tool_result bash_code_execution_tool_result text_editor_code_execution_tool_result
			tool_search_tool_result container_upload tool_addition tool_removal mcp_tool_listing`),
		// What matters of these is where they stand, which a single message cannot show.
		readInPlace: ["compaction"],
		passedThrough: ["fallback"],
	},
	{
		name: "the blocks of Anthropic's results",
		format: "anthropic",
		declared: `Kind<Block<${ANTHROPIC}.ToolResultBlockParam | ${BETA}.BetaToolResultBlockParam>>`,
		message: (type, extra) => inContent("user")("tool_result", { content: [{ type, ...FIELDS, ...extra }] }),
		read: words("text image document search_result tool_reference browser_state"),
	},
	{
		name: "Chat's parts",
		format: "openai-chat",
		declared: `Kind<Block<${CHAT}.ChatCompletionMessageParam>>`,
		message: inContent("user"),
		read: words("text refusal image_url input_audio file"),
	},
	{
		name: "Chat's roles",
		format: "openai-chat",
		declared: `${CHAT}.ChatCompletionMessageParam["role"]`,
		message: (role, extra) => ({ role, content: "a", ...extra }),
		read: words("system developer user assistant tool function"),
	},
	{
		name: "Responses' items",
		format: "openai-responses",
		declared: `Kind<${RESPONSES}.ResponseInputItem | ${RESPONSES}.ResponseOutputItem>`,
		message: (type, extra) => ({ type, ...(type === "message" && { role: "user", content: "a" }), ...extra }),
		read: words(`message reasoning compaction additional_tools configuration_update current_time_reminder
			reasoning_deadline function_call function_call_output custom_tool_call custom_tool_call_output file_search_call
			web_search_call image_generation_call code_interpreter_call computer_call computer_call_output local_shell_call
			local_shell_call_output shell_call shell_call_output apply_patch_call apply_patch_call_output tool_search_call
			tool_search_output clock_call clock_call_output mcp_call mcp_list_tools mcp_approval_request
			mcp_approval_response program program_output video_metadata_call video_metadata_call_output video_read_call
			video_read_call_output compaction_trigger`),
		passedThrough: words("item_reference"),
	},
	{
		name: "Responses' parts",
		format: "openai-responses",
		declared: `Kind<Block<Extract<${RESPONSES}.ResponseInputItem, { role: string }>> | Element<${RESPONSES}.ResponseCustomToolCallOutput["output"]>>`,
		message: (type, extra) => inContent("user")(type, { file_id: "a", ...extra }),
		read: words("input_text output_text refusal input_image input_file input_audio"),
		passedThrough: ["input_video_reference"],
	},
	{
		name: "the Agents SDK's items",
		format: "openai-agents",
		declared: `Kind<${AGENTS}.AgentInputItem>`,
		message: (type, extra) => ({ type, ...(type === "message" && { role: "user", content: "a" }), ...extra }),
		read: words(`message reasoning compaction function_call function_call_result hosted_tool_call computer_call
			computer_call_result shell_call shell_call_output apply_patch_call apply_patch_call_output tool_search_call
			tool_search_output program program_output`),
		passedThrough: ["unknown"],
	},
	{
		name: "the Agents SDK's parts",
		format: "openai-agents",
		declared: `Kind<Block<Extract<${AGENTS}.AgentInputItem, { role: string }>>>`,
		message: (type, extra) => inContent("user")(type, { image: "a", file: "a", audio: "a", ...extra }),
		read: words("input_text output_text refusal input_image input_file audio image"),
	},
	{
		name: "Converse's blocks",
		format: "bedrock-converse",
		declared: `keyof ${BEDROCK}.ContentBlock | keyof ${BEDROCK}.ToolResultContentBlock`,
		message: (key, extra) => ({
			role: "user",
			content: [{ [key]: key === "text" ? "a" : { source: { bytes: "a" }, text: { text: "a" } }, ...extra }],
		}),
		read: words(`text json image document video audio searchResult toolUse toolResult guardContent cachePoint
			reasoningContent citationsContent toolAddition toolRemoval`),
		passedThrough: ["$unknown"],
	},
	{
		name: "Gemini's parts",
		format: "gemini",
		declared: 'keyof import("@google/genai").Part',
		message: (key, extra) => ({
			role: "model",
			parts: [{ [key]: { text: "a", thought: true }[key] ?? {}, ...extra }],
		}),
		read: words(`text thought functionCall functionResponse inlineData fileData executableCode codeExecutionResult
			toolCall toolResponse`),
		readInPlace: ["thoughtSignature"],
		passedThrough: words(`audioTranscription mediaResolution mediaProcessing partMetadata videoMetadata speechMetadata
			documentMetadata spreadsheetMetadata audioMetadata`),
	},
	{
		name: "the AI SDK's parts",
		format: "ai-sdk",
		declared: `Kind<Block<${AI}.ModelMessage | import("@ai-sdk/provider").LanguageModelV4Message>>`,
		message: inContent("assistant"),
		read: words(`text image file reasoning reasoning-file custom tool-call tool-result tool-approval-request
			tool-approval-response`),
	},
	{
		name: "the AI SDK's outputs",
		format: "ai-sdk",
		declared: `Kind<${AI}.ToolResultOutput>`,
		message: (type, extra) => inAiSdkResult({ type, value: [], ...extra }),
		read: words("text json error-text error-json execution-denied content"),
	},
	{
		name: "the parts of the AI SDK's outputs",
		format: "ai-sdk",
		declared: `Kind<Element<Extract<${AI}.ToolResultOutput, { type: "content" }>["value"]>>`,
		message: (type, extra) => inAiSdkResult({ type: "content", value: [{ type, text: "a", ...extra }] }),
		read: words(`text file file-data file-url file-id file-reference image-data image-url image-file-id
			image-file-reference`),
		passedThrough: ["custom"],
	},
	{
		name: "LangChain's standard blocks",
		format: "langchain",
		declared: 'Kind<import("@langchain/core/messages").ContentBlock.Standard>',
		message: (type, extra) => ({ type: "ai", content: [{ type, text: "a", url: FIELDS.url, ...extra }] }),
		read: words(`text reasoning refusal image video audio file text-plain tool_call tool_call_chunk invalid_tool_call
			server_tool_call server_tool_call_chunk server_tool_call_result`),
		passedThrough: ["non_standard"],
	},
	{
		name: "pi's blocks",
		format: "pi",
		declared: `Kind<Block<${PI}.Message>>`,
		message: inContent("assistant"),
		read: words("text image thinking toolCall"),
	},
	{
		name: "pi's roles",
		format: "pi",
		declared: `${PI}.Message["role"]`,
		message: (role, extra) => ({ role, content: [], ...extra }),
		read: words("system user assistant toolResult"),
	},
];

const HELPERS = `type Kind<T> = T extends { type?: infer K } ? NonNullable<K> : never;
type Element<T> = T extends readonly (infer E)[] ? E : never;
type Block<T> = T extends { content?: infer C } ? Element<C> : never;
type Each<K> = { [key in K & string]: true };
`;

/** What the compiler says of the lists. A kind that is missing, or that the SDK does not declare, is an error. */
function compile(unions) {
	const lines = unions.map(({ name, declared, read, readInPlace = [], passedThrough = [] }, index) => {
		const listed = Object.fromEntries([...read, ...readInPlace, ...passedThrough].map((kind) => [kind, true]));
		// The second statement fails if the union could not be resolved, which would let any list pass.
		return `export const list${index}: Each<${declared}> = ${JSON.stringify(listed)}; // ${name}
export const resolved${index}: string extends ${declared} ? never : [${declared}] extends [never] ? never : true = true;`;
	});
	const project = mkdtempSync(join(folder, "declarations-"));
	try {
		const compilerOptions = { module: "nodenext", strict: true, skipLibCheck: true, noEmit: true, types: ["node"] };
		writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions }));
		writeFileSync(join(project, "kinds.mts"), HELPERS + lines.join("\n"));
		const tsc = join(folder, "node_modules/typescript/bin/tsc");
		const { status, stdout, stderr } = spawnSync(process.execPath, [tsc, "-p", project], { encoding: "utf8" });
		return { status, said: stdout + stderr };
	} finally {
		rmSync(project, { recursive: true });
	}
}

test("the lists hold exactly the kinds that the SDKs declare", () => {
	assert.deepEqual(compile(UNIONS), { status: 0, said: "" });
});

test("a kind that is missing from a list is named", () => {
	const union = UNIONS.find(({ name }) => name === "pi's blocks");
	assert.match(compile([{ ...union, read: words("text image thinking") }]).said, /'toolCall' is missing/);
});

for (const { name, format, message, read, passedThrough = [] } of UNIONS) {
	test(`${name} are read or passed through, as listed`, () => {
		const isUnread = (kind) => {
			const history = [message(kind, { padding: "some more words ".repeat(2000) })];
			const { messages, report } = prune(history, { format });
			assert.equal(messages[0], history[0]);
			return report.warnings.some(({ code }) => code === "unread-history");
		};
		assert.deepEqual([...read, ...passedThrough].filter(isUnread), passedThrough);
	});
}
