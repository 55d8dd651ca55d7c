// What a replay says beyond its sums: where the money went, and what the model lost.

import assert from "node:assert/strict";
import { test } from "node:test";
import { countMessage, prune } from "secateur";
import { replay, reportHtml, sampleSession } from "secateur/replay";
import * as made from "./fixtures.mjs";

const { jsonLines, PROFILE, text } = made;
const replayPi = (entries, model = PROFILE, protect) => replay(jsonLines(made.piRecords(entries)), { model, protect });
/** A long tail makes the rewrite after a batch dear. */
const replayWithTail = (entries) => replayPi(entries, PROFILE, { recentTokens: 12_000 });
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const size = (messages) => sum(messages.map((message) => countMessage(message, { format: "pi" })));
const rounded = (parts) => Object.fromEntries(Object.entries(parts).map(([name, cost]) => [name, cost.toFixed(2)]));
const sentAt = ({ views }, request) =>
	views.slice(0, request + 1).reduce((sent, [shared, ...added]) => [...sent.slice(0, shared), ...added], []);
const each = ([start, end]) => Array.from({ length: end - start }, (_, index) => start + index);

test("a bill is split as it can be by hand, with a pause's cost under rewrites", async () => {
	const messages = made.piMessages().map((it, at) => (at < 6 ? it : { ...it, timestamp: it.timestamp + 400_000 }));
	const [a, b, c, d] = [1, 3, 5, 7].map((length) => size(messages.slice(0, length)));
	const output = 5 * size(messages.filter(({ role }) => role === "assistant"));
	const { explanations } = await replayPi(messages, { ...PROFILE, cost: { ...PROFILE.cost, output: 5e6 } });
	assert.deepEqual(
		rounded(explanations.none.parts),
		rounded({ cacheReads: 0.1 * (a + b), rewrites: 1.25 * c, newInput: 1.25 * d, output, refetches: 0, summaries: 0 }),
	);
});

test("the parts add up under every policy, and pruning changes neither new input nor output", async () => {
	const { outcomes, explanations } = await replay(sampleSession(), { model: { ...PROFILE, contextWindow: 64_000 } });
	for (const [policy, { bill, missedQuotes, summaries }] of Object.entries(outcomes)) {
		const { parts } = explanations[policy];
		assert.ok(Math.abs(sum(Object.values(parts)) / bill - 1) < 1e-9);
		assert.deepEqual([parts.refetches > 0, parts.summaries > 0], [missedQuotes > 0, summaries > 0]);
	}
	assert.ok(outcomes.none.summaries > 0 && outcomes["last-10"].missedQuotes > 0);
	assert.equal(explanations.careful.parts.newInput.toFixed(), explanations.none.parts.newInput.toFixed());
	assert.equal(explanations.careful.parts.output, explanations.none.parts.output);
});

test("a session that ends just after a batch is dearer, and the sentence gives the rewrite's cost", async () => {
	const long = made.piMessages({ steps: 40, lines: 150 });
	const whole = await replayWithTail(long);
	assert.equal(whole.explanations.balanced.whyDearer, undefined);
	const [first] = whole.detail.runs.balanced.batches;
	const { outcomes, explanations } = await replayWithTail(long.slice(0, 2 * first + 2));
	assert.ok(outcomes.balanced.bill > outcomes.none.bill);
	const { balanced, none } = explanations;
	const saved = none.parts.cacheReads - balanced.parts.cacheReads;
	assert.equal(
		balanced.whyDearer.replace(/,(?=\d)/g, ""),
		`Rewriting the cache after 1 batch cost $${balanced.parts.rewrites.toFixed(2)}, ` +
			`while pruning saved only $${saved.toFixed(2)} in the 1 request that it shortened.`,
	);
});

test("a session that its user compacted hard is dearer because the preset keeps more", async () => {
	const { explanations, detail } = await replay(made.NOTEWORTHY.dearer());
	assert.match(
		explanations.careful.whyDearer,
		/^It kept more than a host that compacted the history once, so the mean/,
	);
	assert.deepEqual([detail.runs.none.summaries, detail.runs.careful.summaries], [[3], []]);
});

test("where a batch and larger requests both cost more, the sentence's amounts add up to the rise", async () => {
	const long = made.piMessages({ steps: 40, lines: 150 });
	const [first] = (await replayWithTail(long)).detail.runs.balanced.batches;
	const compaction = { type: "compaction", summary: "So far, so good.", firstKeptEntryId: "e7" };
	const { outcomes, explanations } = await replayWithTail(long.slice(0, 2 * first + 2).toSpliced(9, 0, compaction));
	const { whyDearer } = explanations.balanced;
	assert.match(whyDearer, /^Rewriting .* themselves cost another .* compacted the history once\.$/);
	const amounts = whyDearer
		.replaceAll(",", "")
		.match(/(?<=\$)\d+\.\d+/g)
		.map(Number);
	assert.ok(Math.abs(sum(amounts) - (outcomes.balanced.bill - outcomes.none.bill)) < 0.02);
});

test("a policy that is dearer through re-fetches says so", async () => {
	const messages = made.piMessages({ steps: 11, lines: 1 });
	messages[2].content = [text(`${made.sourceLine(0, 0)}\n${"filler ".repeat(9000)}`)];
	const edit = { type: "toolCall", id: "e", name: "edit", arguments: { oldText: made.sourceLine(0, 0) } };
	const { explanations } = await replayPi(messages.with(-1, { ...messages.at(-1), content: [edit] }));
	assert.match(explanations["last-10"].whyDearer, /^Fetching text again for 1 missed quote cost \$\d/);
});

