// A message that the host adds to each request and does not store.

import assert from "node:assert/strict";
import { test } from "node:test";
import { countTokens, markCache, prune } from "secateur";
import { textOf } from "./support/read.mjs";
import { answer, prose, steps, user } from "./support/turns.mjs";
import { FORMATS, write } from "./support/write.mjs";

const transientText = (serial, tokens = 60) => prose(`now${serial}`, tokens + (serial % 7) * 5);
const oneAsk = [user("go"), ...steps(60, 1200)];
const manyAsks = [0, 1, 2, 3].flatMap((n) => [user(`ask ${n}`), ...steps(14, 1200, { from: 14 * n }), answer("Done.")]);

const ownMessage = (format, history, text) => [...history, ...write(format, [user(text)])];
const systemMessage = (_, history, content) => [...history, { role: "system", content }];
function sameMessage(_, history, text) {
	const { content, ...last } = history.at(-1);
	return Array.isArray(content)
		? history.with(-1, { ...last, content: [...content, { type: "text", text }] })
		: history;
}

const MARKER = /cache_control|cacheControl|prompt_cache_breakpoint/;
const LEFT_OUT = ["cache_control", "providerOptions", "prompt_cache_breakpoint", "origin", "turn"];
const counted = new Map();

/** The request as the blocks that a cache is made of. A plain string is one text block. */
function blocksOf(messages) {
	return messages.flatMap((message) => {
		const own = message.content ?? message.parts;
		const blocks = typeof own === "string" ? [{ type: "text", text: own }] : (own ?? [message]);
		return blocks.map((block, index) => {
			const key = JSON.stringify(block, (name, value) => (LEFT_OUT.includes(name) ? undefined : value));
			if (!counted.has(key)) counted.set(key, { serial: counted.size, tokens: countTokens(key) });
			const carrier = index === blocks.length - 1 ? [block, message.providerOptions] : block;
			return { ...counted.get(key), isMarked: MARKER.test(JSON.stringify(carrier)) };
		});
	});
}

/** The input bill in base tokens. A breakpoint cache reads only what ended at a marker, at most 20 blocks back. */
function bill(kind, format, turns, options, addTransient) {
	const stored = new Set();
	let total = 0;
	for (let end = 1; end <= turns.length; end++) {
		if (turns[end - 1].role === "assistant") continue;
		const history = write(format, turns.slice(0, end));
		const { messages, report } = prune(addTransient?.(format, history, transientText(end)) ?? history, {
			format,
			...options,
		});
		assert.ok(report.tokensAfter <= (options.limits?.tokens ?? Infinity));
		const blocks = blocksOf(markCache(messages, report, { model: options.model }));
		const prefixes = [];
		for (const { serial } of blocks) prefixes.push(`${prefixes.at(-1)},${serial}`);
		const isWritten = (index) => kind === "prefix" || blocks[index].isMarked;
		const isLookedUp = (index) => kind === "prefix" || blocks.slice(index, index + 20).some((it) => it.isMarked);
		const read = prefixes.findLastIndex((prefix, index) => stored.has(prefix) && isLookedUp(index));
		const written = kind === "prefix" ? -1 : blocks.findLastIndex((block) => block.isMarked);
		for (const [index, { tokens }] of blocks.entries()) {
			total += tokens * (index <= read ? 0.1 : index <= written ? 1.25 : 1);
			if (isWritten(index)) stored.add(prefixes[index]);
		}
	}
	return total;
}

const CACHES = [
	["breakpoint", "anthropic", "claude-opus-4-5", [ownMessage, sameMessage, systemMessage]],
	["breakpoint", "ai-sdk", "claude-opus-4-5", [ownMessage]],
	["prefix", "openai-chat", "gpt-5", [ownMessage, systemMessage]],
];

for (const [kind, format, model, ways] of CACHES) {
	for (const limits of ways.length > 1 ? [undefined, { tokens: 30_000 }] : [undefined]) {
		const name = `${format}, ${kind} cache, ${limits ? "at a limit" : "by price"}`;
		const within = (t, turns, more, addTransient) => {
			const ratio =
				bill(kind, format, turns, { model, limits, ...more }, addTransient) /
				bill(kind, format, turns, { model, limits });
			t.diagnostic(`${addTransient.name}: ${ratio.toFixed(3)}`);
			assert.ok(ratio <= 1.1, `${addTransient.name}: ${ratio}`);
		};
		test(`a declared transient adds at most a tenth to the bill: ${name}`, (t) =>
			within(t, manyAsks, { transient: 1 }, ownMessage));
		test(`so does one after results that is not declared: ${name}`, (t) => {
			for (const addTransient of ways) within(t, oneAsk, {}, addTransient);
		});
	}
}

for (const format of FORMATS) {
	test(`a transient changes nothing before it, and does not take the ask's place, in ${format}`, () => {
		for (const transient of [1, undefined]) {
			for (let end = 41; end <= 121; end += 20) {
				const history = write(format, oneAsk.slice(0, end));
				const extended = ownMessage(format, history, transientText(end));
				const { messages } = prune(extended, { format, transient });
				assert.deepEqual(messages, [...prune(history, { format }).messages, extended.at(-1)]);
				assert.ok(messages.includes(history[0]));
			}
		}
	});

	test(`a large transient counts against the limit in ${format}`, () => {
		for (const transient of [1, undefined]) {
			const extended = ownMessage(format, write(format, oneAsk.slice(0, 21)), transientText(0, 9000));
			const { messages, report } = prune(extended, { format, transient, limits: { tokens: 16_000 } });
			assert.ok(report.fits && report.tokensAfter <= 16_000 && textOf(messages).includes("<session-digest"));
			assert.equal(messages.at(-1), extended.at(-1));
		}
	});
}

test("markCache takes the count from its options or the report, and marks for OpenAI too", () => {
	const history = ["ask", "time", "files"].map((content) => ({ role: "user", content }));
	const marked = (report, options) => markCache(history, report, options).map((it) => MARKER.test(JSON.stringify(it)));
	const { report } = prune(history, { format: "anthropic", transient: 2 });
	assert.deepEqual(marked(report), [true, false, false]);
	assert.deepEqual(marked(report, { transient: 1 }), [false, true, false]);
	assert.deepEqual(marked(report, { transient: 9 }), [false, false, false]);
	assert.deepEqual(marked({ format: "openai-responses" }, { model: "gpt-5.6-sol", transient: 2 }), [
		true,
		false,
		false,
	]);
});

test("a bad count is refused by name", () => {
	for (const transient of [-1, Number.NaN, "1"]) assert.throws(() => prune([], { transient }), /transient/);
});
