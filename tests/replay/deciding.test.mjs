// What helps a reader to decide: the advice, what each policy keeps, the reader's own options, and the notices.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { prune } from "secateur";
import { overviewOf, replay } from "secateur/replay";
import { temporaryFolder } from "../support/index.mjs";
import * as made from "./fixtures.mjs";
import { near, requestsOf, sizeOf, sizesOf, sum } from "./support.mjs";

const { jsonLines, PROFILE, save, secateur, text } = made;
const fileOf = (entries) => jsonLines(made.piRecords(entries));
const replayPi = (entries, options) => replay(fileOf(entries), { model: PROFILE, ...options });
const unwrapped = (text) => text.replace(/\s+/g, " ");
const noticeOf = (sessions, code) => overviewOf(sessions).notices.find((it) => it.code === code)?.message;
const LONG = made.piMessages({ steps: 70, lines: 150 });
const long = await replayPi(LONG);

/** The messages, with these sizes as the usage of their requests. */
function withUsage(messages, sizes) {
	const usage = () => ({ input: 0, cacheRead: 1, cacheWrite: sizes.shift() - 1 });
	return messages.map((it) => (it.role === "assistant" ? { ...it, usage: usage() } : it));
}

test("the terminal, the JSON and the page give the advice that the library does", () => {
	const { advice } = overviewOf([long]);
	assert.ok(long.outcomes[advice.preset].bill < long.outcomes.none.bill * 0.95);
	assert.equal(advice.verdict, `Use ${advice.preset}.`);

	const page = join(temporaryFolder(), "report.html");
	const args = ["replay", save("s.jsonl", fileOf(LONG)), "--model", JSON.stringify(PROFILE)];
	assert.ok(unwrapped(secateur([...args, "--html", page]).stdout).endsWith(`${advice.verdict} ${advice.reason} `));
	assert.deepEqual(JSON.parse(secateur([...args, "--json"]).stdout).advice, advice);
	assert.ok(readFileSync(page, "utf8").includes(advice.reason));
});

test("no preset is advised for a short session, nor for one that ends just after its batch", async () => {
	const short = overviewOf([await replayPi(made.piMessages())]).advice;
	assert.deepEqual([short.preset, short.verdict], [null, "No preset pays here."]);
	assert.match(short.reason, /^None found a batch worth making/);

	const first = Math.min(...["careful", "balanced", "lean"].flatMap((preset) => long.detail.runs[preset].batches));
	const { preset, reason } = overviewOf([await replayPi(LONG.slice(0, 2 * first + 2))]).advice;
	assert.equal(preset, null);
	assert.match(reason, /^None saves 5%.* \+\d+% with lean/);
});

test("re-reading is one more request for each batch, whose text the later requests carry", () => {
	const { batches } = long.detail.runs.lean;
	const fetching = sum(batches.map((request) => 0.1 * sizesOf(long, "lean")[request] + 1.25 * 6000));
	const carrying = (long.requests - batches[0] - batches.length) * 0.1 * 6000;
	near(long.explanations.lean.rereading, fetching + carrying);
	assert.equal(long.explanations["last-10"].rereading, undefined);
});

test("what is kept can be counted by hand, and a total weighs each session by its requests", async () => {
	const masked = await replayPi(made.piMessages({ steps: 14 }));
	// Its 15 requests follow 0 to 14 results, and hold at most 10 of them.
	assert.deepEqual(masked.outcomes["last-10"].kept, { prompts: 1, replies: 1, calls: 1, results: 95 / 105 });
	assert.deepEqual(masked.outcomes.none.kept, { prompts: 1, replies: 1, calls: 1, results: 1 });
	const { total } = overviewOf([masked, await replayPi(made.piMessages({ steps: 4 }))]);
	near(total.outcomes["last-10"].kept.results, (15 * (95 / 105) + 5) / 20);
	assert.match(
		secateur(["replay", "-"], { input: fileOf(made.piMessages({ steps: 14 })) }).stdout,
		/^results kept +100% +90% +100% /m,
	);
});

test("a digest keeps the prompts that a summary loses, and lists calls whose results are gone", async () => {
	const ask = { ...LONG[0], content: [text("Leave every default as it is, and\nsay which ones look wrong.")] };
	const messages = [LONG[0], { ...LONG[1], content: [text("Ready.")] }, ask, ...LONG.slice(1)];
	const compaction = { type: "compaction", summary: "So far, so good.", firstKeptEntryId: "e9" };
	const { none, lean } = (await replayPi(messages.toSpliced(11, 0, compaction))).outcomes;
	assert.ok(none.kept.prompts < 0.6 && none.kept.calls < 0.95, JSON.stringify(none.kept));
	assert.equal(lean.kept.prompts, 1);
	assert.ok(lean.kept.calls > lean.kept.results + 0.1, JSON.stringify(lean.kept));
});

test("the caller's options give the requests that prune gives with them, and leave the rivals alone", async () => {
	const messages = LONG.slice(0, 100);
	const usual = await replayPi(messages);
	for (const options of [
		{ protect: { tools: ["read"] } },
		{ protect: { recentTokens: 4000 } },
		{ limits: { tokens: 15_000 } },
		{ limits: { replyTokens: 185_000 } },
		{ recall: false },
	]) {
		const own = await replayPi(messages, options);
		const pruned = prune(messages.slice(0, -1), { model: PROFILE, preset: "lean", recall: true, ...options });
		assert.notEqual(own.outcomes.lean.bill, usual.outcomes.lean.bill, JSON.stringify(options));
		near(sizesOf(own, "lean").at(-1), sizeOf(pruned.messages), 0.01);
		assert.deepEqual(own.outcomes["drop-100k"], usual.outcomes["drop-100k"]);
	}
	assert.deepEqual((await replayPi(messages, { limits: { tokens: 900_000 } })).outcomes, usual.outcomes);
	near(sizesOf(await replayPi(messages, { overhead: { tokens: 9000 } }))[0], sizesOf(usual)[0] + 9000);
});

