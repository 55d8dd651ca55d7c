// Shapes of history that a careless cut would break.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { markCache, prune, validate } from "secateur";
import { idsIn, isChapter, partsOf, read, textOf } from "./support/read.mjs";
import { assertSound, batches, play, pruned, recallWhole, sharedPrefix } from "./support/session.mjs";
import { answer, profile, prose, step, steps, system, timed, user } from "./support/turns.mjs";
import { deepFreeze, FORMATS, write } from "./support/write.mjs";

const model = profile(16_000);
const kinds = ({ report }) => new Set(report.edits.map((edit) => edit.kind));

/** Prunes under many limits, so that the cut falls at every place in turn. */
function* everyCut(history, options) {
	for (let tokens = 900; tokens < 6000; tokens += 137) yield prune(history, { ...options, limits: { tokens } });
}

for (const format of FORMATS) {
	describe(format, () => {
		test("parallel calls stay or go with all their results, in whatever order those came", () => {
			const turns = Array.from({ length: 8 }, (_, n) => {
				const calls = [0, 1, 2].map((at) => ({ id: `c${n}_${at}`, args: { n, at }, text: prose(`p${n}_${at}`, 250) }));
				const [reply, results] = step(calls, { thinking: { text: prose(`t${n}`, 60), signature: `sig${n}` } });
				return [reply, { ...results, calls: results.calls.toReversed() }];
			});
			for (const limit of [700, 1300, 1900, 2600, 4000])
				assertSound(play(format, timed([user("go"), ...turns.flat()]), { model, limits: { tokens: limit } }));
		});

		for (const id of ["call_0", undefined]) {
			test(`with the call id ${id} in every turn, each line of the digest recalls its own result`, () => {
				const turns = [user("go"), ...steps(30, 700, { vary: () => ({ id }) })];
				const { history, messages } = pruned(format, turns, { model });
				const lines = [...textOf(messages.filter(isChapter)).matchAll(/make part(\d+)\b.*(r\d{12})/g)];
				assert.ok(lines.length > 5);
				for (const [, n, recallId] of lines)
					assert.equal(recallWhole(history, recallId, { format }).text, prose(`out${n}x`, 700));
			});
		}

		test("one user turn of 500 steps with no pause is pruned all the same", () => {
			const turns = timed([user("do it all"), ...steps(500, 150)]);
			const { messages, report } = pruned(format, turns, { model: profile(64_000) });
			assert.ok(report.fits && report.tokensAfter < report.tokensBefore / 2, `${report.tokensAfter} tokens`);
			assert.equal(read(messages.find((message) => !isChapter(message))).parts[0].text, "do it all");
		});

		test("an old request is shown as past, and the current one stands verbatim after the digest", () => {
			const current = prose("Now review", 1200);
			const turns = [
				user("Push it"),
				...steps(8, 900),
				answer("Pushed."),
				user(current),
				...steps(25, 900, { from: 8 }),
			];
			const { history, messages } = pruned(format, turns, { model });
			const chapters = messages.filter(isChapter);
			assert.match(textOf(chapters), /past[\s\S]*Push it[\s\S]*Pushed\./);
			assert.ok(!textOf(messages.slice(chapters.length)).includes("Push it"));
			assert.equal(
				messages[chapters.length],
				history.find((message) => textOf([message]) === current),
			);
		});

		test("fields, parts and roles that we have never seen pass through", () => {
			class Handle {}
			const extras = { bytes: new Uint8Array(4), url: new URL("https://example.com/"), handle: new Handle(), n: 1n };
			const history = write(format, [user("go"), ...steps(14, 900)]);
			for (const message of history) Object.assign(message, { extra_content: extras, providerOptions: { extras } });
			const [part, stranger] = [
				format === "gemini" ? { hologram: extras } : { type: "hologram", extras },
				{ role: "narrator", extras },
			];
			const holder = history.findLast((message) => Array.isArray(message.parts ?? message.content));
			(holder?.parts ?? holder?.content)?.push(part);
			history.splice(3, 0, stranger);
			const { messages, report } = prune(history, { format, model: profile(20_000), preset: "careful" });
			assert.ok(kinds({ report }).has("evict"));
			assert.ok(messages.includes(stranger));
			for (const message of messages.filter((it) => it.origin !== undefined)) {
				assert.equal(message.extra_content, extras);
				assert.equal(message.providerOptions.extras, extras);
				if (message.origin === holder?.origin) assert.ok((message.parts ?? message.content).includes(part));
			}
		});

		test("a fold loses no message of an unknown role", () => {
			const history = write(format, [user("go"), ...steps(30, 900)]);
			const stranger = { role: "narrator", content: "The deploy key was rotated." };
			history.splice(3, 0, stranger);
			const { messages } = prune(history, { format, model });
			assert.ok(messages.some(isChapter));
			assert.ok(messages.includes(stranger));
		});
	});
}

test("the output runs: system text, the host's summary, later system text, chapters, the request, the kept steps", () => {
	const turns = [system("rules"), user("first"), ...steps(3, 900), system("mode: plan"), user("second")];
	const history = write("pi", [...turns, ...steps(30, 900, { from: 3 })]);
	history.splice(1, 0, { role: "compactionSummary", summary: "What went before.", tokensBefore: 9, origin: -1 });
	const { messages } = prune(history, { model });
	const outline = messages.map((message) => (isChapter(message) ? "chapter" : textOf([message]).slice(0, 10)));
	assert.match(outline.join("|"), /^rules\|What went \|mode: plan\|(chapter\|)+second\|\|out\d+x/);
});

