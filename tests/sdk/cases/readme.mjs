// Runs the README's code as it stands there, with the variables that its text leaves to the reader.

import assert from "node:assert/strict";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import Anthropic from "@anthropic-ai/sdk";
import { tool } from "ai";
import { z } from "zod";
import { apiKey, baseURL, exchanges, readFile, task } from "../../../examples-ts/stand-in/index.ts";
import { answer } from "../support/wire.mjs";

const readme = readFileSync(new URL("../../../README.md", import.meta.url), "utf8");
const blocks = [...readme.matchAll(/^```[jt]s\n(.*?)^```/gms)].map((match) => match[1]);

/** A module is run only once, so each run needs a name of its own. */
let runs = 0;

async function run(index, given, wanted) {
	const file = new URL(`../node_modules/readme-${runs++}.mjs`, import.meta.url);
	globalThis.given = given;
	writeFileSync(file, `const { ${Object.keys(given)} } = given;\n${blocks[index]}\nexport { ${wanted} };`);
	return import(file).finally(() => rmSync(file));
}

test("every block of code is run below", () => assert.equal(blocks.length, 2));

test("the AI SDK block finishes a long task that needs a recall", async () => {
	const model = createAnthropic({ baseURL, apiKey })("claude-sonnet-4-5");
	const read_file = tool({ inputSchema: z.object({ path: z.string() }), execute: ({ path }) => readFile(path) });
	const { text } = await run(0, { model, tools: { read_file }, prompt: task }, "text");
	assert.equal(text, answer);
	assert.ok(exchanges.length > 50);
});

test("the block for any SDK takes an Anthropic user from a first turn of plain text to a recall", async () => {
	const client = new Anthropic({ baseURL, apiKey, maxRetries: 0 });
	const read_file = { name: "read_file", input_schema: { type: "object" } };
	const history = [{ role: "user", content: task }];
	const block = (call = {}) => run(1, { history, call }, "model, marked, tool, text");

	const first = await block();
	assert.deepEqual(Object.keys(first.tool), ["name", "description", "input_schema"]);
	assert.deepEqual(first.marked[0].content, [{ type: "text", text: task, cache_control: { type: "ephemeral" } }]);

	for (;;) {
		const { model, marked, tool } = await block();
		const { content } = await client.messages.create({
			model,
			max_tokens: 1024,
			tools: [read_file, tool],
			messages: marked,
		});
		history.push({ role: "assistant", content });
		const results = [];
		for (const call of content.filter(({ type }) => type === "tool_use")) {
			const text = call.name === tool.name ? (await block(call)).text : readFile(call.input.path);
			results.push({ type: "tool_result", tool_use_id: call.id, content: text });
		}
		if (results.length === 0) break;
		history.push({ role: "user", content: results });
	}
	assert.equal(history.at(-1).content.at(-1).text, answer);
});
