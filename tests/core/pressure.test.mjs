// What gives way first, and what does not.

import assert from "node:assert/strict";
import { test } from "node:test";
import { prune, recall } from "secateur";
import { filler, step, user, work } from "./support/chat.mjs";
import { textOf } from "./support/read.mjs";
import { play } from "./support/session.mjs";
import * as turns from "./support/turns.mjs";

const format = "openai-chat";
const limits = { tokens: 20_000 };

for (const name of ["skill", "todo_write"]) {
	test(`a large result goes before the ${name} result beside it`, () => {
		const both = step([name, {}, filler(300)], ["bash", {}, filler(14_000)]);
		const history = [user("Go."), ...both, ...work(1, 7000)];
		const { messages, report } = prune(history, { format, limits, protect: { tools: ["skill"] } });
		assert.ok(report.fits && messages.includes(both[1]) && !messages.includes(both[2]));
	});
}

test("a request just under the limit still fits, though system text is planned rounded up", () => {
	for (const tokens of [98_000, 98_500, 99_500]) {
		const history = [{ role: "system", content: "Be careful." }, user(filler(tokens)), ...work(1, 30_000)];
		const { report } = prune(history, { format, limits: { tokens: 100_000 } });
		assert.ok(report.fits && report.tokensAfter <= 100_000, `${tokens}: ${report.tokensAfter} sent`);
	}
});

test("a new result that fits is not clipped for the digest's sake", () => {
	const history = [user("Go."), ...work(300, 100), ...work(1, 16_500)];
	const { messages, report } = prune(history, { format, limits });
	assert.ok(report.fits);
	assert.equal(messages.at(-1), history.at(-1));
});

test("a limit that cannot be met takes nothing that would not help", () => {
	const pixel = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";
	const history = [user([{ type: "image_url", image_url: { url: pixel } }])];
	const { messages, report } = prune(history, { format, limits: { tokens: 1 } });
	assert.equal(messages[0], history[0]);
	assert.equal(report.fits, false);
});

test("a page of dense text fits a 16k window whole", () => {
	const options = { format, model: { contextWindow: 16_000 } };
	const numbers = Array.from({ length: 30_000 }, (_, index) => (index * 7919) % 97).join(",");
	const history = [user("Go."), ...step(["read", { path: "a.csv" }, numbers])];
	const [id] = prune(history, options)
		.messages.at(-1)
		.content.match(/r\d{12}/);
	history.push(...step(["recall_history", { id, page: 2 }, recall(history, { id, page: 2 }).text]));
	assert.equal(prune(history, options).messages.at(-1), history.at(-1));
});

test("a tool that only reads to-dos does not take the plan's place", () => {
	const plan = step(["TodoWrite", { todos: ["ship"] }, "ok"]);
	const history = [user("Go."), ...plan, ...step(["todoist_get_tasks", {}, "none"]), ...work(120)];
	assert.ok(prune(history, { format }).messages.includes(plan[0]));
});

test("only a write that replaced the file supersedes its read", () => {
	const survives = (args, answer) => {
		const read = step(["read_file", { path: "a.ts" }, filler(2000)]);
		const history = [
			user("Go."),
			...work(30),
			...read,
			...step(["write_file", { path: "a.ts", ...args }, answer]),
			user("More."),
		];
		const timeOf = (_, index) => (index + 1 === history.length ? 3_600_000 : 1000);
		return prune(history, {
			format,
			timeOf,
			limits: { tokens: 60_000 },
			protect: { recentTokens: 10_000 },
		}).messages.includes(read[1]);
	};
	assert.deepEqual(
		[survives({}, "ok"), survives({}, "Error: EACCES"), survives({ mode: "append" }, "ok")],
		[false, true, true],
	);
});

for (const format of ["pi", "ai-sdk", "anthropic", "gemini", "langchain"]) {
	test(`${format}: a write that is flagged as failed supersedes nothing, whatever its words`, () => {
		const file = turns.prose("contents", 900);
		const afterWrite = (isError) => {
			const session = turns.timed([
				turns.user("Go."),
				...turns.steps(7, 900),
				...turns.step({ id: "r", name: "read", args: { path: "a.ts" }, text: file }),
				// The words are the same with and without the flag, and give no hint of a failure.
				...turns.step({ id: "w", name: "write", args: { path: "a.ts", content: "x" }, text: "Wrote a.ts", isError }),
				{ ...turns.user("More."), pause: 3_600_000 },
			]);
			const { messages, report } = play(format, session, { model: turns.profile(16_000) }).at(-1);
			return { isReadSent: textOf(messages).includes(file), reasons: report.edits.map((edit) => edit.reason) };
		};
		assert.deepEqual(afterWrite(true), { isReadSent: true, reasons: ["cold-cache"] });
		assert.deepEqual(afterWrite(false), { isReadSent: false, reasons: ["cold-cache", "superseded"] });
	});
}

test("timeOf is in ms, whatever its clock started from", () => {
	const { report } = prune([user("Go."), ...work(60)], { format, timeOf: (_, index) => 2e9 + index * 1000 });
	assert.ok(report.edits.every((edit) => edit.reason !== "cold-cache"));
});

test("of fresh results that cannot all fit, the first recalls stay whole", () => {
	const call = (name, label, tokens) => ({ id: label, name, args: { id: label }, text: turns.prose(label, tokens) });
	const wholeOf = (calls, recall = true) => {
		const conversation = [turns.user("Go."), ...turns.steps(20, 900), ...turns.step(calls)];
		const { messages, report } = play(format, conversation, { limits: { tokens: 12_000 }, recall }).at(-1);
		assert.ok(report.fits);
		const results = messages.slice(-calls.length).map((message) => textOf([message]));
		for (const [at, text] of results.entries())
			assert.ok(text === calls[at].text || /The whole is .*r\d{12}/.test(text));
		return calls.filter(({ text }) => results.includes(text)).map(({ id }) => id);
	};
	const pages = (name) => ["a", "b", "c", "d"].map((label) => call(name, label, 3600));
	assert.deepEqual(wholeOf(pages("recall_history")), ["a", "b"]);
	assert.deepEqual(wholeOf(pages("look_back"), "look_back"), ["a", "b"]);
	assert.deepEqual(wholeOf(pages("bash")), []);
	assert.deepEqual(wholeOf([call("bash", "log", 40_000), call("recall_history", "a", 3600)]), ["a"]);
});
