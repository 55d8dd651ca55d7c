// The replay against recorded usage that rises and falls for reasons that the file does not give.

import assert from "node:assert/strict";
import { test } from "node:test";
import { pruneMessages } from "ai";
import { replay } from "secateur/replay";
import * as made from "./fixtures.mjs";
import { near, requestsOf, sizeOf, sizesOf } from "./support.mjs";

const { jsonLines, PROFILE, text } = made;
const replayPi = (messages, options) => replay(jsonLines(made.piRecords(messages)), options);
const ask = (words) => ({ role: "user", content: [text(words)] });
const billsOf = ({ outcomes }) => Object.values(outcomes).map(({ bill }) => bill);

/** After a fall, the cache serves only what stood after the fall before it. */
function cachedOf(sizes, request) {
	if (!(sizes[request] < sizes[request - 1])) return sizes[request - 1] ?? 0;
	const earlier = sizes.findLast((size, at) => at < request && !(size >= sizes[at - 1]));
	return earlier <= sizes[request] ? earlier : 0;
}

/** Gives each reply the usage of a request of that size, of which the cache served what it could. */
function withUsage(messages, sizes, more = () => ({})) {
	let request = 0;
	return messages.map((message) => {
		if (message.role !== "assistant") return message;
		const size = sizes[request];
		const cacheRead = cachedOf(sizes, request);
		return { ...message, usage: { cacheRead, cacheWrite: size - cacheRead, ...more(request++) } };
	});
}

function assertFollows(session, sizes) {
	for (const [at, size] of sizesOf(session).entries()) near(size, sizes[at], 0.02);
	near(session.outcomes.none.peakTokens, Math.max(...sizes), 0.02);
}

const messages = made.piMessages({ steps: 12, lines: 100 });
const SIZES = requestsOf(messages).map((request) => 100_000 + sizeOf(request));

test("side requests are no growth, and cost every policy what was recorded", async () => {
	for (const model of ["claude-sonnet-4-5", "claude-haiku-4-5"]) {
		const side = { ...messages.at(-1), model, timestamp: made.START, usage: { cacheWrite: 20_000 } };
		const goOn = { ...ask("Go on."), timestamp: made.START };
		const main = withUsage(messages, SIZES);
		const plain = await replayPi(main);
		const session = await replayPi(main.toSpliced(15, 0, side, goOn, side).toSpliced(5, 0, side));
		assertFollows(session, SIZES.toSpliced(7, 0, 20_000, 20_000).toSpliced(2, 0, 20_000));
		near(session.check.replayed, session.check.recorded, 0.01);
		for (const policy of ["none", "balanced"]) {
			near(session.outcomes[policy].bill, plain.outcomes[policy].bill + 3 * 20_000 * 3.75e-6, 0.01);
		}
	}
});

test("a host that clears a result for each that it adds is not taken to send them all", async () => {
	const long = made.piMessages({ steps: 40, lines: 200 });
	const sizes = requestsOf(long).map((_, at, all) => 20_000 + sizeOf(all[Math.min(at, 5)]) + 10 * at);
	const { outcomes } = await replayPi(withUsage(long, sizes));
	assert.ok(sizeOf(long) > 2 * Math.max(...sizes));
	near(outcomes.none.peakTokens, Math.max(...sizes), 0.15);
});

test("100k, 20k and 102k is growth of 2k, whatever the messages hold", async () => {
	for (const lines of [1, 50]) {
		const session = await replayPi(withUsage(made.piMessages({ steps: 2, lines }), [100_000, 20_000, 102_000]));
		assertFollows(session, [100_000, 20_000, 102_000]);
	}
});

