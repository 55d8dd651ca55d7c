// Runs and type-checks the manual's code as it stands there, with the variables that its text leaves to the reader.

import assert from "node:assert/strict";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
import { ChatAnthropic } from "@langchain/anthropic";
import { InMemoryStore } from "@mastra/core/storage";
import * as agents from "@openai/agents";
import * as ai from "ai";
import * as langchain from "langchain";
import { prune } from "secateur";
import { sampleSession } from "secateur/replay";
import { z } from "zod";
import { apiKey, baseURL, instructions, readFile, task } from "../../../examples-ts/stand-in/index.ts";
import { taskOf } from "../../../examples-ts/stand-in/task.ts";
import { historyAfter } from "../../packaging/worked-example.mjs";
import { exec, installFixture, temporaryFolder } from "../../support/index.mjs";
import { blocksOf, pagesIn } from "../../support/manual.mjs";
import { answer } from "../support/wire.mjs";

const folder = temporaryFolder();
writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module" }));
symlinkSync(fileURLToPath(new URL("../node_modules", import.meta.url)), join(folder, "node_modules"), "junction");

/** A module is run only once, so each run needs a name of its own. */
let runs = 0;

function run(code, given, wanted = "") {
	const file = join(folder, `run-${runs++}.ts`);
	globalThis.given = given;
	writeFileSync(file, `const { ${Object.keys(given)} } = given;\n${code}\nexport { ${wanted} };`);
	return import(pathToFileURL(file));
}

const SONNET = "claude-sonnet-4-5";
const claude = createAnthropic({ baseURL, apiKey })(SONNET);
const [schema, read] = [z.object({ path: z.string() }), ({ path }) => readFile(path)];
const description = "Read a file";
const tools = { read_file: ai.tool({ description, inputSchema: schema, execute: read }) };
const asked = (prompt) => [{ role: "user", content: prompt }];

/** For each host, how to run the code under "Install" on a prompt and get the last answer. */
const HOSTS = {
	"ai-sdk": async (code, prompt) => (await run(code, { model: claude, tools, prompt }, "text")).text,
	async langchain(code, prompt) {
		const model = new ChatAnthropic({ model: SONNET, anthropicApiUrl: baseURL, apiKey });
		const tools = [langchain.tool(read, { name: "read_file", description, schema })];
		const { result } = await run(code, { model, tools, messages: asked(prompt) }, "result");
		return result.messages.at(-1).text;
	},
	async mastra(code, prompt) {
		const given = { id: "auditor", name: "Auditor", instructions, model: claude, tools, storage: new InMemoryStore() };
		const { agent } = await run(code, given, "agent");
		return (await agent.generate(prompt, { memory: { thread: "one", resource: "ann" }, maxSteps: 100 })).text;
	},
	async "openai-agents"(code, input) {
		const model = await new agents.OpenAIProvider({ baseURL, apiKey }).getModel("gpt-5.6-sol");
		const tools = [agents.tool({ name: "read_file", description, parameters: schema, execute: read })];
		const agent = new agents.Agent({ name: "Auditor", instructions, model, tools });
		return (await run(code, { agent, input, session: new agents.MemorySession() }, "result")).result.finalOutput;
	},
};

test("the README's code finishes a long task that needs a recall", async () => {
	const [code, ...others] = blocksOf("README.md", "ts");
	assert.deepEqual(others, []);
	assert.equal(await HOSTS["ai-sdk"](code, task), answer);
});

for (const [name, answerOf] of Object.entries(HOSTS)) {
	const [install, check] = blocksOf(`docs/hosts/${name}.md`, "ts");

	test(`${name}: the code to install it finishes a long task that needs a recall`, async () => {
		assert.equal(await answerOf(install, task), answer);
	});

	test(`${name}: the check shows a fold in a short task`, async (t) => {
		const log = t.mock.method(console, "log", () => {});
		const checking = install.replace(/pruning\w+\(\)/, () => check.replace(/;\s*$/, ""));
		assert.equal(await answerOf(checking, taskOf(8)), answer);
		const sizes = log.mock.calls.map((call) => call.arguments[0].match(/^sending (\d+) of (\d+)/)).filter(Boolean);
		assert.equal(sizes[0][1], sizes[0][2]);
		assert.ok(Number(sizes.at(-1)[1]) < Number(sizes.at(-1)[2]));
	});
}

