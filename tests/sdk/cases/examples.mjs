import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { exchanges as all, task } from "../../../examples-ts/stand-in/index.ts";
import { logPaths } from "../../../examples-ts/stand-in/task.ts";
import { answer, assertRecalled, countRewrites, droppedThinking, holds, readFile, valuesOf } from "../support/wire.mjs";

const MARKERS = {
	"ai-sdk": "cache_control",
	langchain: "cache_control",
	anthropic: "cache_control",
	"openai-chat": undefined,
	"openai-responses": "prompt_cache_breakpoint",
	gemini: undefined,
	"openai-agents": "prompt_cache_breakpoint",
	mastra: "cache_control",
	"bedrock-converse": "cachePoint",
};
const wholeBytes = logPaths.map(readFile).join("").length;

for (const [name, marker] of Object.entries(MARKERS)) {
	test(`${name}.ts`, async (t) => {
		const file = new URL(`../../../examples-ts/${name}.ts`, import.meta.url);
		const code = readFileSync(file, "utf8").replace(/\/\/.*/g, "");
		assert.doesNotMatch(code, /\b(as|any)\b|@ts-/, "it needs no cast");

		const log = t.mock.method(console, "log", () => {});
		const warn = t.mock.method(console, "warn", () => {});
		await import(file).finally(() => t.mock.restoreAll());
		const exchanges = all.splice(0);

		assert.deepEqual(warn.mock.calls, []);
		assert.equal(log.mock.calls.at(-1).arguments[0], answer);
		assertRecalled(exchanges);
		assert.ok(exchanges.length > 50);
		assert.deepEqual(droppedThinking(exchanges), []);
		for (const { body, refusal } of exchanges) {
			assert.equal(refusal, undefined);
			assert.ok(holds(body, task));
		}
		assert.ok(JSON.stringify(exchanges.at(-1).body).length < wholeBytes * 0.75);

		const batches = log.mock.callCount() - 1;
		assert.equal(countRewrites(exchanges), batches, "a request is rewritten only when the report says so");
		assert.ok(batches >= 1 && batches <= exchanges.length / 10, `${batches} batches`);
		for (const key of ["cache_control", "prompt_cache_breakpoint", "cachePoint"]) {
			assert.equal(valuesOf(key, exchanges.at(-1).body).length > 0, key === marker, key);
		}
	});
}
