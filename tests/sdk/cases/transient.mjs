// A note that an earlier middleware adds to each request, as it reaches Anthropic.

import assert from "node:assert/strict";
import { test } from "node:test";
import { generateText } from "ai";
import { createMiddleware, HumanMessage } from "langchain";
import * as forAiSdk from "secateur/ai-sdk";
import * as forLangChain from "secateur/langchain";
import * as aiSdk from "../support/ai-sdk.mjs";
import * as langchain from "../support/langchain.mjs";
import { eager, startServer } from "../support/wire.mjs";

const NOTE = "Open files: none.";

const HOSTS = {
	"the AI SDK"(url, options) {
		const note = { role: "user", content: [{ type: "text", text: NOTE }] };
		const addNote = { transformParams: async ({ params }) => ({ ...params, prompt: [...params.prompt, note] }) };
		const call = aiSdk.callOf(aiSdk.claude(url), [addNote, forAiSdk.pruningMiddleware(options)]);
		return generateText({ ...call, stopWhen: ({ steps }) => steps.length === 6 });
	},
	LangChain(url, options) {
		const wrapModelCall = (request, next) =>
			next({ ...request, messages: [...request.messages, new HumanMessage(NOTE)] });
		const addNote = createMiddleware({ name: "Note", wrapModelCall });
		const middleware = [langchain.stopAfter(6), addNote, forLangChain.pruningMiddleware(options)];
		return langchain.runAgent(langchain.claude(url), { middleware });
	},
};

for (const [host, run] of Object.entries(HOSTS)) {
	for (const transient of [1, undefined]) {
		test(`${host} marks the last result and not the note, with transient: ${transient}`, async () => {
			const { url, exchanges } = await startServer();
			await run(url, { ...eager, transient });
			assert.ok(exchanges.length > 1);
			for (const { body } of exchanges.slice(1)) {
				const blocks = body.messages.flatMap(({ content }) => (Array.isArray(content) ? content : [{ text: content }]));
				const [result, note] = blocks.slice(-2);
				assert.deepEqual([result.type, result.cache_control?.type], ["tool_result", "ephemeral"]);
				assert.deepEqual([note.text, note.cache_control, body.cache_control], [NOTE, undefined, undefined]);
			}
		});
	}
}