test("a missed quote has its reply, its line, and the batch that set the line aside", async () => {
	const messages = made.missedQuoteMessages();
	const { detail, outcomes } = await replayPi(messages);
	const { misses } = detail.runs.balanced;
	assert.deepEqual([outcomes.balanced.missedQuotes, misses.length], [1, 1]);
	const [{ request, count, lines }] = misses;
	const [{ text: line, call, source, around, setAsideAt }] = lines;
	assert.deepEqual([request, count, line], [40, 1, made.sourceLine(0, 7)]);
	assert.equal(detail.pieces[detail.replies[request][0]].text, "Now the old setting.");
	assert.equal(JSON.parse(detail.pieces[call].text).oldText, line);
	assert.equal(detail.pieces[source].text, messages[2].content[0].text);
	assert.equal(around, [5, 6, 7, 8, 9].map((number) => made.sourceLine(0, number)).join("\n"));

	const isSent = (request) => {
		const pruned = prune(messages.slice(0, 2 * request + 1), { format: "pi", model: PROFILE, recall: true });
		return pruned.messages.includes(messages[2]);
	};
	assert.deepEqual([isSent(setAsideAt - 1), isSent(setAsideAt)], [true, false]);
});

test("a line that the digest still shows is not missed", async () => {
	const messages = made.missedQuoteMessages();
	messages[2].content = [text("Empty.")];
	const rule = { ...messages[0], content: [text(`This one is wrong:\n${made.sourceLine(0, 7)}\nFix it last.`)] };
	const next = { ...messages[0], content: [text("Go on.")] };
	const done = { ...messages[1], content: [text("Noted.")] };
	const { detail, outcomes } = await replayPi([messages[0], done, rule, done, next, ...messages.slice(1)]);
	const sent = sentAt(detail.runs.balanced, 42).map((piece) => detail.pieces[piece]);
	const holders = sent.filter((piece) => piece.text.includes(made.sourceLine(0, 7))).map(({ label }) => label);
	assert.deepEqual([holders, outcomes.balanced.missedQuotes], [["digest"], 0]);
});

test("at every request, each part of the history is either sent or replaced by exactly one chapter", async () => {
	const { detail } = await replay(sampleSession(14));
	for (const preset of ["careful", "balanced", "lean"]) {
		const run = detail.runs[preset];
		for (const request of run.batches) {
			const accounted = sentAt(run, request).flatMap((piece) => {
				const chapter = run.chapters.findLast((it) => it.piece === piece && it.request <= request);
				return chapter ? chapter.replaces.flatMap(each) : [detail.pieces[piece].standsFor ?? piece];
			});
			assert.deepEqual(
				accounted.sort((a, b) => a - b),
				each([0, detail.replies[request][0]]),
			);
		}
	}
	const known = new Set(detail.pieces.map(({ id }) => id));
	const ids = detail.pieces.flatMap(({ id, text }) => (id ? [] : (text.match(/r\d{12}/g) ?? [])));
	assert.ok(ids.length > 100 && ids.every((id) => known.has(id)));
	// Ranges that touch are joined. Otherwise the page would grow with the square of the session.
	for (const { replaces } of detail.runs.lean.chapters) {
		assert.ok(replaces.flat().every((bound, at, bounds) => at === 0 || bound > bounds[at - 1]));
	}
	assert.ok(detail.runs.lean.chapters.some(({ mergesChapters }) => mergesChapters));
});

test("text is whole until the budget is spent, and then the longest texts are cut first", async () => {
	const few = await replayPi(made.piMessages({ steps: 3, lines: 2000 }));
	assert.ok(few.detail.pieces[2].text.length > 100_000 && few.detail.pieces.every(({ cut }) => !cut));

	const messages = made.piMessages({ steps: 400, lines: 400 });
	const many = await replayPi(messages);
	const [ask, , result] = many.detail.pieces;
	assert.deepEqual([ask.cut, result.text.length + result.cut], [undefined, messages[2].content[0].text.length]);
	assert.ok(many.detail.pieces.every(({ label, cut }) => label !== "digest" || !cut));
	const { length } = reportHtml([many]);
	assert.ok(length > 5.5e6 && length < 7.5e6, `${length}`);
});

test("a session goes by the first thing that its user typed", async () => {
	const titleOf = async (...prompts) => {
		const asks = prompts.map((prompt) => ({ role: "user", content: [text(prompt)] }));
		return (await replay(jsonLines(made.claudeRecords([...asks, ...made.anthropicMessages().slice(1)])))).title;
	};
	const command = (name, args) => `<command-name>${name}</command-name>\n<command-args>${args}</command-args>`;
	assert.equal(await titleOf(" Fix <user> tags\n\n in  the parser.", "Later."), "Fix <user> tags in the parser.");
	const output = "<local-command-stdout>Done</local-command-stdout>";
	assert.equal(await titleOf(command("/model", "opus"), output, "/mode", "Go."), "Go.");
	assert.equal(await titleOf("# AGENTS.md instructions\nUse tabs.", command("/review", "PR 7")), "/review PR 7");
	assert.equal(await titleOf(command("/init", ""), "What the host expands it to."), "/init");
	assert.equal(await titleOf("語".repeat(500)), `${"語".repeat(66)}…`);
	assert.equal(await titleOf("<system-reminder>Hi</system-reminder>"), undefined);
});
