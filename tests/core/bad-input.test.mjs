import assert from "node:assert/strict";
import { test } from "node:test";
import { countMessage, digest, markCache, prune, recall, recallTool, SecateurError, validate } from "secateur";
import { assertRefused, fresh } from "./support/session.mjs";
import { profile, steps, user } from "./support/turns.mjs";
import { ALL_FORMATS, write } from "./support/write.mjs";

const model = profile(16_000);
const sample = (format = "pi") => write(format, [user("go"), ...steps(16, 900)]);
const CALLS = {
	prune: (history, options) => prune(history, { model, ...options }),
	validate,
	digest,
	recall: (history, options) => recall(history, { query: "out3x" }, options),
	markCache: (history, options) => markCache(history, { cacheAnchor: 2 }, options),
};

function nested(depth) {
	let value = {};
	for (let level = 0; level < depth; level++) value = { value };
	return value;
}

test("an empty history comes back empty", () => {
	const { messages, report } = prune([]);
	assert.deepEqual([messages, report.edits, report.tokensAfter, report.fits], [[], [], 0, true]);
	assert.deepEqual([validate([]), markCache([], report), recall([], { query: "x" }).found], [[], [], false]);
});

test("a history that is not an array is refused", () => {
	for (const call of Object.values(CALLS))
		for (const history of [undefined, null, "hi", { messages: [] }, new Set()])
			assertRefused(() => call(history), "invalid-message", /array/);
});

for (const format of ALL_FORMATS) {
	test(`${format}: a malformed message passes through or is refused by its index, and the next call works`, () => {
		const expected = CALLS.prune(sample(format), { format });
		const body = (message) => ["parts", "output", "arguments"].find((key) => key in message) ?? "content";
		const unreadable = () => {
			throw new Error("unreadable");
		};
		const spoilers = [
			...[null, undefined, 7, "text", [], {}, () => {}].map((value) => () => value),
			...[undefined, null, 7, true, {}, [null, 7, []], [{ type: "text" }], [{ type: "text", text: 7 }]].map(
				(value) => (message) => ({ ...message, [body(message)]: value }),
			),
			(message) => Object.defineProperty({ ...message }, body(message), { get: unreadable, enumerable: true }),
		];
		const whole = sample(format);
		for (const spoil of spoilers) {
			for (const index of [0, 3, 4, 32]) {
				const history = whole.with(index, spoil(whole[index]));
				for (const [name, call] of Object.entries(CALLS)) {
					try {
						const { messages } = call(history, { format });
						if (messages && index === 32) assert.equal(messages.at(-1), history[32]);
					} catch (error) {
						assert.ok(error instanceof SecateurError, `${name}: ${error.stack}`);
						assert.match(
							`${error.code} ${error.message}`,
							RegExp(`^(invalid-message|mixed-formats|unsupported-format).* ${index}\\b`),
						);
					}
				}
			}
		}
		assert.deepEqual(CALLS.prune(sample(format), { format }), expected);
	});
}

test("a cycle or deep nesting is refused where it is read, and not walked elsewhere", () => {
	const cycle = {};
	cycle.children = [cycle, cycle];
	for (const value of [cycle, nested(300), nested(100_000)]) {
		const history = sample();
		history[2].details = value;
		assert.ok(CALLS.prune(history).report.edits.length > 0);
		history[3].content[0].arguments = value;
		for (const call of [CALLS.prune, validate, digest])
			assert.throws(() => call(history), { name: "SecateurError", message: /message 3\b.*(cycle|nest|deep)/ });
	}
	const history = sample();
	history[3].content[0].arguments = nested(200);
	assert.ok(CALLS.prune(history).report.fits);
});

test("a getter on a field that is not read is never called", () => {
	const history = sample();
	Object.defineProperty(history[2], "lazy", { enumerable: true, get: () => assert.fail("it was read") });
	assert.deepEqual(prune(history).report.edits, []);
});

