import assert from "node:assert/strict";
import { test } from "node:test";
import { digest, prune } from "secateur";
import { replay, sampleSession } from "secateur/replay";
import * as made from "./fixtures.mjs";
import { near, requestsOf, sizeOf, sum } from "./support.mjs";

const { jsonLines, PROFILE, text } = made;
const replayPi = (entries, options = { model: PROFILE }) => replay(jsonLines(made.piRecords(entries)), options);
const size = (messages) => sizeOf(messages);
const later = (messages, from, ms) =>
	messages.map((it, at) => (at < from ? it : { ...it, timestamp: it.timestamp + ms }));

const messages = made.piMessages();
const [a, b, c, d] = requestsOf(messages).map(size);
const WARM = 1.25 * d + 0.1 * (a + b + c);

test("without pruning, each token is written once and read on every later request", async () => {
	const { outcomes, check } = await replayPi(messages);
	near(outcomes.none.bill, WARM);
	assert.equal(outcomes.none.peakTokens, d);
	assert.equal(check, null);
});

test("output, a missing cache and a price tier are billed", async () => {
	const bill = async (changes) => (await replayPi(messages, { model: { ...PROFILE, ...changes } })).outcomes.none.bill;
	const output = size(messages.filter(({ role }) => role === "assistant"));
	near(await bill({ cost: { ...PROFILE.cost, output: 5e6 } }), WARM + 5 * output);
	near(await bill({ cache: { kind: "none" } }), a + b + c + d);
	const tiers = [{ ...PROFILE.cost, inputTokensAbove: c, cacheRead: 2e5, cacheWrite: 2.5e6 }];
	near(await bill({ cost: { ...PROFILE.cost, tiers } }), WARM + 0.1 * c + 1.25 * (d - c));
});

test("a pause or another model loses the cache, and a refresh keeps it for its price", async () => {
	const bill = async (entries) => (await replayPi(entries)).outcomes.none.bill;
	const paused = later(messages, 6, 400_000);
	near(await bill(paused), WARM + 1.15 * c);
	near(await bill(messages.with(7, { ...messages[7], model: "other" })), WARM + 1.15 * c);
	const refresh = { type: "usage", kind: "cache_warm", timestamp: new Date(made.START + 250_000).toISOString() };
	near(await bill(paused.toSpliced(6, 0, refresh)), WARM + 0.1 * c);
});

test("pi's failed turns are neither sent nor billed", async () => {
	const failed = {
		...messages[7],
		content: [text("partial ".repeat(500))],
		stopReason: "error",
		timestamp: made.START,
	};
	near((await replayPi(messages.toSpliced(3, 0, failed))).outcomes.none.bill, WARM);
});

test("recorded usage gives the hidden prompt and the tokenizer, but not what was cached", async () => {
	const long = made.piMessages({ steps: 6, lines: 100 });
	const sizes = requestsOf(long).map((request) => 7000 + 1.5 * size(request));
	const recorded = (usageOf) =>
		long.map((it, at) => (it.role === "assistant" ? { ...it, usage: usageOf((at - 1) / 2) } : it));
	const cached = await replayPi(
		recorded((at) => ({ cacheRead: sizes[at - 1], cacheWrite: sizes[at] - (sizes[at - 1] ?? 0) })),
	);
	near(cached.outcomes.none.peakTokens, sizes.at(-1));
	near(cached.check.replayed, cached.check.recorded);
	const missed = await replayPi(recorded((at) => ({ input: sizes[at] })));
	assert.equal(missed.check.requests, 7);
	near(missed.check.recorded, sum(sizes) * 3e-6);
	assert.deepEqual([cached.isFarOff, missed.isFarOff], [false, true]);
	near(missed.check.replayed, cached.check.replayed);
});

test("Claude Code's hour-long cache is priced as such", async () => {
	const usage = { cache_creation_input_tokens: 1000, cache_creation: { ephemeral_1h_input_tokens: 1000 } };
	const { profile } = await replay(
		jsonLines(made.claudeRecords(made.anthropicMessages().map((it) => ({ ...it, usage })))),
	);
	assert.deepEqual([profile.cache.ttlSeconds, profile.cost.cacheWrite], [3600, 2 * profile.cost.input]);
});

test("Codex's repeated usage event is not given to the next reply", async () => {
	const usage = { input_tokens: 1000, cached_input_tokens: "400" };
	const info = { total_token_usage: usage, last_token_usage: usage };
	const event = { type: "event_msg", payload: { type: "token_count", info } };
	const items = made.responsesItems().toSpliced(4, 0, event).toSpliced(3, 0, event);
	const { check, profile } = await replay(jsonLines(made.codexRecords(items)));
	assert.equal(check.requests, 1);
	near(check.recorded, (600 * profile.cost.input + 400 * profile.cost.cacheRead) / 1e6);
});

