// A body of bytes that grows from request to request, as a proxy sees it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { markCache, prune } from "secateur";
import { prepareBody } from "../../pkg/body.js";
import { anthropicMessages } from "../replay/fixtures.mjs";

const MODEL = "claude-opus-4-5";
const OPTIONS = { limits: { tokens: 12_000 }, recall: true };
const bytesOf = (body) => new TextEncoder().encode(JSON.stringify(body));
const parsed = ({ bytes }) => JSON.parse(new TextDecoder().decode(bytes));

/** The client marks its last block, so an older message loses its marker with each request. */
function requestAt(history, length) {
	const messages = structuredClone(history.slice(0, length));
	messages.at(-1).content.at(-1).cache_control = { type: "ephemeral", ttl: "1h" };
	return messages;
}

test("conversations that take turns each get what the library gives them, whatever is remembered", () => {
	const first = anthropicMessages({ steps: 30, lines: 60 });
	// The second differs from the first only in one early result.
	const second = structuredClone(first);
	second[4].content[0].content = "Error: no such file";
	let folds = 0;
	for (let length = 1; length < first.length; length += 2) {
		for (const history of [first, second]) {
			const messages = requestAt(history, length);
			const sent = prepareBody(bytesOf({ model: MODEL, messages, stream: true }), OPTIONS, { markers: {} });
			const pruned = prune(messages, { ...OPTIONS, model: MODEL });
			const marked = markCache(pruned.messages, pruned.report, { model: MODEL });
			assert.deepEqual(parsed(sent), { model: MODEL, messages: marked, stream: true });
			assert.equal(sent.prepared.profile.cache.ttlSeconds, 3600);
			folds += sent.prepared.report.edits.filter(({ kind, isNew }) => kind === "fold" && isNew).length;
		}
	}
	assert.ok(folds >= 4, `${folds} folds`);
});

test("what is no body is refused, and the next body is served", () => {
	for (const bytes of [bytesOf({ prompt: "Hi" }), bytesOf({ messages: [] }).subarray(0, -1), Uint8Array.of(0xff)]) {
		assert.throws(() => prepareBody(bytes), { code: "unsupported-format", message: /not JSON in UTF-8 with/ });
	}
	const malformed = { messages: [{ role: "user", content: 7 }] };
	assert.throws(() => prepareBody(bytesOf(malformed)), { code: "invalid-message", message: /message 0/ });
	const live = prepareBody(bytesOf(malformed), {}, { isLive: true });
	assert.deepEqual([parsed(live), live.prepared.report.warnings[0].code], [malformed, "prune-failed"]);
});
