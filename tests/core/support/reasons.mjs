// What must be true of a request for each reason that an edit can give. The figures are those of docs/timing.md.

import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { isSent } from "./provider.mjs";
import { imagesOf, isAsk, isChapter, partsOf, read } from "./read.mjs";
import { newEdits, sharedPrefix, sum, total } from "./session.mjs";
import { profile } from "./turns.mjs";

/** Secateur allows this much for the JSON around a part, and around each block of a result. */
const [PART_BYTES, BLOCK_BYTES] = [160, 32];

/** For each reason, the kinds of edit that it can explain, and whether it holds. */
const REASONS = {
	limit: { kinds: ["fold", "evict", "clip"], holds: mayBeAtLimit },
	"cold-cache": { kinds: ["fold", "evict"], holds: (facts) => isCold(facts) && !isOverLimit(facts) },
	"price-tier": {
		kinds: ["fold", "evict"],
		holds: (facts) => nearsTier(mostTokens(facts), facts.options.model) && !isCold(facts) && !isOverLimit(facts),
	},
	"rent-paid": {
		kinds: ["fold", "evict"],
		holds: (facts) =>
			mostRent(facts) > 1.7 * leastPrice(facts) && !isNearTier(facts) && !isCold(facts) && !isOverLimit(facts),
	},
	superseded: {
		kinds: ["evict"],
		holds: ({ history }, { start, end }) =>
			history.slice(start, end).every((it) => partsOf([it], "result").some((result) => isSuperseded(result, history))),
	},
	"spent-reasoning": { kinds: ["strip"], holds: ({ history }, { end }) => end <= history.findLast(isAsk).origin },
	"voided-reasoning": {
		kinds: ["strip"],
		holds: ({ options, unedited, messages }, { start }) =>
			options.model.boundReasoning &&
			sharedPrefix(unedited, messages) < unedited.findIndex((message) => message.origin === start),
	},
	"failed-turn": { kinds: ["drop"], holds: ({ history }, { start, end }) => !history.slice(start, end).some(isSent) },
};

export function assertReasonsTrue(request, previous) {
	const unedited = [...(previous?.messages ?? []), ...request.history.slice(previous?.history.length)];
	const facts = { ...request, previous, unedited };
	for (const edit of newEdits(request)) {
		assert.ok(Object.hasOwn(REASONS, edit.reason), `unknown reason in ${JSON.stringify(edit)}`);
		const { kinds, holds } = REASONS[edit.reason];
		assert.ok(kinds.includes(edit.kind) && holds(facts, edit), `untrue reason in ${JSON.stringify(edit)}`);
	}
}

function isCold({ history, previous, options: { model, timeOf = (message) => message.timestamp } }) {
	if (!previous) return false;
	const since = history.slice(previous.history.length - 1);
	const lastUse = since.findLast((message) => read(message).role === "assistant") ?? since[0];
	return timeOf(history.at(-1)) - timeOf(lastUse) > model.cache.ttlSeconds * 1000;
}

const requestTokens = ({ unedited, options }) => total(unedited, options.format) + (options.overhead?.tokens ?? 0);
const tokenLimit = ({ limits, model: { contextWindow } }) =>
	limits?.tokens ?? contextWindow - Math.min(16_384, contextWindow / 4);

/** Whether the unedited request is certainly over a limit. */
function isOverLimit(facts) {
	const { unedited, options } = facts;
	return requestTokens(facts) > tokenLimit(options) || imagesOf(unedited).length > (options.limits?.images ?? Infinity);
}

/** Whether it is at a limit when every estimate is taken at its highest. */
function mayBeAtLimit(facts) {
	const { limits = {} } = facts.options;
	const softLimit = limits.tokens ?? 0.9 * tokenLimit(facts.options);
	return isOverLimit(facts) || mostTokens(facts) > softLimit || mostBytes(facts) > (limits.bytes ?? Infinity);
}

const nearsTier = (tokens, { cost }) => (cost.tiers ?? []).some((tier) => tokens > 0.95 * tier.inputTokensAbove);
const isNearTier = (facts) => nearsTier(requestTokens(facts), facts.options.model);

function mostTokens(facts) {
	const rounding = Math.min(tokenLimit(facts.options) / 64, 2048);
	return (requestTokens(facts) + rounding) * highestScale(facts);
}

/** The most tokens that the provider has reported for each of ours, between two replies. It is from 1 to 2. */
function highestScale({ history, options }) {
	const replies = history.filter((message) => message.usage?.input > 0);
	const scales = replies.slice(1).map((reply, at) => {
		const growth = total(history.slice(replies[at].origin, reply.origin), options.format);
		return (reply.usage.input - replies[at].usage.input) / growth;
	});
	return Math.min(Math.max(1, ...scales), 2);
}

function mostBytes({ unedited, options: { limits = {}, overhead = {} } }) {
	const bytesOf = ({ text, args, name, data, signature, images = [] }) =>
		Buffer.byteLength(JSON.stringify([text, args, name, data, signature].join(""))) +
		sum(images.map((image) => image.length + PART_BYTES)) +
		PART_BYTES +
		BLOCK_BYTES;
	// An empty text beside calls is a part too.
	const blanks = unedited.filter((message) => message.content === "").length;
	return sum(partsOf(unedited).map(bytesOf)) + blanks * PART_BYTES + (overhead.bytes ?? 0) + (limits.bytes ?? 0) / 64;
}

/** The price of a cached token, and what it costs on top to cache it anew. A free model is timed by the usual prices. */
function ratesOf({ cost, cache }) {
	const { input, cacheRead, cacheWrite } = cost.input > 0 ? cost : profile().cost;
	if (cache.kind === "none") return { read: input, rewrite: 0 };
	return { read: cacheRead, rewrite: Math.max(cacheWrite, input) - cacheRead };
}

/** As if each message that went had paid rent on every request since it came, and on the next 8. */
function mostRent({ history, unedited, messages, options }) {
	const replies = history.filter((message) => read(message).role === "assistant");
	const requestsWith = ({ origin }) => replies.filter((reply) => reply.origin > origin).length + 8;
	const isStillSent = (message) =>
		messages.some((it) => it.origin === message.origin && isDeepStrictEqual(it, message));
	const gone = unedited.filter((message) => !isChapter(message) && !isStillSent(message));
	return sum(gone.map((it) => total([it], options.format) * requestsWith(it))) * ratesOf(options.model).read;
}

/** The price of caching anew just those messages of the last request that follow the first change and stay whole. */
function leastPrice({ previous, messages, options }) {
	const cached = previous?.messages ?? [];
	const pushedOut = cached.slice(sharedPrefix(cached, messages)).filter((message) => messages.includes(message));
	return total(pushedOut, options.format) * ratesOf(options.model).rewrite;
}

/** Whether a later call gave the same result, or read or wrote the same file. */
function isSuperseded(result, history) {
	const [calls, results] = [partsOf(history, "call"), partsOf(history, "result")];
	const at = results.indexOf(result);
	const pathOf = (call) => JSON.parse(call.args).path;
	const rewrites = (call) => ["read", "write"].includes(call.name) && pathOf(call) === pathOf(calls[at]);
	return results.some((it, later) => later > at && (it.text === result.text || rewrites(calls[later])));
}