test("a host's summary that is followed at once by a step never leaves a result without its call", () => {
	const history = [{ role: "compactionSummary", summary: "Earlier." }, ...write("pi", steps(12, 500))];
	for (const { messages } of everyCut(deepFreeze(history))) {
		assert.equal(messages[0], history[0]);
		const ids = (kind) => partsOf(messages, kind).map((part) => part.id);
		assert.deepEqual(ids("result"), ids("call"));
	}
});

test("an OpenAI reasoning item and the item after it are one unit", () => {
	const thinking = (n) => ({ text: prose(`t${n}`, 200), signature: `enc${n}` });
	const turns = Array.from({ length: 6 }, (_, n) => [
		user(`ask ${n}`),
		...steps(1, 400, { from: n, reply: () => ({ thinking: thinking(n) }) }),
		answer(`done ${n}`, { thinking: thinking(n + 50) }),
	]);
	const history = deepFreeze(write("openai-responses", [...turns.flat(), user("more")]));
	for (const { messages } of everyCut(history)) {
		for (const { origin } of history.filter((item) => item.type === "reasoning"))
			assert.equal(messages.includes(history[origin]), messages.includes(history[origin + 1]));
	}
});

test("an AI SDK call, its approval request, the response and the result are one unit", () => {
	const history = [{ role: "user", content: "go" }];
	for (let n = 0; n < 12; n++) {
		const [reply, results] = write("ai-sdk", steps(1, 500, { from: n }));
		reply.content.push({ type: "tool-approval-request", approvalId: `a${n}`, toolCallId: `call_${n}` });
		const response = { type: "tool-approval-response", approvalId: `a${n}`, approved: true };
		history.push(reply, { role: "tool", content: [response] }, results);
	}
	for (const { messages } of everyCut(deepFreeze(history))) {
		const parts = messages.flatMap((message) => message.content);
		const numbers = (type) =>
			parts.filter((it) => it.type === type).map((it) => (it.approvalId ?? it.toolCallId).match(/\d+/)[0]);
		for (const type of ["tool-approval-request", "tool-approval-response", "tool-result"])
			assert.deepEqual(numbers(type), numbers("tool-call"));
	}
});

test("a history that ends on the model's turn, or on an unanswered call, still does", () => {
	for (const format of FORMATS) {
		for (const last of [answer("So far so"), steps(1, 10, { from: 99 })[0]]) {
			const { history, messages } = pruned(format, [user("go"), ...steps(30, 900), last], { model });
			assert.equal(messages.at(-1), history.at(-1), format);
			assert.ok(messages.length < history.length);
		}
	}
});

test("failed turns are dropped but for the newest, and a run of them cannot fill the window", () => {
	const failures = Array.from({ length: 60 }, (_, n) => answer(prose(`partial${n}`, 400), { failed: true }));
	const requests = play("pi", timed([user("go"), ...steps(2, 100), ...failures]), { model });
	const { history, messages, report } = requests.at(-1);
	assert.deepEqual(messages, [...history.slice(0, 5), history.at(-1)]);
	assert.deepEqual([...kinds({ report })], ["drop"]);
	assertSound(requests);
});

test("a to-do list that the tool refused does not replace the one before", () => {
	const todo = (list, isError) => step({ id: list, name: "todo_write", args: { list }, text: "noted", isError });
	const turns = [user("go"), ...todo("older"), ...todo("newest"), ...todo("refused", true), ...steps(30, 900)];
	const calls = partsOf(pruned("pi", turns, { model }).messages, "call");
	assert.deepEqual(
		calls.filter((call) => call.name === "todo_write").map((call) => call.id),
		["newest"],
	);
});

test("cache markers that move on each request change neither the plan nor the ids, and never become five", () => {
	const turns = timed([user("go"), ...steps(30, 900)]);
	const plain = play("anthropic", turns, { model });
	assert.ok(batches(plain).length > 0);
	const unmarked = (messages) =>
		JSON.stringify(messages, (key, value) => (key === "cache_control" ? undefined : value));
	for (const { history, options, messages, report } of plain.slice(4)) {
		const marked = structuredClone(history);
		for (const message of marked.slice(-4)) message.content.at(-1).cache_control = { type: "ephemeral" };
		const output = prune(marked, options);
		assert.deepEqual(output.report, report);
		assert.equal(unmarked(output.messages), unmarked(messages));
		const sent = markCache(output.messages, output.report, { model: "claude-opus-4-5" });
		assert.equal(JSON.stringify(sent).match(/cache_control/g).length, 4);
		assert.deepEqual(validate(sent), []);
	}
});

test("a marker that turns a string into a block changes neither the plan nor the ids", () => {
	const history = write("anthropic", [
		user(prose("paste", 1500)),
		...steps(3, 900),
		user("next"),
		...steps(25, 900, { from: 3 }),
	]);
	const marked = structuredClone(history);
	const asBlocks = (text) => [{ type: "text", text, cache_control: { type: "ephemeral" } }];
	marked[0].content = asBlocks(marked[0].content);
	marked[2].content[0].content = asBlocks(marked[2].content[0].content);
	const [plain, output] = [prune(history, { model }), prune(marked, { model })];
	assert.ok(idsIn(textOf(plain.messages)).length > 0);
	assert.deepEqual(output.report, plain.report);
	assert.equal(sharedPrefix(plain.messages, output.messages), plain.messages.length);
});
