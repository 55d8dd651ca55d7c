// A recall page must fit the model that asked for it, also where one tool serves several models at once.

import assert from "node:assert/strict";
import { test } from "node:test";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { generateText, isStepCount, simulateReadableStream, streamText, wrapLanguageModel } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { AIMessage, createAgent } from "langchain";
import { countTokens } from "secateur";
import { pruningMiddleware, recallTools } from "secateur/ai-sdk";
import { pruningMiddleware as langchainMiddleware } from "secateur/langchain";
import { readTool } from "../support/ai-sdk.mjs";
import { readTool as langchainTool } from "../support/langchain.mjs";

const FILE = Array.from({ length: 4000 }, (_, n) => `row ${n}: ${n * 7919}`).join("\n");
const WINDOWS = [4096, 16_384];

/** Reads the file, recalls it by the id in its clip, and stops. */
function nextCall(results) {
	if (results.length === 0) return ["read_file", { path: "rows" }];
	return results.length === 1 ? ["recall_history", { id: results[0].match(/r\d{12}/)[0] }] : undefined;
}

/** Each window's page reached the model whole, and is a good part of the room that it had. */
function assertFit(pages) {
	for (const [index, shown] of pages.entries()) {
		const [page, note] = shown.split("\n\n[");
		assert.ok(FILE.startsWith(page));
		assert.match(note, /^Page 1 of/);
		const share = countTokens(shown) / WINDOWS[index];
		assert.ok(share > 0.1 && share <= 0.25, `${share}`);
	}
}

for (const [name, run] of Object.entries({ generateText, streamText })) {
	test(`${name}: a page fits the window`, async () => {
		const tools = { read_file: { ...readTool, execute: () => FILE }, ...recallTools() };
		const converse = async (contextWindow) => {
			let results;
			const reply = ({ prompt }) => {
				results = prompt.filter(({ role }) => role === "tool").map(({ content }) => content[0].output.value);
				const [toolName, input] = nextCall(results) ?? [];
				return {
					content: toolName
						? [{ type: "tool-call", toolCallId: "call_0", toolName, input: JSON.stringify(input) }]
						: [],
					finishReason: { unified: toolName ? "tool-calls" : "stop" },
					usage: { inputTokens: {}, outputTokens: {} },
					warnings: [],
				};
			};
			const doStream = async (params) => {
				const { content, ...finish } = reply(params);
				return { stream: simulateReadableStream({ chunks: [...content, { type: "finish", ...finish }] }) };
			};
			const model = wrapLanguageModel({
				model: new MockLanguageModelV4({ doGenerate: async (params) => reply(params), doStream }),
				middleware: pruningMiddleware({ model: { contextWindow } }),
			});
			await (await run({ model, tools, prompt: "go", stopWhen: isStepCount(5) })).text;
			return results.at(-1);
		};
		assertFit(await Promise.all(WINDOWS.map(converse)));
	});
}

test("LangChain: a page fits the window", async () => {
	const converse = async (contextWindow) => {
		let results;
		class Scripted extends BaseChatModel {
			_llmType() {
				return "scripted";
			}
			bindTools() {
				return this;
			}
			async _generate(messages) {
				results = messages.filter(({ type }) => type === "tool").map(({ text }) => text);
				const [name, args] = nextCall(results) ?? [];
				const message = new AIMessage({
					content: "",
					tool_calls: name ? [{ id: `call_${results.length}`, name, args }] : [],
				});
				return { generations: [{ text: "", message }] };
			}
		}
		const middleware = [langchainMiddleware({ model: { contextWindow } })];
		const agent = createAgent({ model: new Scripted({}), tools: [langchainTool(() => FILE)], middleware });
		await agent.invoke({ messages: [{ role: "user", content: "go" }] });
		return results.at(-1);
	};
	assertFit(await Promise.all(WINDOWS.map(converse)));
});
