import assert from "node:assert/strict";
import { test } from "node:test";
import {
	applyChangeCacheSafely,
	Compactor,
	countMessage,
	markCache,
	noteRequest,
	prune,
	recall,
	validate,
} from "secateur";
import { idsIn, textOf } from "./support/read.mjs";
import { play, pruned } from "./support/session.mjs";
import { answer, mixed, png, profile, prose, step, steps, user } from "./support/turns.mjs";
import { deepFreeze, write } from "./support/write.mjs";

const format = "bedrock-converse";
const CLAUDE = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";
const POINT = { cachePoint: { type: "default" } };
const model = profile(16_000);
const turns = [user("go"), ...steps(25, 900)];
const bytesOf = (text, encoding) => new Uint8Array(Buffer.from(text, encoding));
const said = (role, ...content) => ({ role, content });
const blocksOf = (messages) => messages.flatMap(({ role, content }) => content.map((block) => [role, block]));
const rulesBroken = (messages, model = CLAUDE) => validate(messages, { format, model }).map(({ rule }) => rule);

function assertAlternates(messages) {
	assert.deepEqual(
		messages.map(({ role }) => role),
		messages.map((_, index) => (index % 2 === 0 ? "user" : "assistant")),
	);
}

test("each request alternates, and holds the blocks that it would hold apart", () => {
	for (const preset of ["careful", "balanced"]) {
		const apart = play(format, mixed(), { model, preset, alternateRoles: false });
		assert.ok(apart.at(-1).report.edits.length > 0);
		for (const [at, { messages, report }] of play(format, mixed(), { model, preset }).entries()) {
			assertAlternates(messages);
			assert.deepEqual(blocksOf(messages), blocksOf(apart[at].messages));
			assert.deepEqual(report.edits, apart[at].report.edits);
		}
	}
});

test("the format is detected with calls, and from text alone", () => {
	const chat = Array.from({ length: 30 }, (_, n) => [user(`question ${n}`), answer(prose(`a${n}`, 900))]).flat();
	for (const conversation of [turns, [...chat, user("and?")]]) {
		const { history, messages, report } = pruned(format, conversation, { model });
		assert.deepEqual(prune(history, { model }), { messages, report });
		assert.match(messages[0].content[0].text, /^<session-digest/);
		assert.deepEqual(rulesBroken(messages), []);
	}
});

test("the anchor's point follows the last chapter, and the next fold leaves all before it alone", () => {
	const requests = play(format, [user("go"), ...steps(90, 1500)], { model: profile(200_000) });
	const marked = requests.map(({ messages, report }) => markCache(deepFreeze(messages), report, { model: CLAUDE }));
	let folds = 0;
	for (const [at, messages] of marked.entries()) {
		assert.deepEqual(messages.at(-1).content.at(-1), POINT);
		assert.deepEqual(rulesBroken(messages), []);
		assert.deepEqual(markCache(messages, requests[at].report, { model: CLAUDE }), messages);
		const point = messages[0].content.findIndex((block) => block.cachePoint);
		if (at === 0 || point < 0 || !requests[at + 1]?.report.edits.some(({ isNew }) => isNew)) continue;
		if (!messages[0].content[0].text.startsWith("<session-digest")) continue;
		assert.deepEqual(messages[0].content.slice(point + 1), [{ text: "go" }]);
		assert.deepEqual(marked[at + 1][0].content.slice(0, point), messages[0].content.slice(0, point));
		folds++;
	}
	assert.ok(folds > 0);
});

test("a model that is not known to take cache points gets none", () => {
	const { messages, report } = pruned(format, turns, { model });
	for (const model of [undefined, "meta.llama3-3-70b-instruct-v1:0", "gpt-5.6-sol"])
		assert.deepEqual(markCache(messages, report, { model }), messages);
});

test("no point follows reasoning or a document that is no PDF", () => {
	const document = (format) => ({ document: { format, name: "notes", source: { bytes: bytesOf("a,b") } } });
	const thought = { reasoningContent: { redactedContent: bytesOf("sealed") } };
	const places = (last) => {
		const messages = [said("user", { text: "a" }), said("assistant", { text: "b" }, thought), last];
		const marked = markCache(messages, {}, { format, model: CLAUDE, ttl: "1h" });
		return marked.map(({ content }) => content.at(-1).cachePoint?.ttl);
	};
	assert.deepEqual(places(said("user", { text: "c" }, document("pdf"))), [undefined, undefined, "1h"]);
	assert.deepEqual(places(said("user", { text: "c" }, document("csv"))), ["1h", undefined, undefined]);
});

