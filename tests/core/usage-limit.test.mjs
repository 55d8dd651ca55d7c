// An explicit limit is in the provider's tokens, as far as the replies report them.

import assert from "node:assert/strict";
import { test } from "node:test";
import { noteRequest, prune } from "secateur";
import { profile, steps, user } from "./support/turns.mjs";
import { write } from "./support/write.mjs";

const LIMIT = 40_000;
const options = { model: profile(200_000), preset: "careful", limits: { tokens: LIMIT } };
const REPORTING = {
	pi: (reply, input) => Object.assign(reply.usage, { input }),
	langchain: (reply, input_tokens) => Object.assign(reply, { usage_metadata: { input_tokens } }),
};

/** What the provider counts for each request of a session. */
function counts(format, count) {
	const history = write(format, [user("go")]);
	return Array.from({ length: 100 }, (_, from) => {
		const theirs = Math.round(count(prune(history, { format, ...options }).report.tokensAfter, from));
		const [reply, result] = write(format, steps(1, 500 + (from % 5) * 300, { from }));
		REPORTING[format](reply, theirs);
		history.push(reply, result);
		return theirs;
	});
}

const PROVIDERS = {
	"a denser tokenizer": (ours) => ours * 1.35,
	"a much denser one": (ours) => ours * 2.7,
	"tools that we do not see": (ours) => ours + 15_000,
	"those, filling most of the limit": (ours) => ours + 30_000,
	"both, with more tools later": (ours, request) => ours * 1.5 + (request < 5 ? 4000 : 12_000),
};

for (const format of Object.keys(REPORTING)) {
	for (const [name, count] of Object.entries(PROVIDERS)) {
		test(`the limit holds and is used with ${name}, in ${format}`, () => {
			const most = Math.max(...counts(format, count));
			assert.ok(most <= LIMIT && most > LIMIT * 0.85, `${most}`);
		});
	}
}

test("usage that was recorded without pruning does not shrink the room", () => {
	const sizes = (reply) => {
		const history = write("pi", [user("go"), ...steps(150, 1000, { reply })]);
		const ends = Array.from({ length: 40 }, (_, n) => history.length - 2 * n);
		return Math.max(...ends.map((end) => prune(history.slice(0, end), options).report.tokensAfter));
	};
	assert.ok(sizes((n) => ({ inputTokens: 500 + n * 1080 })) > sizes() * 0.9);
});

test("nor does usage that was recorded under a larger limit", () => {
	const history = write("pi", [user("go")]);
	for (let from = 0; from < 120; from++) {
		const [reply, result] = write("pi", steps(1, 1000, { from }));
		REPORTING.pi(reply, prune(history, options).report.tokensAfter);
		history.push(reply, result);
	}
	const smaller = { ...options, limits: { tokens: LIMIT / 4 } };
	const reports = Array.from({ length: 40 }, (_, n) => prune(history.slice(0, history.length - 2 * n), smaller).report);
	assert.ok(reports.every(({ fits }) => fits));
	assert.ok(Math.max(...reports.map(({ tokensAfter }) => tokensAfter)) > (LIMIT / 4) * 0.8);
});

const history = write("anthropic", [user("go"), ...steps(30, 1000)]);
/** A provider that counts this many tokens for each of ours. Each reply and its result are about 1,050 of ours. */
const counting = (ratio) => (_, index) => ({ input: ratio * 525 * index, output: 20 });
const sizeWith = (usageOf, messages = history) => prune(messages, { ...options, usageOf }).report.tokensAfter;

test("usageOf gives the usage in a format that has none, and a changed answer is planned anew", () => {
	const [whole, dense] = [sizeWith(counting(1)), sizeWith(counting(2))];
	assert.ok(dense < whole * 0.7, `${dense} of ${whole}`);
	// Only answers for old messages differ here, so a plan that was kept would hide the change.
	const oldOnly = (ratio) => (message, index) => (index < 30 ? counting(ratio)(message, index) : undefined);
	const [before, after, again] = [1, 2, 1].map((ratio) => sizeWith(oldOnly(ratio)));
	assert.notEqual(after, before);
	assert.equal(again, before);
});

test("usageOf wins over a message's own usage, unless it has no answer", () => {
	const own = write("pi", [user("go"), ...steps(30, 1000, { reply: (n) => ({ inputTokens: 1050 + n * 2100 }) })]);
	const [dense, unanswered, overruled] = [undefined, () => undefined, counting(1)].map((it) => sizeWith(it, own));
	assert.equal(unanswered, dense);
	assert.ok(dense < overruled * 0.7, `${dense} of ${overruled}`);
});

test("a bad answer of usageOf is refused, with the message's index", () => {
	for (const bad of [
		5,
		{ input_tokens: 5 },
		{ input: -1, output: 0 },
		{ input: 5, output: Number.NaN },
		{ input: "5" },
	]) {
		const usageOf = (_, index) => (index === 3 ? bad : undefined);
		const refusal = { code: "invalid-option", message: /`usageOf` for message 3 gave .*must give \{ input, output \}/ };
		for (const call of [prune, noteRequest]) assert.throws(() => call(history, { usageOf }), refusal);
	}
});
