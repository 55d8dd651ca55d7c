import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { countTokens, digest, recall, recallTool } from "secateur";
import { idsIn, partsOf, textOf } from "./support/read.mjs";
import { pruned, recallWhole } from "./support/session.mjs";
import { answer, png, profile, prose, step, steps, system, timed, user } from "./support/turns.mjs";
import { ALL_FORMATS, deepFreeze, FORMATS, write } from "./support/write.mjs";

const READ = { id: "c1", name: "read", args: { path: "src/a.ts", limit: 20 }, text: "export const a = 1;\n" };
const idOf = (call, format = "pi") => idsIn(digest(write(format, [user("go"), ...step(call)])))[0];

describe("ids", () => {
	// They stand in stored sessions, so these values must never change.
	const PINNED = [
		[READ, "r442956841109"],
		[{ id: "c", name: "bash", args: {}, text: "naïve 汉字 👩‍👩‍👧" }, "r704125318479"],
		[
			{ id: "c", name: "calc", args: { b: [1.5, -0.25, 1e21, null, true], a: { z: "é" } }, text: "ok" },
			"r252954893521",
		],
	];

	test("are the same as ever, in every format", () => {
		for (const format of ALL_FORMATS) for (const [call, id] of PINNED) assert.equal(idOf(call, format), id, format);
		for (const format of FORMATS.filter((it) => !["openai-chat", "items"].includes(it)))
			assert.equal(idOf({ ...READ, images: [png(1)] }, format), "r214690772779", format);
		assert.equal(recall(write("pi", [user("Ship on Friday.")]), { id: "r898813023981" }).text, "Ship on Friday.");
	});

	test("depend on the tool, its arguments and the content", () => {
		const changes = [{}, { name: "view" }, { args: { path: "src/b.ts", limit: 20 } }, { text: `${READ.text} ` }];
		const images = [1, 2].map((n) => ({ images: [png(n)] }));
		assert.equal(new Set([...changes, ...images].map((change) => idOf({ ...READ, ...change }))).size, 6);
	});

	test("do not depend on position, call id, time, or how the arguments are spelt", () => {
		const moved = write("openai-chat", timed([user("other"), ...steps(3, 10), ...step({ ...READ, id: "c9" })]));
		moved.at(-2).tool_calls[0].function.arguments = '{ "limit": 20.0,\n "path": "src\\/a.ts" }';
		assert.equal(recall(moved, { id: idOf(READ) }).text, READ.text);
	});
});

describe("recall", () => {
	const long = prose("long", 30_000);
	const calls = [READ, { id: "c2", args: { command: "cat long" }, text: long }];
	const history = deepFreeze(write("pi", [user("Mind the Zebra crossing"), ...step(calls), ...steps(70, 30)]));
	const [id, longId] = calls.map((call) => idOf(call));

	test("returns an original exactly", () => {
		const hits = [{ id, index: 2 }];
		assert.deepEqual(recall(history, { id }), { found: true, text: READ.text, images: [], hits, page: 1, pages: 1 });
		assert.deepEqual(JSON.parse(recall(history, { id: `${id}.args` }).text), READ.args);
	});

	test("returns images with their type", () => {
		const call = { ...READ, images: [png(1)] };
		for (const format of ["pi", "anthropic", "gemini", "openai-responses", "ai-sdk", "langchain"])
			assert.deepEqual(recall(write(format, step(call)), { id: idOf(call) }).images, [
				{ mimeType: "image/png", data: png(1) },
			]);
	});

	test("returns a long one in bounded pages from 1, and says so", () => {
		const { pages } = recall(history, { id: longId });
		assert.ok(pages > 3);
		for (let page = 1; page <= pages; page++) {
			const answered = recall(history, { id: longId, page });
			assert.deepEqual([answered.page, answered.pages], [page, pages]);
			assert.ok(countTokens(answered.text) < 8000);
			assert.match(answered.note, RegExp(`${page} of ${pages}`));
		}
		assert.equal(recallWhole(history, longId).text, long);
	});

	test("searches the user's words, calls and results, in any case, and gives ids", () => {
		const found = (query) => recallWhole(history, idsIn(recall(history, { query }).text)[0]).text;
		assert.equal(found("zebra"), "Mind the Zebra crossing");
		assert.equal(found("crossing ZEBRA"), "Mind the Zebra crossing");
		assert.equal(found("const a = 1;"), READ.text);
		assert.match(recall(history, { query: "src/a.ts" }).text, RegExp(id));
		assert.equal(recall(history, { query: "giraffe" }).found, false);
	});

	test("pages the hits of a search", () => {
		const { pages } = recall(history, { query: "make part" });
		const texts = Array.from({ length: pages }, (_, at) => recall(history, { query: "make part", page: at + 1 }).text);
		assert.ok(pages > 1 && texts.every((text) => countTokens(text) < 2000));
		assert.equal(new Set(texts.flatMap(idsIn)).size, 70);
	});

	test("takes arguments as models give them", () => {
		const spellings = [JSON.stringify({ id }), { id: ` ${id} ` }, { id: `id ${id}` }, { id, query: "", page: null }];
		for (const args of [...spellings, { id, page: "1" }, { id, query: "zebra" }, { id, extra: {} }])
			assert.equal(recall(history, args).text, READ.text, JSON.stringify(args));
	});

	test("answers bad arguments with advice, not an error", () => {
		const pages = [0, -1, 1.5, 99, "two", Number.NaN, 1e99].map((page) => ({ id, page }));
		const ids = ["r000000000000", "", 5, {}, [], 5n, "x".repeat(1e6), "\ud83d"].map((it) => ({ id: it }));
		for (const args of [
			undefined,
			null,
			5,
			"",
			"{",
			[],
			{},
			{ query: " " },
			{ query: {} },
			() => {},
			...pages,
			...ids,
		]) {
			const { found, text, images } = recall(history, args);
			assert.deepEqual([found, images], [false, []]);
			assert.match(text, /\b(id|query|page)\b/);
			assert.ok(text.length < 500 && text.isWellFormed());
		}
	});
});

