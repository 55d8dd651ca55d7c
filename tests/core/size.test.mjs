// Histories that are large in one way or another.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { countMessage, countTokens, prune } from "secateur";
import { idsIn, imagesOf, isChapter, partsOf, textOf } from "./support/read.mjs";
import { assertSound, batches, newEdits, play, pruned, recallWhole } from "./support/session.mjs";
import { answer, png, profile, prose, step, steps, system, timed, user } from "./support/turns.mjs";
import { FORMATS, write } from "./support/write.mjs";

const model = profile(16_000);
const WITH_IMAGE_RESULTS = FORMATS.filter((format) => !["openai-chat", "items"].includes(format));
const screenshots = (count, bytes) =>
	steps(count, 8, { vary: (n) => ({ name: "screenshot", images: [png(n, { bytes })] }) });

for (const format of FORMATS.filter((it) => it !== "items")) {
	test(`${format}: signatures and base64 are not counted as prose`, () => {
		const tokens = (signature, bytes) => {
			const reply = () => ({ thinking: { text: "Hm.", signature } });
			const turns = [user("look", [png(1, { bytes })]), ...steps(1, 20, { reply })];
			return pruned(format, turns).report;
		};
		const [small, large] = [tokens("c2ln", 100), tokens(png(2, { bytes: 750_000 }), 750_000)];
		assert.equal(large.tokensBefore, small.tokensBefore);
		assert.deepEqual(large.edits, []);
	});
}

test("an image counts by its size in pixels", () => {
	const tokens = (side) => countMessage(write("anthropic", [user("x", [png(1, { width: side, height: side })])])[0]);
	assert.ok(tokens(280) > 90 && tokens(280) < 200, `${tokens(280)}`);
	assert.ok(tokens(1120) > 1400 && tokens(1120) < 2000, `${tokens(1120)}`);
	assert.ok(tokens(8000) < 5000);
});

for (const format of WITH_IMAGE_RESULTS) {
	describe(`${format} screenshots`, () => {
		function assertNewestKept({ history, messages, report }) {
			const [all, sent] = [imagesOf(history), imagesOf(messages)];
			assert.ok(report.fits && sent.length > 0);
			assert.ok(sent.every((data, at) => data === all.at(at - sent.length)));
			return sent;
		}

		test("of 150, the newest stay within the limit, and the others can be recalled", () => {
			const request = pruned(format, [user("browse"), ...screenshots(150, 200)], { limits: { images: 20 } });
			assert.ok(assertNewestKept(request).length <= 20);
			const [id] = idsIn(textOf(request.messages));
			assert.equal(recallWhole(request.history, id, { format }).images.length, 1);
		});

		test("megabytes in few tokens are held to the limit on bytes", () => {
			const [count, bytes] = format === "anthropic" ? [30, 20e6] : [6, 4e6];
			const request = pruned(format, [user("browse"), ...screenshots(count, 750_000)], { limits: { bytes } });
			assertNewestKept(request);
			const contents = request.messages.map((it) => (format === "langchain" ? it.content : it));
			assert.ok(JSON.stringify(contents).length <= bytes);
		});

		test("one result with more than the limit keeps its newest", () => {
			const images = Array.from({ length: 9 }, (_, n) => png(n));
			const request = pruned(format, [user("go"), ...step({ id: "c", text: "pages", images })], {
				limits: { images: 4 },
			});
			assert.ok(assertNewestKept(request).length <= 4);
			assert.deepEqual(recallWhole(request.history, idsIn(textOf(request.messages))[0], { format }).images, images);
		});
	});
}

for (const format of FORMATS) {
	test(`${format}: a fresh result larger than the window is sent as head, tail and id`, () => {
		const text = `${prose("HEAD", 40_000)} TAIL`;
		const turns = [user("go"), ...step({ id: "big", text }), ...steps(3, 50)];
		const requests = play(format, timed(turns), { model, recall: true });
		const { history, messages, report } = requests[1];
		const sent = partsOf(messages, "result")[0].text;
		assert.match(sent, /^HEAD[\s\S]*recall_history[\s\S]*TAIL$/);
		assert.deepEqual([report.fits, report.edits.map((edit) => edit.kind)], [true, ["clip"]]);
		assert.equal(recallWhole(history, idsIn(sent)[0], { format }).text, text);
		assertSound(requests);
	});
}

