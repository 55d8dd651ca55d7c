// What the tests read off the requests that the stand-in server received.

import assert from "node:assert/strict";
import { meaningOf } from "../../../examples-ts/stand-in/anthropic.ts";
import { valuesOf } from "../../../examples-ts/stand-in/api.ts";
import { readFile, wantedPath } from "../../../examples-ts/stand-in/task.ts";

export { startServer } from "../../../examples-ts/stand-in/server.ts";
export { instructions, readFile, taskOf } from "../../../examples-ts/stand-in/task.ts";
export { valuesOf };

export const apiKey = "not-a-key";
export const answer = `The last line is: ${readFile(wantedPath).split("\n").at(-1)}`;

/** Options under which a run of `SHORT` logs is long enough to be folded. */
export const eager = { preset: "lean", protect: { recentTokens: 3000 }, limits: { tokens: 16_000 } };
export const SHORT = 14;

/** A 1×1 PNG. */
export const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

export const messagesOf = ({ body }) => body.messages ?? body.input ?? body.contents;
export const holds = (value, text) => JSON.stringify(value).includes(JSON.stringify(text).slice(1, -1));
export const droppedThinking = (exchanges) => exchanges.flatMap(({ reply }) => reply?.input_transformations ?? []);

/** A `fetch` that edits each reply, for the fields that the stand-in server never fills. */
export const rewritingReplies = (pattern, replacement) => async (url, init) => {
	const response = await fetch(url, init);
	return new Response((await response.text()).replaceAll(pattern, replacement), response);
};

/** How many requests are not the one before plus new messages, cache markers aside. */
export function countRewrites(exchanges) {
	const unmark = (key, value) => {
		if (key === "prompt_cache_breakpoint") return undefined;
		if (Array.isArray(value) && value.some((block) => block?.cachePoint)) return value.filter((it) => !it.cachePoint);
		const isLoneText = Array.isArray(value) && value.length === 1 && /^(input_)?text$/.test(value[0].type);
		return isLoneText ? value[0].text : value;
	};
	const lists = exchanges.map((exchange) =>
		messagesOf(exchange).map((message) => JSON.stringify(meaningOf(JSON.parse(JSON.stringify(message, unmark))))),
	);
	return lists.filter((list, n) => n > 0 && lists[n - 1].some((message, index) => message !== list[index])).length;
}

/** The run ended with the model calling for a folded log by an id that it was shown, and getting it back exactly. */
export function assertRecalled(exchanges) {
	const [asking, last] = exchanges.slice(-2).map(messagesOf);
	const original = readFile(wantedPath);
	const id = JSON.stringify(exchanges.at(-2).reply).match(/r\d{12}/)?.[0];
	assert.ok(id, "the model called the recall tool");
	const showsId = (message) => holds(message, "<session-digest") || holds(message, "Quoted from earlier");
	assert.ok(
		asking.some((message) => showsId(message) && holds(message, id)),
		"the id is in a chapter or a search",
	);
	assert.ok(
		!holds(
			asking.filter((message) => !showsId(message)),
			original.split("\n")[30],
		),
		"the log was no longer being sent",
	);
	assert.ok(JSON.stringify(last.at(-1)).includes(JSON.stringify(original)), "the log came back exactly");
}