for (const isShown of [true, false]) {
	test(`reasoning that the provider drops at each ask is no growth, ${isShown ? "with" : "without"} a trace of it`, async () => {
		const thinking = isShown ? [{ type: "thinking", thinking: "Hm." }] : [];
		const turn = made.piMessages({ steps: 5, lines: 30 }).map(({ timestamp, ...message }) => {
			return message.role === "assistant" ? { ...message, content: [...thinking, ...message.content] } : message;
		});
		const turns = Array.from({ length: 8 }, () => turn).flat();
		const sizes = requestsOf(turns).map((request, at) => 9000 + sizeOf(request) + 3000 * (at % 6));
		const session = await replayPi(withUsage(turns, sizes, () => ({ output: isShown ? 3020 : 0 })));
		assertFollows(session, sizes);
		near(session.check.replayed, session.check.recorded, 0.1);
		assert.equal(session.outcomes["clear-100k"].bill, session.outcomes.none.bill);
	});
}

test("a fall that lasts is followed, and a policy that edits nothing costs the same", async () => {
	const sizes = SIZES.map((size, at) => size - (at < 8 ? 90_000 : 102_000));
	const session = await replayPi(withUsage(messages, sizes));
	assertFollows(session, sizes);
	assert.equal(session.outcomes["drop-100k"].bill, session.outcomes.none.bill);
});

test("no policy saves on what the provider counted and the file does not hold", async () => {
	const long = made.piMessages({ steps: 60, lines: 100 });
	const sizes = requestsOf(long).map((request, at) => 5000 + sizeOf(request) + (at < 2 ? 0 : 40_000));
	const [session, without] = [await replayPi(withUsage(long, sizes)), await replayPi(long)];
	assertFollows(session, sizes);
	assert.ok(without.outcomes.lean.peakTokens < 44_000);
	assert.ok(Math.min(...sizesOf(session, "lean").slice(2)) > 44_000);
});

test("a result that the host cut short before sending weighs what was sent", async () => {
	const huge = { ...messages[8], content: [text(messages[8].content[0].text.repeat(20))] };
	assertFollows(await replayPi(withUsage(messages.with(8, huge), SIZES)), SIZES);
});

test("usage that is not the size of the requests is not followed, and the session is flagged", async () => {
	const session = await replayPi(messages.map((it) => (it.model ? { ...it, usage: { input: 40 } } : it)));
	assert.ok(session.outcomes.none.peakTokens > sizeOf(messages) * 0.99);
	assert.equal(session.isFarOff, true);
});

test("a system prompt that another session had cached is read from the cache by every policy", async () => {
	const warm = withUsage(messages, SIZES, (at) =>
		at === 0 ? { cacheRead: 90_000, cacheWrite: SIZES[0] - 90_000 } : {},
	);
	const session = await replayPi(warm);
	near(session.check.replayed, session.check.recorded);
	assert.equal(session.detail.runs.lean.cached[0], 90_000);
});

test("the flag goes up past 25%", async () => {
	const flagAt = async (share) => {
		const { check } = await replayPi(withUsage(messages, SIZES));
		const missed = (check.recorded * (1 / (1 - share) - 1)) / (3.75e-6 - 0.3e-6);
		const last = { cacheRead: SIZES.at(-2) - missed, cacheWrite: SIZES.at(-1) - SIZES.at(-2) + missed };
		return (await replayPi(withUsage(messages, SIZES, (at) => (at === 12 ? last : {})))).isFarOff;
	};
	assert.deepEqual([await flagAt(0.24), await flagAt(0.26)], [false, true]);
});

test("a file that begins with a summary has no compaction to pay for, and every policy sends the summary", async () => {
	const summary = { role: "user", content: "So far, so good.", line: { isCompactSummary: true } };
	const usage = { input_tokens: 30_000 };
	const [ask, reply] = made.anthropicMessages({ steps: 0 });
	const session = await replay(jsonLines(made.claudeRecords([summary, ask, { ...reply, usage }])));
	assert.equal(session.outcomes.none.summaries, 0);
	assert.equal(new Set(billsOf(session)).size, 1);
});