test("no pruning keeps the recorded compactions, and no policy gets more room than the host gave", async () => {
	const long = made.piMessages({ steps: 80, lines: 150 });
	const compaction = { type: "compaction", summary: "So far, so good.", firstKeptEntryId: "e95" };
	const { outcomes } = await replayPi(long.toSpliced(101, 0, compaction), {
		model: { ...PROFILE, contextWindow: 1e6 },
	});
	assert.equal(outcomes.none.summaries, 1);
	assert.equal(outcomes.none.peakTokens, size(long.slice(0, 99)));
	for (const { peakTokens } of Object.values(outcomes)) assert.ok(peakTokens <= outcomes.none.peakTokens);
});

test("a session recorded with the extension on replays as its originals do", async () => {
	const messages = made.piMessages({ steps: 12 });
	const commit = { type: "compaction", summary: digest(messages.slice(0, 9)), firstKeptEntryId: "e9" };
	const [plain, pruned] = [await replayPi(messages), await replayPi(messages.toSpliced(13, 0, commit))];
	assert.deepEqual(pruned.outcomes, plain.outcomes);
	assert.deepEqual([plain.wasPruned, pruned.wasPruned], [false, true]);
});

test("a reply with a misspelt role is not dropped in silence", async () => {
	const messages = made.piMessages();
	const { warnings } = await replayPi(messages.with(-1, { ...messages.at(-1), role: "Assistant" }));
	assert.deepEqual(warnings, ["messages of an unknown kind, replayed as input: 1, from message 7"]);
});

test("a session that outgrows the window is summarised by its host, unless it is pruned", async () => {
	const { outcomes } = await replay(sampleSession(), { model: { ...PROFILE, contextWindow: 64_000 } });
	assert.ok(outcomes.none.summaries >= 3);
	assert.equal(outcomes.balanced.summaries, 0);
	for (const { peakTokens } of Object.values(outcomes)) assert.ok(peakTokens <= 48_000);
});

test("an edit of a line that was set aside is a missed quote, and is billed", async () => {
	const long = made.piMessages({ steps: 12 });
	long[2].content[0].text = long[2].content[0].text.replace(/^/gm, "  17→");
	const outcomesOf = async (args) => {
		const edit = { ...long.at(-1), content: [{ type: "toolCall", id: "e", name: "edit", arguments: args }] };
		return (await replayPi(long.with(-1, edit))).outcomes;
	};
	const [old, recent] = [made.sourceLine(0, 3), made.sourceLine(11, 3)];
	const seen = await outcomesOf({ oldText: recent });
	assert.equal(seen["last-10"].missedQuotes, 0);
	assert.equal((await outcomesOf({ oldText: "a line that nobody has ever seen" }))["last-10"].missedQuotes, 0);
	for (const args of [{ edits: [{ old_string: old }] }, { input: `*** Update File: f0.ts\n-${old}\n+x` }]) {
		const missed = await outcomesOf(args);
		assert.deepEqual([missed.none.missedQuotes, missed["last-10"].missedQuotes], [0, 1]);
		assert.ok(missed["last-10"].bill > seen["last-10"].bill + size([long[2]]));
	}
});

test("the simple policies edit when they say they do", async () => {
	const { outcomes } = await replayPi(made.piMessages({ steps: 60, lines: 150 }));
	assert.equal(outcomes["last-10"].batches, 50);
	assert.equal(outcomes["clear-100k"].batches, 1);
	assert.ok(outcomes["clear-100k"].peakTokens > 95_000 && outcomes["clear-100k"].peakTokens <= 100_000);
});

test("a preset's replay sends what `prune` gives at every request", async () => {
	const long = later(made.piMessages({ steps: 70, lines: 120 }), 90, 1e6);
	const { outcomes, detail } = await replayPi(long);
	for (const preset of ["careful", "balanced", "lean"]) {
		const options = { format: "pi", model: PROFILE, preset, recall: true };
		const reports = requestsOf(long).map((history) => prune(history, options).report);
		const { cached, written, batches } = detail.runs[preset];
		assert.deepEqual(
			cached.map((tokens, at) => tokens + written[at]),
			reports.map(({ tokensAfter }) => tokensAfter),
		);
		assert.deepEqual(
			batches,
			reports.flatMap(({ edits }, at) => (edits.some(({ isNew }) => isNew) ? [at] : [])),
		);
		assert.ok(outcomes[preset].batches > 0);
	}
});

test("the sample is the same every time, and progress runs to 1", async () => {
	const shares = [];
	assert.deepEqual(
		await replay(sampleSession(), { onProgress: (share) => shares.push(share) }),
		await replay(sampleSession()),
	);
	assert.ok(shares.length > 1);
	assert.equal(shares.at(-1), 1);
});

test("a bad option is named", async () => {
	for (const options of [
		{ modle: "x" },
		{ format: "xml" },
		{ detail: 1 },
		{ name: 3 },
		{ onProgress: 1 },
		{ counted: [] },
	]) {
		const message = new RegExp(Object.keys(options)[0]);
		await assert.rejects(replayPi(messages, options), { code: "invalid-option", message });
	}
	await assert.rejects(replayPi(messages, { model: { contextWindow: Number.NaN } }), /contextWindow/);
	for (const file of [null, 42, messages]) await assert.rejects(replay(file), { code: "invalid-option" });
});