test("a stub says what it was, its size, its id and some names, and the call stays whole", () => {
	const text = `${prose("body", 900)} class FrameReader { parse_header() {} }`;
	const turns = [user("go"), ...step({ ...READ, text }), ...steps(14, 900)];
	const { history, messages } = pruned("pi", turns, { model: profile(20_000), preset: "careful", recall: "look_back" });
	assert.equal(messages[1], history[1]);
	const stub = partsOf(messages, "result")[0].text;
	for (const piece of [/read/, /\d{3} tokens/, /look_back/, /FrameReader/, RegExp(idOf({ ...READ, text }))])
		assert.match(stub, piece);
	assert.ok(countTokens(stub) < 100);
});

test("the recall tool is defined in each SDK's own shape", () => {
	const { name, description, parameters } = recallTool();
	assert.equal(name, "recall_history");
	assert.deepEqual(
		[parameters.type, ...Object.keys(parameters.properties)],
		["object", "id", "query", "lines", "page"],
	);
	const named = { name: "look_back", description };
	const shapes = {
		pi: { ...named, parameters },
		"ai-sdk": { ...named, inputSchema: parameters },
		anthropic: { ...named, input_schema: parameters },
		"openai-chat": { type: "function", function: { ...named, parameters } },
		"openai-responses": { type: "function", ...named, parameters, strict: false },
		gemini: { ...named, parametersJsonSchema: parameters },
		langchain: { ...named, schema: parameters },
		items: { ...named, parameters },
		"openai-agents": {
			...named,
			parameters: { ...parameters, required: [], additionalProperties: true },
			strict: false,
		},
		"bedrock-converse": { toolSpec: { ...named, inputSchema: { json: parameters } } },
	};
	for (const format of ALL_FORMATS) assert.deepEqual(recallTool({ format, name: "look_back" }), shapes[format]);
});

describe("digest", () => {
	const words = `Keep  the\ttabs,\n"quotes" & <b>markup</b> ${"汉".repeat(1900)}`;
	const paste = `${prose("PASTE", 2000)} END`;
	const failing = {
		id: "c2",
		args: { command: "cargo test" },
		text: "panic in FrameReader::parse_header",
		isError: true,
	};
	const opening = [system("rules"), user(words), ...step([READ, failing]), answer(prose("ANSWER", 2000)), user(paste)];
	const history = deepFreeze(write("pi", opening));

	test("holds the user's words, the whole answer, a line for each call, and names", () => {
		const text = digest(history);
		assert.ok(text.includes(words));
		assert.match(text, RegExp(`read.*src/a\\.ts.*${idOf(READ)}`));
		assert.match(text, RegExp(`bash.*cargo test.*failed.*${idOf(failing)}`, "i"));
		assert.match(text, /FrameReader/);
		assert.ok(text.includes(prose("ANSWER", 2000)));
	});

	test("gives a long paste whole while it fits, and then as head, id and tail", () => {
		assert.ok(digest(history).includes(paste));
		const [, id] = digest(history, { maxTokens: 4000 }).match(/PASTE[^<]*\[… (r\d{12}) …\][^<]*END/);
		assert.equal(recallWhole(history, id).text, paste);
	});

	test("names the recall tool only when told to", () => {
		assert.doesNotMatch(digest(history), /recall/i);
		assert.match(digest(history, { recall: true }), /recall_history/);
	});

	test("keeps to maxTokens, gives up the user's words last, and says what is left out", () => {
		const many = write("pi", [
			user("The task"),
			...steps(150, 40),
			user("A correction"),
			...steps(150, 40, { from: 150 }),
		]);
		for (const maxTokens of [150, 400, 1500]) {
			const text = digest(many, { maxTokens });
			assert.ok(countTokens(text) <= maxTokens, `${countTokens(text)} tokens`);
			assert.match(text, /The task[\s\S]*A correction/);
			assert.match(text, /left out/i);
		}
	});

	test("carries on an earlier digest that the host stored as its summary", () => {
		const stored = { role: "compactionSummary", summary: digest(history), tokensBefore: 9 };
		const text = digest([stored, ...write("pi", [user("Later words"), ...steps(2, 30)])]);
		for (const piece of [words, idOf(READ), "Later words"]) assert.ok(text.includes(piece));
		assert.equal(text.match(/<session-digest/g).length, 1);
	});

	test("only gains chapters in a request until it has enough to give up", () => {
		const chapters = (count) =>
			textOf(pruned("pi", [user("go"), ...steps(count, 12_000)], { model: profile(200_000) }).messages).match(
				/<session-digest[\s\S]*?<\/session-digest>/g,
			);
		const [earlier, later] = [chapters(12), chapters(20)];
		assert.ok(later.length > earlier.length);
		assert.deepEqual(later.slice(0, earlier.length), earlier);
	});
});