test("a history past 512 MB is refused", () => {
	const content = "x".repeat(2 ** 24);
	const history = Array.from({ length: 33 }, () => ({ role: "user", content }));
	assertRefused(() => prune(history), "too-large", /512/);
	assert.ok(CALLS.prune(sample()).report.fits);
});

test("a message that was changed in place is read again", () => {
	const history = sample();
	const options = { model: profile(20_000), preset: "careful" };
	const changes = [
		() => Object.assign(history[2].content[0], { text: history[2].content[0].text.replace("out0x", "OUT0x") }),
		() => Object.assign(history[3].content[0].arguments, { command: "make other" }),
		() => history.splice(5, 2),
		() => history.at(-1).content.push({ type: "text", text: "more" }),
	];
	const outputs = [prune(history, options), ...changes.map((change) => change() && prune(history, options))];
	assert.equal(new Set(outputs.map(({ messages, report }) => JSON.stringify([messages, report]))).size, 5);
	assert.deepEqual(outputs.at(-1), fresh().prune(history, options));
});

const BAD_NUMBERS = [-1, Number.NaN, "5", true, {}, 5n];
const BAD_OPTIONS = {
	presett: ["lean"],
	format: ["openai", 3],
	preset: ["fast", 1, {}],
	model: [5, true, []],
	recall: [1, "", "two words", {}],
	protect: [5, ["read"]],
	limits: [5000],
	overhead: [5000],
	timeOf: [5, "timestamp"],
	usageOf: [5, { input: 5, output: 5 }],
	warmedAt: [5, [Number.NaN], [-1], ["noon"]],
	"protect.tool": [["read"]],
	"protect.tools": ["read", [1]],
	"protect.recentTokens": BAD_NUMBERS,
	"limits.token": [5],
	"limits.tokens": BAD_NUMBERS,
	"limits.bytes": BAD_NUMBERS,
	"limits.images": BAD_NUMBERS,
	"overhead.tokens": BAD_NUMBERS,
	"overhead.bytes": BAD_NUMBERS,
	"model.contextWindw": [5],
	"model.contextWindow": [0, ...BAD_NUMBERS],
	"model.cost.input": BAD_NUMBERS,
	"model.cost.cachRead": [1],
	"model.cache.kind": ["exact"],
	"model.cache.ttlSeconds": BAD_NUMBERS,
	"model.boundReasoning": ["yes"],
};

for (const [path, values] of Object.entries(BAD_OPTIONS)) {
	test(`a bad \`${path}\` is refused by name`, () => {
		for (const value of values) {
			const options = path.split(".").reduceRight((inner, key) => ({ [key]: inner }), value);
			assertRefused(() => prune([], options), "invalid-option", RegExp(path.split(".").at(-1)));
		}
	});
}

test("the other functions refuse bad options too", () => {
	const calls = [
		...Object.values(CALLS),
		(_, options) => recallTool(options),
		(_, options) => countMessage({}, options),
	];
	for (const call of calls) {
		assertRefused(() => call([], { formt: "pi" }), "invalid-option", /formt/);
		assertRefused(() => call([], { format: "xml" }), "invalid-option", /format.*anthropic/);
	}
	for (const options of ["lean", 5, []]) assertRefused(() => prune([], options), "invalid-option", /options/);
	assertRefused(() => digest([], { maxTokens: -1 }), "invalid-option", /maxTokens/);
	assertRefused(() => recallTool({ name: "two words" }), "invalid-option", /name/);
	assertRefused(() => prune(sample(), { timeOf: (message) => message.no.such }), "invalid-option", /timeOf/);
});

test("options that are undefined, infinite or fractional are taken", () => {
	const history = sample();
	const unset = { format: undefined, model: undefined, limits: { tokens: undefined }, protect: undefined };
	assert.deepEqual(prune(history, unset), prune(history));
	assert.deepEqual(
		prune(history, { model, limits: { tokens: Infinity }, protect: { recentTokens: Infinity } }).messages,
		history,
	);
	assert.ok(prune(history, { limits: { tokens: 10_000 / 3 } }).report.tokensAfter <= 3333);
});
