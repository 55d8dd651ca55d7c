// A profile stands for its model wherever an id can.

import assert from "node:assert/strict";
import { test } from "node:test";
import { markCache, modelProfile, prune, validate } from "secateur";
import { mixed } from "./support/turns.mjs";
import { write } from "./support/write.mjs";

const IDS = [
	...["claude-opus-4-5", "claude-opus-5-5", "us.anthropic.claude-opus-5", "gpt-5.6-sol", "gemini-3.1-pro-preview"],
	...["deepseek-v4-pro", "kimi-k3", "claude-opus-5-9", "gpt-6.9-sol", "gpt-35-turbo", "my-model"],
];

for (const format of ["anthropic", "ai-sdk", "openai-chat", "gemini"]) {
	test(`${format}: a profile that is passed back is treated as its id`, () => {
		const history = write(format, mixed());
		const outcome = (model) => {
			const { messages, report } = prune(history, { model, format, limits: { tokens: 8000 } });
			return [messages, report, markCache(messages, report, { model }), validate(history, { model, format })];
		};
		for (const id of IDS) assert.deepEqual(outcome(JSON.parse(JSON.stringify(modelProfile(id)))), outcome(id), id);
	});
}

test("overrides keep the family, and may replace it", () => {
	const family = { vendor: "anthropic", version: [5, 0], isOnBedrock: true, alternatesRoles: false };
	const longer = modelProfile("us.anthropic.claude-opus-5", { cache: { ttlSeconds: 3600 } });
	assert.deepEqual(longer.family, family);
	assert.deepEqual(modelProfile(longer, { contextWindow: 9000 }).family, family);
	assert.deepEqual(modelProfile("claude-opus-5", { family }).family, family);
	assert.deepEqual(modelProfile({ id: "us.anthropic.claude-opus-5", contextWindow: 9000 }).family, family);
});

test("the warning for a new version names the model that stands in, until the caller gives figures", () => {
	const warningsOf = (model) => prune([], { model }).report.warnings;
	const [{ code, message }] = warningsOf("claude-haiku-6");
	assert.equal(code, "unknown-model");
	assert.match(message, /"claude-haiku-6" is unknown, so the cache and prices of claude-haiku-5-5 are used/);
	assert.deepEqual(warningsOf(modelProfile("claude-haiku-6", { contextWindow: 1e6 })), []);
});
