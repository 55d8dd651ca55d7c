// What is remembered between calls is known by hashes, and most of its text is let go. Neither may show in a result.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { afterEach, test } from "node:test";
import { configure, digest, markCache, prune, recall } from "secateur";
import { assertRefused } from "./support/session.mjs";
import { mixed, profile, prose, steps, timed, user } from "./support/turns.mjs";
import { FORMATS, write } from "./support/write.mjs";

afterEach(() => configure());

test("conversations that take turns get the same results whatever the bound", () => {
	const conversations = FORMATS.map((format) => {
		const [turns, options] = [mixed(format), { model: profile(16_000), recall: true }];
		const timeOf = (message) => turns[message.turn].at;
		return { whole: write(format, turns), options: { ...options, format, timeOf } };
	});
	const ROUNDS = 6;
	function resultsWith(cacheBytes) {
		configure({ cacheBytes });
		const results = [];
		for (let round = 1; round <= ROUNDS; round++) {
			for (const { whole, options } of conversations) {
				const history = whole.slice(0, Math.ceil((whole.length * round) / ROUNDS));
				const { messages, report } = prune(history, options);
				const [id] = JSON.stringify(messages).match(/r\d{12}/) ?? [];
				const recalled = [{ id }, { query: "parser error" }].map((args) =>
					recall(history, args, { format: options.format }),
				);
				results.push({ messages, report, recalled, marked: markCache(messages, report, { model: "claude-opus-4-5" }) });
			}
		}
		return results;
	}
	const expected = resultsWith(0);
	assert.ok(expected.some(({ recalled }) => recalled[0].found));
	// The first holds only some of them.
	for (const cacheBytes of [9e6, undefined]) assert.deepEqual(resultsWith(cacheBytes), expected, `${cacheBytes}`);
});

const longTask = (name) => write("anthropic", timed([user(`Build ${name}.`), ...steps(150, 400)]));
const OPTIONS = { format: "anthropic", model: profile(32_000), recall: true };

/** So many that the text of any other history is let go. */
function pruneOthers() {
	for (let other = 0; other < 4; other++) prune([{ role: "user", content: `Hello, ${other}.` }]);
}

test("what the caller says of old messages counts, after their text was let go", () => {
	const history = longTask("it");
	const timeOf = (_, index) => 1e12 + index * 1000 + (index >= 80 ? 3_600_000 : 0);
	const variants = [
		{},
		{ protect: { messages: (_, index) => index === 20 } },
		{ protect: { messages: (_, index) => index === 22 } },
		{},
		{ timeOf },
		{ timeOf, warmedAt: [1e12 + 3_650_000] },
		{ tools: { bash: "read" } },
		{},
		{ transient: 40 },
	].map((variant) => ({ ...OPTIONS, ...variant }));
	const results = variants.map((options) => {
		pruneOthers();
		return prune(history, options);
	});
	configure({ cacheBytes: 0 });
	for (const [at, options] of variants.entries()) {
		assert.deepEqual(results[at], prune(history, options), `variant ${at}`);
		assert.notDeepEqual(results[at], results[at - 1], `variant ${at} changes nothing`);
	}
});

test("a request a step longer brings in the text that is sent, and not what was folded", (t) => {
	const history = longTask("this");
	const encodeInto = t.mock.method(TextEncoder.prototype, "encodeInto");
	const resultsEncodedFor = (length, options) => {
		pruneOthers();
		encodeInto.mock.resetCalls();
		prune(history.slice(0, length), options);
		return encodeInto.mock.calls.filter((call) => call.arguments[0].startsWith("out")).length;
	};
	assert.equal(resultsEncodedFor(history.length - 4, OPTIONS), 148);
	assert.ok(resultsEncodedFor(history.length - 2, OPTIONS) < 70);
	assert.ok(resultsEncodedFor(history.length, { ...OPTIONS, notes: { n0123456789abcdef: "A note." } }) < 70);
	configure({ cacheBytes: 0 });
	resultsEncodedFor(history.length, OPTIONS);
	assert.equal(resultsEncodedFor(history.length, OPTIONS), 150);
});

test("a new outcome function brings in only its own tool's results, unless it answers otherwise", (t) => {
	const history = longTask("this");
	const encodeInto = t.mock.method(TextEncoder.prototype, "encodeInto");
	const prunedWith = (tool, line) => {
		pruneOthers();
		encodeInto.mock.resetCalls();
		const { messages } = prune(history, { ...OPTIONS, tools: { [tool]: { outcome: () => line } } });
		const results = encodeInto.mock.calls.filter((call) => call.arguments[0].startsWith("out")).length;
		return { results, hasLine: JSON.stringify(messages).includes("my line") };
	};
	prunedWith("deploy", "my line");
	assert.ok(prunedWith("deploy", "my line").results < 70);
	const lines = ["my line", "my line", undefined, undefined, "my line"];
	for (const line of lines) assert.equal(prunedWith("bash", line).hasLine, line !== undefined);
	assert.equal(prunedWith("deploy", "my line").hasLine, false);
});