test("the caller's own cache points change no plan, and go with what they mark", () => {
	const history = write(format, turns);
	history[2].content.push({ text: "Mind the tests." });
	const plain = prune(history, { model });
	const marked = history.map((message) => ({ ...message, content: message.content.flatMap((it) => [it, POINT]) }));
	const { messages, report } = prune(marked, { model });
	assert.deepEqual(report, plain.report);
	const blocks = blocksOf(messages).map(([, block]) => block);
	assert.ok(blocks.every((block, at) => !block.cachePoint || (at > 0 && !blocks[at - 1].cachePoint)));
});

test("a note for one request joins the results before it, and the point goes between them", () => {
	const history = [...write(format, turns), said("user", { text: "It is noon." }), said("user", { text: "No files." })];
	const { messages, report } = prune(history, { model, transient: 2 });
	const marked = markCache(messages, report, { model: CLAUDE });
	assertAlternates(marked);
	assert.equal(report.transient, 1);
	assert.deepEqual(marked.at(-1).content.slice(1), [POINT, { text: "It is noon." }, { text: "No files." }]);
});

test("the asking for a note joins the user's turn that ends the request", () => {
	const requests = play(format, [user("go"), ...steps(40, 1500)], { model: profile(200_000), notes: {} });
	const { history, options, messages } = requests.find((it) => noteRequest(it.history, it.options));
	const asking = noteRequest(history, options).messages;
	assertAlternates(asking);
	assert.deepEqual(blocksOf(asking).slice(0, -1), blocksOf(messages));
});

test("Llama gets no text in a turn of results", () => {
	const work = (from) => steps(6, 900, { from, vary: (n) => (n === 1 ? { name: "keep" } : {}) });
	const conversation = [user("go"), ...work(0), answer("Done."), user("more"), ...work(10), ...work(20), ...work(30)];
	const options = { model: "meta.llama3-3-70b-instruct-v1:0", limits: { tokens: 9000 }, protect: { tools: ["keep"] } };
	const { messages } = pruned(format, conversation, options);
	assertAlternates(messages);
	assert.ok(textOf(messages).includes("out1x") && !textOf(messages).includes(prose("out3x", 900)));
	for (const { content } of messages) if (content[0].toolResult) assert.ok(content.every((it) => it.toolResult));
});

const long = prose("wanted", 3000);
for (const [name, block, expected] of [
	["JSON", { json: { log: long } }, { text: JSON.stringify({ log: long }) }],
	["a search result", { searchResult: { source: "a", title: "b", content: [{ text: long }] } }, { text: long }],
	["a document's text", { document: { name: "a", source: { text: long } } }, { text: long }],
	[
		"a document's bytes",
		{ document: { format: "md", name: "a", source: { bytes: bytesOf(long) } } },
		{ mimeType: "text/markdown", data: btoa(long) },
	],
	[
		"a video",
		{ video: { format: "mp4", source: { s3Location: { uri: "s3://bucket/a.mp4" } } } },
		{ mimeType: "video/mp4", url: "s3://bucket/a.mp4" },
	],
	[
		"an image",
		{ image: { format: "png", source: { bytes: bytesOf(png(1, { width: 1400, height: 1400 }), "base64") } } },
		{ mimeType: "image/png", data: png(1, { width: 1400, height: 1400 }) },
	],
]) {
	test(`${name} in a result gives way to a stub, and is recalled`, () => {
		const history = write(format, [user("go"), ...steps(12, 900)]);
		history[2].content[0].toolResult.content = [block];
		const { messages } = prune(deepFreeze(history), { preset: "careful", model: profile(14_000) });
		const [stub, ...others] = messages[2].content[0].toolResult.content;
		assert.deepEqual([Object.keys(stub), others], [["text"], []]);
		const { text, images } = recall(history, { id: idsIn(stub.text)[0] });
		const { mimeType, data, url } = images[0] ?? {};
		assert.deepEqual(JSON.parse(JSON.stringify(mimeType ? { mimeType, data, url } : { text })), expected);
	});
}