test("another model changes the bills, but neither the check nor the cache's lifetime", async () => {
	const hourly = withUsage(messages, SIZES, () => ({ cacheWrite1h: 1e6 }));
	const recorded = await replayPi(hourly);
	const facts = (it) => [it.model, it.recordedModel, it.isRepriced, it.profile.cache.ttlSeconds];
	assert.deepEqual(facts(recorded), ["claude-sonnet-4-5", "claude-sonnet-4-5", false, 3600]);
	assert.deepEqual((await replayPi(hourly, { model: "claude-sonnet-4-5" })).outcomes, recorded.outcomes);

	const opus = await replayPi(hourly, { model: "claude-opus-4-5" });
	assert.deepEqual(facts(opus), ["claude-opus-4-5", "claude-sonnet-4-5", true, 3600]);
	near(opus.outcomes.none.bill, (recorded.outcomes.none.bill * 5) / 3);
	for (const model of ["claude-opus-4-5", "gpt-5.5", PROFILE, { contextWindow: 20_000 }]) {
		assert.deepEqual((await replayPi(hourly, { model })).check, recorded.check);
	}
	const gpt = (await replayPi(hourly, { model: "gpt-5.5" })).profile;
	assert.deepEqual(gpt, (await replayPi(messages, { model: "gpt-5.5" })).profile);
	assert.equal((await replayPi(hourly, { model: PROFILE })).profile.cache.ttlSeconds, 300);
});

test("guessed prices are marked", async () => {
	const isGuessed = async (model, options) =>
		(
			await replayPi(
				messages.map((it) => ({ ...it, model })),
				options,
			)
		).hasDefaultPrices;
	assert.deepEqual(
		[await isGuessed("claude-sonnet-4-5"), await isGuessed("home-made"), await isGuessed()],
		[false, true, true],
	);
	assert.equal(await isGuessed("home-made", { model: PROFILE }), false);
});

test("prune's warnings come once each, even if only one request had the fault", async () => {
	const odd = messages.map((it) =>
		it.model ? { ...it, content: [...it.content, { type: "hologram", text: "a b ".repeat(9000) }] } : it,
	);
	const { warnings } = await replayPi(odd);
	assert.equal(warnings.filter((warning) => /only a limit prunes them/.test(warning)).length, 1);

	const hugeCall = {
		...messages[3],
		content: [{ ...messages[3].content[0], arguments: { body: "a b ".repeat(20_000) } }],
	};
	const cramped = await replayPi(messages.with(3, hugeCall), { model: { ...PROFILE, contextWindow: 30_000 } });
	assert.equal(cramped.warnings.filter((warning) => /itself over a limit/.test(warning)).length, 1);
});

test("drop-100k sends what the AI SDK's own recipe does", async () => {
	const step = (at) => {
		const calls = ["a", "b"].slice(at % 2).map((id) => ({ toolCallId: `${id}${at}`, toolName: "read" }));
		const output = { type: "text", value: "one two ".repeat(2500) };
		const thought = [{ type: "reasoning", text: "Hm. ".repeat(50) }, text(`Step ${at}.`)];
		return [
			{ role: "assistant", content: [...thought, ...calls.map((it) => ({ type: "tool-call", ...it, input: {} }))] },
			{ role: "tool", content: calls.map((it) => ({ type: "tool-result", ...it, output })) },
			...(at % 5 === 3 ? [ask("Go on.")] : []),
		];
	};
	const history = [ask("Read it all."), ...Array.from({ length: 50 }, (_, at) => step(at)).flat()];
	const sizes = [];
	let kept = [];
	for (const message of history) {
		if (message.role === "assistant") {
			if (sizeOf(kept, "ai-sdk") > 100_000) {
				kept = pruneMessages({ messages: kept, reasoning: "all", toolCalls: "before-last-3-messages" });
			}
			sizes.push(sizeOf(kept, "ai-sdk"));
		}
		kept.push(message);
	}
	const session = await replay(JSON.stringify(history));
	assert.deepEqual(sizesOf(session, "drop-100k"), sizes);
	assert.equal(session.outcomes["drop-100k"].batches, sizes.filter((size, at) => size < sizes[at - 1]).length);
});