test("the loop for any SDK finishes a long task that needs a recall", async () => {
	const history = asked(task);
	await run(blocksOf("docs/hosts/any-sdk.md", "ts")[0], {
		client: new Anthropic({ baseURL, apiKey, maxRetries: 0 }),
		history,
		tools: [{ name: "read_file", input_schema: { type: "object" } }],
		runTool: ({ id, input }) => ({ type: "tool_result", tool_use_id: id, content: read(input) }),
	});
	assert.equal(history.at(-1).content.at(-1).text, answer);
});

test("the code for notes in a loop of one's own gets a note into the digest", async () => {
	const given = { format: "anthropic", model: SONNET, notes: {}, ask: async () => "The pool is at fault." };
	const code = blocksOf("docs/guides/notes.md", "ts").at(-1);
	for (let steps = 1; steps < 25; steps++) await run(code, { ...given, history: historyAfter(steps) });
	const { ask, ...options } = given;
	assert.match(
		JSON.stringify(prune(historyAfter(25), { ...options, recall: true }).messages[0]),
		/The pool is at fault/,
	);
});

test("the code for a replay gives advice and a page", async (t) => {
	const log = t.mock.method(console, "log", () => {});
	const file = [...sampleSession()].join("\n");
	const { html } = await run(blocksOf("docs/guides/replaying.md", "ts")[0], { file }, "html");
	assert.match(log.mock.calls[0].arguments[1], /^Use /);
	assert.match(html, /^<!doctype html>/i);
});

const ANTHROPIC = 'import("@anthropic-ai/sdk").Anthropic';
const AI_SDK = { model: 'import("@ai-sdk/provider").LanguageModelV4', tools: 'import("ai").ToolSet', prompt: "string" };

/** The types of the variables that a page leaves to the reader. */
const LEFT_TO_READER = {
	"README.md": AI_SDK,
	"docs/hosts/ai-sdk.md": AI_SDK,
	"docs/hosts/langchain.md": {
		model: 'import("@langchain/anthropic").ChatAnthropic',
		tools: 'import("langchain").StructuredTool[]',
		messages: 'import("langchain").BaseMessage[]',
	},
	"docs/hosts/mastra.md": {
		...AI_SDK,
		id: "string",
		name: "string",
		instructions: "string",
		tools: 'import("@mastra/core/agent").ToolsInput',
		storage: 'import("@mastra/core/storage").InMemoryStore',
	},
	"docs/hosts/openai-agents.md": {
		agent: 'import("@openai/agents").Agent',
		input: "string",
		session: 'import("@openai/agents").Session',
	},
	"docs/hosts/any-sdk.md": {
		client: ANTHROPIC,
		history: `${ANTHROPIC}.MessageParam[]`,
		tools: `${ANTHROPIC}.Tool[]`,
		runTool: `(call: ${ANTHROPIC}.ToolUseBlock) => ${ANTHROPIC}.ToolResultBlockParam`,
	},
	"docs/guides/notes.md": {
		store: "Map<string, string>",
		notesOf: "(conversationId: unknown) => Map<string, string>",
		format: '"anthropic"',
		model: "string",
		notes: "Record<string, string>",
		history: `${ANTHROPIC}.MessageParam[]`,
		ask: `(messages: ${ANTHROPIC}.MessageParam[]) => Promise<string>`,
	},
	"docs/guides/replaying.md": { file: "Blob" },
	"docs/reference/founding-rules.md": { tokens: "number", threshold: "number", compact: "() => Promise<number>" },
};

/** A block that imports nothing goes on from the imports of the page's first. */
function modulesOf(page) {
	const blocks = blocksOf(page, "ts");
	const imports = blocks[0]?.match(/^import .*$/gm)?.join("\n") ?? "";
	return blocks.map((code) => {
		const variables = Object.entries(LEFT_TO_READER[page] ?? {}).map(([name, it]) => `declare const ${name}: ${it};`);
		return [code, /^import /m.test(code) ? "" : imports, ...variables, "export {};"].join("\n");
	});
}

test("all the TypeScript type-checks strictly", async () => {
	const files = pagesIn().flatMap((page) =>
		modulesOf(page).map((code, index) => {
			const file = join(folder, `${page.replaceAll("/", "-")}-${index + 1}.ts`);
			writeFileSync(file, code);
			return file;
		}),
	);
	const pi = installFixture(new URL("../../pi/hosts/pi", import.meta.url));
	const paths = { "@earendil-works/*": [join(pi, "node_modules/@earendil-works/*/dist/index.d.ts")] };
	const compilerOptions = {
		strict: true,
		noEmit: true,
		skipLibCheck: true,
		module: "nodenext",
		types: ["node"],
		paths,
	};
	writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files }));
	await exec(process.execPath, [join(folder, "node_modules/typescript/bin/tsc"), "--project", folder]);
});