test("guarded text is the user's own, and cited text the model's", () => {
	const tokens = (block) => countMessage(said("user", block), { format });
	assert.equal(tokens({ guardContent: { text: { text: long, qualifiers: ["query"] } } }), tokens({ text: long }));
	const history = write(format, [user("x"), answer("x"), ...turns]);
	history[0].content = [{ guardContent: { text: { text: "Never touch the ledger." } } }];
	history[1].content = [{ citationsContent: { content: [{ text: "The ledger is read-only." }], citations: [] } }];
	const { messages, report } = prune(history, { model });
	assert.deepEqual(report.warnings, []);
	assert.match(messages[0].content[0].text, /Never touch the ledger\.[\s\S]*The ledger is read-only\./);
});

test("a citation goes once its source has gone, and its text stays", () => {
	const history = write(format, [user("read"), answer("Yes."), ...turns, answer("x"), user("so?")]);
	history[0].content.push({ document: { name: "a", source: { text: long }, citations: { enabled: true } } });
	const content = [{ text: "It says so." }];
	const citations = [{ location: { documentChar: { documentIndex: 0, start: 0, end: 6 } } }];
	history.at(-2).content = [{ citationsContent: { content, citations } }];
	assert.deepEqual(rulesBroken(history.slice(2)), ["citation-without-source"]);
	assert.deepEqual(prune(history, { model }).messages.at(-2).content, [{ citationsContent: { content } }]);
});

test("validate names what Converse refuses", () => {
	const [ask, reply] = [said("user", { text: "go" }), said("assistant", { text: "Yes." })];
	const [, call, result] = write(format, [user("go"), ...step({ id: "a", text: "" })]);
	const document = { document: { format: "pdf", name: "a", source: { bytes: bytesOf("%PDF") } } };
	for (const [messages, rules] of [
		[[ask, call, result], []],
		[[reply, ask], ["first-not-user"]],
		[[ask, ask], ["roles-not-alternating"]],
		[[ask, call, result, ask], ["roles-not-alternating"]],
		[[ask, call, ask], ["unanswered-call"]],
		[[said("user", { text: " " })], ["empty-text"]],
		[[said("user")], ["empty-message"]],
		[[said("user", document)], ["document-without-text"]],
		[[said("user", POINT, { text: "go" })], ["misplaced-breakpoint"]],
		[[ask, call, said("user", { text: "so" }, ...result.content)], ["text-before-result"]],
		[
			[
				said(
					"user",
					...Array(5)
						.fill([{ text: "a" }, POINT])
						.flat(),
				),
			],
			["too-many-breakpoints"],
		],
	])
		assert.deepEqual(rulesBroken(messages), rules);
});

test("an update joins the user's turn before it, whose blocks stay", () => {
	const before = deepFreeze(write(format, [user("go"), ...steps(1, 20)]));
	const history = applyChangeCacheSafely([...before], "mode: plan");
	const update = ["user", { text: "<context_update>mode: plan</context_update>" }];
	assert.deepEqual(blocksOf(history), [...blocksOf(before), update]);
	assertAlternates(history);
	assertAlternates(applyChangeCacheSafely([...before, said("assistant", { text: "Done." })], "mode: act"));
});

test("compacting again and again alternates, and keeps the budget and the first words", async () => {
	class Custom extends Compactor {
		summarize = () => prose("custom", 300);
	}
	const byModel = (compactor, history) => compactor.compactAsync(history, { summarize: () => prose("model", 300) });
	const builtIn = (compactor, history) => compactor.compact(history);
	for (const [Kind, compact] of [
		[Compactor, builtIn],
		[Compactor, byModel],
		[Custom, builtIn],
	]) {
		const compactor = new Kind({ maxTokens: 2000 });
		let history = write(format, [user("fix the build")]);
		for (let round = 0; round < 8; round++) {
			const work = [...steps(8, 300, { from: 100 * round }), answer("Done."), user(`more ${round}`)];
			history = await compact(compactor, deepFreeze([...history, ...write(format, work)]));
			assertAlternates(history);
			assert.deepEqual(history[0].content[0], { text: "fix the build" });
			assert.ok(history.reduce((sum, message) => sum + countMessage(message), 0) <= 2000, `round ${round}`);
			assert.equal(compactor.compact(history), history);
		}
	}
});
