// The stand-in Claude with a prompt cache and a bill, and with a writer of notes that a test can script.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { countTokens } from "secateur";
import { anthropic, eventsOf, meaningOf } from "../../../examples-ts/stand-in/anthropic.ts";
import { seal } from "../../../examples-ts/stand-in/api.ts";
import { holds, valuesOf } from "./wire.mjs";

export const SONNET = "claude-sonnet-4-5";
/** Anthropic's list prices for it, in dollars a million tokens. */
const PRICES = { input_tokens: 3, output_tokens: 15, cache_read_input_tokens: 0.3, cache_creation_input_tokens: 3.75 };
const LOOK_BACK_BLOCKS = 20;
const TTL_MS = 300_000;

export const noteText = (serial) => `Finding ${serial}: every shard took its records.`;
export const goodWriter = (serial) => [{ type: "text", text: noteText(serial) }];

/** `writer(serial)` gives the content of a note's reply. It may also throw, or never answer. */
export async function startClaude({ writer = goodWriter } = {}) {
	const exchanges = [];
	const expiry = new Map();
	const server = createServer(async (request, response) => {
		const body = await json(request);
		const exchange = { body, isNote: holds(body.messages.at(-1), "request for a handover note") };
		exchanges.push(exchange);
		try {
			const message = { ...anthropic(body, request.headers).json };
			const input = readThroughCache(body, expiry);
			if (exchange.isNote) message.content = await writer(exchanges.filter(({ isNote }) => isNote).length);
			message.usage = { ...input, output_tokens: countTokens(JSON.stringify(message.content)) };
			exchange.reply = message;
			exchange.dollars = Object.entries(PRICES).reduce((sum, [key, it]) => sum + (message.usage[key] * it) / 1e6, 0);
			response.writeHead(200, { "content-type": body.stream ? "text/event-stream" : "application/json" });
			const lines = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
			response.end(body.stream ? eventsOf(message).map(lines).join("") : JSON.stringify(message));
		} catch (error) {
			exchange.refusal = error.message;
			response.writeHead(400, { "content-type": "application/json" });
			response.end(JSON.stringify({ type: "error", error: { type: "invalid_request_error", message: error.message } }));
		}
	});
	server.on("connection", (socket) => socket.unref());
	await once(server.listen(0, "127.0.0.1").unref(), "listening");
	return {
		url: `http://127.0.0.1:${server.address().port}`,
		exchanges,
		own: () => exchanges.filter(({ isNote }) => !isNote),
		notes: () => exchanges.filter(({ isNote }) => isNote),
		bill: () => exchanges.reduce((sum, { dollars = 0 }) => sum + dollars, 0),
	};
}

/** The events of `onUsage` have the counts and the price of each of the server's replies. */
export function assertUsageAsBilled(events, { exchanges }) {
	assert.equal(events.length, exchanges.length);
	for (const [index, { reply, dollars }] of exchanges.entries()) {
		assert.deepEqual(events[index].usage, {
			input: reply.usage.input_tokens,
			output: reply.usage.output_tokens,
			cacheRead: reply.usage.cache_read_input_tokens,
			cacheWrite: reply.usage.cache_creation_input_tokens,
		});
		assert.ok(Math.abs(events[index].cost - dollars) < 1e-9, `$${events[index].cost} for a bill of $${dollars}`);
	}
	assert.ok(events.some(({ usage }) => usage.cacheRead > 0 && usage.cacheWrite > 0));
}

/** A prefix is stored where a block is marked, and found from a mark that stands at most 20 blocks after it. */
function readThroughCache(body, expiry) {
	const asBlocks = (content = []) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
	const blocks = [
		...(body.tools ?? []),
		...asBlocks(body.system),
		...body.messages.flatMap((it) => asBlocks(it.content)),
	];
	const prefixes = [];
	for (const [index, block] of blocks.entries()) {
		const { key = "", tokens = 0 } = prefixes.at(-1) ?? {};
		const isMarked = valuesOf("cache_control", block).length > 0 || (body.cache_control && index === blocks.length - 1);
		const meaning = meaningOf(block);
		prefixes.push({ key: seal([key, meaning]), tokens: tokens + countTokens(JSON.stringify(meaning)), isMarked });
	}
	const isReached = (index) => prefixes.slice(index, index + LOOK_BACK_BLOCKS + 1).some(({ isMarked }) => isMarked);
	const read = prefixes.findLast(({ key }, index) => expiry.get(key) > Date.now() && isReached(index));
	const marked = prefixes.filter(({ isMarked }) => isMarked);
	for (const { key } of read ? [read, ...marked] : marked) expiry.set(key, Date.now() + TTL_MS);
	const [readTokens, markedTokens] = [read?.tokens ?? 0, marked.at(-1)?.tokens ?? 0];
	return {
		input_tokens: prefixes.at(-1).tokens - markedTokens,
		cache_read_input_tokens: readTokens,
		cache_creation_input_tokens: markedTokens - readTokens,
	};
}