test("the command takes them as flags or as JSON, where a flag wins", () => {
	const input = fileOf(LONG);
	const peakWith = (...flags) =>
		JSON.parse(secateur(["replay", "-", "--json", ...flags], { input }).stdout).total.outcomes.careful.peakTokens;
	const options = ["--options", '{"limits":{"tokens":30000}}'];
	assert.ok(peakWith(...options) <= 30_000);
	const peak = peakWith(...options, "--max-tokens", "50000");
	assert.ok(peak > 30_000 && peak <= 50_000);

	const files = ["One", "Two"].map((prompt) => save("s.jsonl", made.piSession(prompt)));
	assert.match(secateur(["replay", ...files, "--preset", "lean"]).stdout, /^ +no pruning +lean +change/);
});

test("a bad option is one usage error that names it", async () => {
	const files = ["One", "Two"].map((prompt) => save("s.jsonl", made.piSession(prompt)));
	for (const [flags, message] of [
		[["--options", "[]"], /--options must be a JSON object/],
		[["--options", "{protect"], /--options must be a JSON object: /],
		[["--options", '{"protect":"read"}'], /option `protect` must be an object/],
		[["--options", '{"protect":{"tool":["read"]}}'], /unknown option `protect.tool`/],
		[["--options", '{"transient":1}'], /unknown option `transient`/],
		[["--max-tokens", "50k"], /--max-tokens must be a whole number/],
		[["--preset", "bushy"], /option `preset` must be one of/],
	]) {
		const { status, stdout, stderr } = secateur(["replay", ...files, ...flags]);
		assert.deepEqual([status, stdout, stderr.trim().split("\n").length], [2, "", 2], stderr);
		assert.match(stderr, message);
	}
	for (const messages of [() => true, [0]]) {
		const refusal = { code: "invalid-option", message: /protect\.messages/ };
		await assert.rejects(replayPi(made.piMessages(), { protect: { messages } }), refusal);
	}
	assert.throws(() => overviewOf([{}]), { code: "invalid-option", message: /sessions/ });
});

test("a session that was pruned as it ran says so, and its usage does not shrink the bill without pruning", async () => {
	const messages = made.piMessages({ steps: 12, lines: 150 });
	const whole = requestsOf(messages).map((request) => sizeOf(request));
	const sent = whole.map((size, at) => (at < 6 ? size : size - whole[5]));
	const recorded = withUsage(messages, [...sent]);
	const batch = { type: "custom", customType: "secateur_batch", data: {} };
	const recall = { type: "toolCall", id: "c8", name: "recall_history", arguments: { query: "setting" } };
	for (const entries of [recorded.toSpliced(13, 0, batch), recorded.with(17, { ...recorded[17], content: [recall] })]) {
		const session = await replayPi(entries);
		assert.deepEqual([session.wasPruned, session.isFarOff, overviewOf([session]).total.check], [true, false, null]);
		near(session.outcomes.none.peakTokens, whole.at(-1), 0.05);
		assert.match(noticeOf([session], "was-pruned"), /^It was recorded with pruning on\./);
		assert.match(noticeOf([session, long], "was-pruned"), /^1 session was recorded with pruning on/);
	}

	const traceless = await replayPi(recorded);
	near(traceless.clearedTokens, whole[5], 0.05);
	assert.match(noticeOf([traceless], "was-cleared"), /the host or a pruner had already taken out about \d+k tokens/);
	assert.deepEqual(
		overviewOf([await replayPi(withUsage(messages, whole), { model: undefined })]).notices.filter(
			({ code }) => code !== "far-off",
		),
		[],
	);
});

test("a session with several models says which, in the terminal and in the JSON", () => {
	const messages = made.piMessages();
	const input = fileOf(messages.with(3, { ...messages[3], model: "claude-haiku-4-5" }));
	const message = "It is priced as one model, though claude-haiku-4-5 answered beside claude-sonnet-4-5.";
	assert.ok(unwrapped(secateur(["replay", "-"], { input }).stdout).includes(message));
	const { notices, sessions } = JSON.parse(secateur(["replay", "-", "--json"], { input }).stdout);
	assert.deepEqual([notices, sessions[0].otherModels], [[{ code: "several-models", message }], ["claude-haiku-4-5"]]);
});

test("a compaction that was only simulated is named as such, and is never why a policy is dearer", async () => {
	const session = await replayPi(LONG, { model: { ...PROFILE, contextWindow: 64_000 }, protect: { tools: ["read"] } });
	const { summaries, simulatedSummaries } = session.outcomes.none;
	assert.ok(summaries > 1 && simulatedSummaries === summaries);
	const reasons = Object.values(session.explanations).flatMap(({ whyDearer }) => whyDearer ?? []);
	assert.ok(reasons.length > 0);
	assert.doesNotMatch(reasons.join(), /host|compact|summar/);
	assert.match(
		noticeOf([session], "simulated-compactions"),
		new RegExp(`${summaries} compactions that the host did not`),
	);

	const recorded = await replay(made.NOTEWORTHY.dearer());
	assert.deepEqual([recorded.outcomes.none.summaries, recorded.outcomes.none.simulatedSummaries], [1, 0]);
	assert.equal(noticeOf([recorded], "simulated-compactions"), undefined);
});