test("fits is false, with a warning, when what can never go is over the limit", () => {
	const long = prose("long", 3000);
	const cases = [
		[[system(long), user("go"), ...steps(3, 300)], {}],
		[[user("go"), ...step({ id: "c", name: "write", args: { path: "a", content: long }, text: "ok" })], {}],
		[[user("go"), ...steps(3, 300)], { overhead: { tokens: 2001 } }],
	];
	for (const [turns, options] of cases) {
		const requests = play("pi", timed(turns), { model, limits: { tokens: 2000 }, ...options });
		assert.equal(requests.at(-1).report.fits, false);
		assertSound(requests);
	}
});

test("a limit takes the recent work before a protected result, and that last of all", () => {
	const skill = prose("SKILL", 1500);
	const turns = [user("go"), ...step({ id: "s", name: "skill", text: skill }), ...steps(20, 600)];
	const under = (tokens) =>
		play("pi", timed(turns), { model: profile(64_000), protect: { tools: ["skill"] }, limits: { tokens } });
	for (const tokens of [3500, 5000, 8000])
		for (const { messages, report } of under(tokens).slice(1))
			assert.ok(report.fits && textOf(messages).includes(skill), `under ${tokens}`);
	assert.ok(under(1400).every(({ report }) => report.fits && report.tokensAfter <= 1400));
});

test("after 200 folds the digest is still bounded, says what it left out, and has the newest words", () => {
	const rounds = Array.from({ length: 420 }, (_, n) => [
		{ ...user(prose(`ask${n}x`, 30)), pause: 3_600_000 },
		...steps(2, 900, { from: 2 * n }),
		answer(prose(`done${n}x`, 80)),
	]);
	const { messages, report } = pruned("pi", timed([...rounds.flat(), user("last")]), { model, preset: "lean" });
	const folds = report.edits.filter((edit) => edit.kind === "fold");
	assert.ok(folds.length >= 100, `${folds.length} folds`);
	const text = textOf(messages.filter(isChapter));
	assert.ok(countTokens(text) < model.contextWindow / 3, `${countTokens(text)} tokens`);
	assert.match(text, /left out/i);
	for (const n of [400, 410, 419]) assert.ok(textOf(messages).includes(prose(`ask${n}x`, 30)), `ask ${n}`);
});

const ODD_MODELS = {
	"no price for writes": profile(200_000, { cost: { input: 2, output: 8, cacheRead: 0.2, cacheWrite: 0 } }),
	"no price for reads": profile(200_000, { cost: { input: 2, output: 8, cacheRead: 0, cacheWrite: 0 } }),
	"no prices": profile(200_000, { cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }),
	"a 16k window": model,
};

for (const [name, odd] of Object.entries(ODD_MODELS)) {
	test(`a model with ${name} gets a few batches, and fits`, () => {
		const requests = play("pi", timed([user("go"), ...steps(120, odd === model ? 300 : 900)]), { model: odd });
		const { length } = batches(requests);
		assert.ok(length > 0 && length <= 15, `${length} batches`);
		assert.ok(requests.every(({ report }) => report.fits && report.tokensAfter < odd.contextWindow));
	});
}

test("a batch has a minimum size also where there is no cache to lose", () => {
	const uncached = profile(200_000, { cache: { kind: "none", ttlSeconds: 0 } });
	const made = batches(play("pi", timed([user("go"), ...steps(120, 600)]), { model: uncached }));
	assert.ok(made.length > 0);
	for (const edits of made.map(newEdits)) assert.ok(edits.reduce((sum, edit) => sum + edit.tokensSaved, 0) > 1000);
});

test("a hundred conversations that take turns each get what they get alone", () => {
	const options = { model: profile(4000) };
	// They share their opening and their shape, as one program's conversations do.
	const conversations = Array.from({ length: 100 }, (_, n) =>
		write(FORMATS[n % 3], [system("rules"), user("go"), ...steps(2, 300), ...steps(8, 300 + n, { from: 10 * n })]),
	);
	const upTo = (history, count) => history.slice(0, history.length - 2 * (10 - count));
	const counts = [2, 5, 8, 10];
	const alone = conversations.map((history) => counts.map((count) => prune(upTo(history, count), options)));
	for (const [round, count] of counts.entries())
		for (const [n, history] of conversations.entries())
			assert.deepEqual(prune(upTo(history, count), options), alone[n][round]);
});