/** Runs in a process of its own. Edits a message in place, and has recall show what the wasm then takes it to be. */
async function editInPlace({ hasBuffer }) {
	const assert = await import("node:assert/strict");
	if (!hasBuffer) delete globalThis.Buffer;
	const { digest, recall } = await import("secateur");
	const output = { type: "text", value: "" };
	const image = { type: "image", image: new Uint8Array(40_000), mediaType: "image/png" };
	const history = [
		{ role: "user", content: [image] },
		{ role: "assistant", content: [{ type: "tool-call", toolCallId: "1", toolName: "fetch", input: {} }] },
		{ role: "tool", content: [{ type: "tool-result", toolCallId: "1", toolName: "fetch", output }] },
		...Array.from({ length: 20 }, (_, at) => ({ role: at % 2 ? "user" : "assistant", content: `Message ${at}` })),
	];
	const seen = new Set();
	const assertNew = (what) => {
		// An id is a hash of all the content.
		const ids = digest(history, { recall: true }).match(/r\d{12}/g);
		assert.ok(!seen.has(ids.join()), `${what} was missed`);
		seen.add(ids.join());
		return ids;
	};
	// Each pair has the same low byte, or is the same as UTF-8.
	const letters = ["b", "\u0162", "\u00e9", "\u4ee9", "\ud800", "\ud801"];
	for (const filler of ["a ", "\u4e2d "]) {
		for (const length of [2, 40, 41, 16_384, 16_385, 33_000]) {
			const text = filler.repeat(length).slice(0, length);
			const places = new Set([0, 16_383, 16_384, length - 1].filter((at) => at < length));
			for (const at of length === 2 && filler !== "a " ? [] : places) {
				for (const letter of letters) {
					output.value = text.slice(0, at) + letter + text.slice(at + 1);
					const [, id] = assertNew(`${JSON.stringify(letter)} at ${at} of ${length}`);
					if (length < 100) assert.equal(recall(history, { id }).text, output.value);
				}
			}
		}
	}
	for (const at of [0, 16_383, 16_384, 39_999]) {
		image.image[at]++;
		assertNew(`byte ${at}`);
	}
}

for (const hasBuffer of [true, false]) {
	test(`an edit of any one character is seen, ${hasBuffer ? "with" : "without"} Node's Buffer`, () => {
		execFileSync(process.execPath, ["-e", `(${editInPlace})(${JSON.stringify({ hasBuffer })})`]);
	});
}

test("a long text that is mostly not ASCII comes back exactly", () => {
	const text = `${"\u4e2d".repeat(4095)}\u{1f600}${"\u6587".repeat(300)}`;
	const history = write("anthropic", timed([user("Go."), ...steps(1, 10, { vary: () => ({ text }) })]));
	const [id] = digest(history, { recall: true }).match(/r\d{12}/);
	assert.equal(recall(history, { id }).text, text);
});

test("a plan is not taken up again where only a title or the meaning of a tool differs", () => {
	const reading = steps(40, 300, {
		vary: () => ({ args: { command: "cat AGENTS.md" } }),
		reply: (n) => ({ text: prose(`s${n}`, 250) }),
	});
	const work = write("anthropic", [user("Build it."), ...reading]);
	const source = { type: "text", media_type: "text/plain", data: prose("offer", 400) };
	const titled = (title) => work.toSpliced(3, 0, { role: "user", content: [{ type: "document", title, source }] });
	const options = { format: "anthropic", model: profile(8000), recall: true };
	for (const [before, history, more] of [
		[titled("Offer one"), titled("Offer two"), {}],
		[work, work, { tools: { bash: "rules" } }],
	]) {
		configure();
		const earlier = prune(before, options).messages;
		const warm = prune(history, { ...options, ...more }).messages;
		configure({ cacheBytes: 0 });
		assert.deepEqual(warm, prune(history, { ...options, ...more }).messages);
		assert.notDeepEqual(warm, earlier);
	}
});

test("configure refuses what is no number of bytes", () => {
	for (const cacheBytes of [-1, Number.NaN, "64mb", true, {}, [1]]) {
		assertRefused(
			() => configure({ cacheBytes }),
			"invalid-option",
			/`cacheBytes` must be a number of bytes from 0, not /,
		);
	}
	assertRefused(() => configure({ cachebytes: 1 }), "invalid-option", /unknown option `cachebytes`/);
	assertRefused(() => configure(1e6), "invalid-option", /must be an object, not 1000000/);
	for (const cacheBytes of [0.5, 2 ** 40, Number.POSITIVE_INFINITY]) {
		configure({ cacheBytes });
		assert.equal(prune([{ role: "user", content: "Hello." }]).messages.length, 1);
	}
});
