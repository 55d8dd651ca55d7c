// What a provider wants to find together or in place, on every request of a session.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { markCache, prune, validate } from "secateur";
import { assertAccepted, assertAlternates, assertInPlace } from "./support/provider.mjs";
import { textOf } from "./support/read.mjs";
import { answer, png, profile, prose, step, steps, system, user } from "./support/turns.mjs";
import { FORMATS, write } from "./support/write.mjs";

const CLAUDE = "claude-opus-4-5";
const CLAUDES_FORMATS = ["anthropic", "ai-sdk", "langchain"];
const limits = { tokens: 12_000 };
const rules = (messages, options) => validate(messages, options).map(({ rule }) => rule);
const at = (messages, text) => messages.findIndex((message) => JSON.stringify(message).includes(text));
const isReply = (message) =>
	["assistant", "model"].includes(message.role) ||
	["ai", "function_call", "program", "program_output"].includes(message.type);
const say = (format, role, content) =>
	format === "langchain" ? { type: { assistant: "ai", user: "human" }[role] ?? role, content } : { role, content };
const work = (format, count, from = 0) => write(format, steps(count, 900, { from }));

/** Each request of the session. Every one is valid, and extends the one before unless it says that it does not. */
function requests(history, options) {
	const all = [];
	for (let end = 1; end <= history.length; end++) {
		if (isReply(history[end - 1]) || (end < history.length && !isReply(history[end]))) continue;
		const { messages, report } = prune(history.slice(0, end), options);
		assert.deepEqual(rules(messages, { format: options.format, model: options.model }), [], `request at ${end}`);
		assert.ok(report.fits, `request at ${end} fits`);
		assertInPlace(messages);
		const last = all.at(-1) ?? [];
		if (!report.edits.some((edit) => edit.isNew)) assert.deepEqual(messages.slice(0, last.length), last);
		all.push(messages);
	}
	assert.ok(at(all.at(-1), "<session-digest") >= 0, "something was folded");
	return all;
}

describe("a compaction block", () => {
	const block = (format, text, signature) =>
		format === "ai-sdk"
			? { type: "text", text, providerOptions: { anthropic: { type: "compaction", signature } } }
			: { type: "compaction", content: text, signature };

	for (const format of CLAUDES_FORMATS) {
		const options = { format, model: CLAUDE, limits };
		const summary = (name, signature) => say(format, "assistant", [block(format, prose(name, 600), signature)]);
		const go = (text) => say(format, "user", text);

		test(`that is signed stays first and whole in ${format}`, () => {
			const history = [summary("SUMMARY", "sig"), go("go"), ...work(format, 40)];
			for (const messages of requests(history, options)) assert.equal(messages[0], history[0]);
			assert.deepEqual(rules([go("go"), ...history.slice(0, 2)], { format }), ["compaction-misplaced"]);
		});

		test(`hides neither the digest of later steps nor the ask in ${format}`, () => {
			const [older, newer] = [summary("OLDER"), summary("NEWER")];
			const history = [go("one"), older, go("two"), ...work(format, 20), newer, go("three"), ...work(format, 30, 20)];
			const messages = requests(history, options).at(-1);
			assert.equal(messages[0], newer);
			assert.equal(at(messages, "<session-digest"), 1);
			assert.ok(!messages.includes(older));
		});
	}

	test("that LangChain has wrapped as a non-standard block leads the request too", () => {
		const format = "langchain";
		const wrapped = say(format, "assistant", [{ type: "non_standard", value: block(format, "SUMMARY") }]);
		const history = [say(format, "user", "one"), wrapped, say(format, "user", "two"), ...work(format, 30)];
		const messages = requests(history, { format, model: CLAUDE, limits }).at(-1);
		assert.deepEqual([messages.indexOf(wrapped), at(messages, "<session-digest")], [0, 1]);
	});

	test("of OpenAI's comes before the digest of later steps", () => {
		const format = "openai-responses";
		const item = { type: "compaction", encrypted_content: "opaque" };
		const history = [{ role: "user", content: "go" }, ...work(format, 3), item, ...work(format, 30, 3)];
		const { messages } = prune(history, { format, limits });
		assert.deepEqual([messages.indexOf(item), at(messages, "<session-digest")], [0, 1]);
	});

	test("that failed does not lead the request", () => {
		const failed = { role: "assistant", content: [{ type: "compaction", content: null }] };
		const history = [
			{ role: "user", content: "go" },
			failed,
			{ role: "user", content: "on" },
			...work("anthropic", 30),
		];
		assert.equal(at(prune(history, { format: "anthropic", limits }).messages, "<session-digest"), 0);
	});
});

describe("system text in mid-conversation", () => {
	for (const format of CLAUDES_FORMATS) {
		const [ask, told] = [(text) => say(format, "user", text), (text) => say(format, "system", text)];

		test(`stays between a user turn and a reply, in its order, in ${format}`, () => {
			const pinned = say(format, "assistant", "Pinned.");
			const history = [ask("one"), ...work(format, 2), told("FIRST"), pinned, ask("two"), told("SECOND")];
			history.push(...work(format, 20, 2), say(format, "assistant", "Done."), ask("three"), ...work(format, 20, 22));
			const protect = { messages: (message) => message === pinned };
			const messages = requests(history, { format, model: CLAUDE, limits, protect }).at(-1);
			const texts = messages.filter((it) => (it.role ?? it.type) === "system").map((it) => it.content);
			assert.deepEqual(texts, ["FIRST", "SECOND"]);
		});

		test(`is reported anywhere else in ${format}`, () => {
			const options = { format, model: CLAUDE };
			assert.deepEqual(rules([ask("a"), told("b"), ask("c")], options), ["system-misplaced"]);
			assert.deepEqual(rules([ask("a"), say(format, "assistant", "b"), told("c")], options), ["system-misplaced"]);
		});
	}

	test("takes no breakpoint if it lasts one turn", () => {
		const spellings = {
			anthropic: { clear_at: "next_user_message" },
			"ai-sdk": { providerOptions: { anthropic: { clearAt: "next_user_message" } } },
		};
		for (const [format, scope] of Object.entries(spellings)) {
			const history = [say(format, "user", "go"), { role: "system", content: "Mind.", ...scope }];
			const marked = markCache(history, { format }, { model: CLAUDE });
			assert.equal(marked[1], history[1]);
			assert.match(JSON.stringify(marked[0]), /ephemeral/);
		}
	});
});

describe("a program", () => {
	const inAnthropicsBlocks = (format) => ({
		start: say(format, "assistant", [{ type: "server_tool_use", id: "srvtoolu_1", name: "code_execution", input: {} }]),
		call: (id, text) => [
			say(format, "assistant", [
				{ type: "tool_use", id, name: "run", input: { id }, caller: { type: "code_execution", tool_id: "srvtoolu_1" } },
			]),
			...write(format, step({ id, text })).slice(1),
		],
		end: say(format, "assistant", [{ type: "code_execution_tool_result", tool_use_id: "srvtoolu_1", content: "ok" }]),
	});
	const inAiSdk = (providerOptions) => {
		const program = { toolCallId: "srvtoolu_1", toolName: "code" };
		return {
			start: { role: "assistant", content: [{ type: "tool-call", ...program, input: {}, providerExecuted: true }] },
			call: (id, text) => [
				{
					role: "assistant",
					content: [{ type: "tool-call", toolCallId: id, toolName: "run", input: {}, providerOptions }],
				},
				...write("ai-sdk", step({ id, text })).slice(1),
			],
			end: { role: "assistant", content: [{ type: "tool-result", ...program, output: { type: "json", value: 1 } }] },
		};
	};
	const caller = { type: "program", caller_id: "srvtoolu_1" };
	const spellings = [
		["anthropic", inAnthropicsBlocks("anthropic")],
		["langchain", inAnthropicsBlocks("langchain")],
		["ai-sdk", inAiSdk({ anthropic: { caller: { type: "code_execution", toolId: "srvtoolu_1" } } })],
		["ai-sdk", inAiSdk({ openai: { caller: { type: "program", callerId: "srvtoolu_1" } } })],
		[
			"openai-responses",
			{
				start: { type: "program", call_id: "srvtoolu_1", code: "loop()" },
				call: (call_id, output) => [
					{ type: "function_call", call_id, name: "run", arguments: "{}", caller },
					{ type: "function_call_output", call_id, output, caller },
				],
				end: { type: "program_output", call_id: "srvtoolu_1", result: "ok" },
			},
		],
	];

	for (const [index, [format, { start, call, end }]] of spellings.entries()) {
		const calls = Array.from({ length: 25 }, (_, n) => call(`inner${n}`, prose(`row${n}`, 900)));
		const running = [say(format, "user", "go"), ...work(format, 12), start, ...calls.flat()];

		test(`stays with all its calls while it runs, and goes with them, in spelling ${index} (${format})`, () => {
			const whole = prune(running, { format, protect: { recentTokens: 2000 } }).messages;
			assert.deepEqual(whole.slice(-51), running.slice(-51));

			const { messages, report } = prune(running, { format, limits });
			assert.ok(report.fits && messages.includes(start) && calls.every(([it]) => messages.includes(it)));

			const later = [...running, end, say(format, "user", "next"), ...work(format, 30, 12)];
			for (let length = running.length + 2; length <= later.length; length += 2) {
				const sent = prune(later.slice(0, length), { format, limits }).messages;
				assert.equal(new Set([start, end, ...calls.map(([it]) => it)].map((it) => sent.includes(it))).size, 1);
				assertInPlace(sent);
			}
			assert.ok(!prune(later, { format, limits }).messages.includes(start));
		});

		test(`comes back when it calls after it was folded, in spelling ${index} (${format})`, () => {
			const paused = [say(format, "user", "go"), start, ...calls[0], say(format, "user", "wait"), ...work(format, 30)];
			assert.ok(!prune(paused, { format, limits }).messages.includes(start));
			const { messages } = prune([...paused, ...calls[1]], { format, limits });
			assert.ok(messages.includes(start) && messages.includes(calls[0][0]));
			assert.deepEqual([...new Set(rules([running[0], ...calls[0]], { format }))], ["call-without-program"]);
		});
	}
});

describe("a citation", () => {
	const text = prose("paper", 3000);
	const byPosition = { type: "char_location", document_index: 0, cited_text: "paper" };
	const cited = (format, citation) =>
		format === "ai-sdk"
			? { type: "text", text: "CLAIM", providerOptions: { anthropic: { citations: [citation] } } }
			: { type: "text", text: "CLAIM", citations: [citation] };
	const document = { type: "document", source: { type: "text", media_type: "text/plain", data: text } };
	const found = { type: "search_result", source: "s", title: "t", content: [{ type: "text", text }] };
	const sources = [
		["anthropic", document, byPosition],
		["anthropic", found, { type: "search_result_location", search_result_index: 0, cited_text: "paper" }],
		["langchain", document, byPosition],
		["ai-sdk", { type: "file", mediaType: "text/plain", data: { type: "text", text } }, byPosition],
	];

	for (const [format, source, citation] of sources) {
		test(`of a ${source.type} is sent with it, and not without it, in ${format}`, () => {
			const claim = say(format, "assistant", [cited(format, citation)]);
			const history = [say(format, "user", [source]), say(format, "assistant", "ok"), say(format, "user", "go")];
			history.push(...work(format, 4), claim, say(format, "user", "more"), ...work(format, 8, 4));
			const protect = { messages: (message) => message === claim };
			const all = requests(history, { format, model: CLAUDE, limits, protect }).slice(6);
			const states = all.map((sent) => [sent.includes(history[0]), at(sent, "cited_text") >= 0].join());
			assert.deepEqual([...new Set(states)], ["true,true", "false,false"]);
			assert.ok(all.at(-1).some((message) => message.content[0]?.text === "CLAIM"));
			assert.deepEqual(rules(history.slice(2), { format, model: CLAUDE }), ["citation-without-source"]);
		});
	}

	test("finds its source inside LangChain's non-standard block", () => {
		const format = "langchain";
		const fetched = { type: "web_fetch_tool_result", content: { type: "web_fetch_result", content: document } };
		const searched = { type: "web_search_tool_result", content: [{ type: "web_search_result", url: "u" }] };
		const ask = say(format, "user", "go");
		for (const [value, citation] of [
			[fetched, byPosition],
			[searched, { type: "web_search_result_location", url: "u" }],
		]) {
			const rulesWith = (...blocks) =>
				rules([ask, say(format, "assistant", [...blocks, cited(format, citation)]), ask], { format, model: CLAUDE });
			assert.deepEqual([rulesWith({ type: "non_standard", value }), rulesWith()], [[], ["citation-without-source"]]);
		}
	});

	test("of the web stays if its search is in the same message, and goes with an earlier search", () => {
		const search = (url) => [
			{ type: "server_tool_use", id: `srvtoolu_${url}`, name: "web_search", input: {} },
			{ type: "web_search_tool_result", tool_use_id: `srvtoolu_${url}`, content: [{ type: "web_search_result", url }] },
		];
		const claim = (url) => cited("anthropic", { type: "web_search_result_location", url });
		const reply = { role: "assistant", content: [...search("new"), claim("new"), claim("old")] };
		const ask = { role: "user", content: "go" };
		const history = [
			ask,
			{ role: "assistant", content: search("old") },
			{ ...ask },
			...work("anthropic", 30),
			reply,
			ask,
		];
		const { content } = prune(history, { format: "anthropic", limits }).messages.at(-2);
		assert.deepEqual(content.slice(2), [claim("new"), { type: "text", text: "CLAIM" }]);
	});
});

describe("roles alternate", () => {
	const turns = [
		user("ASK one"),
		...steps(15, 900),
		answer("Planned."),
		user("ASK two \ud83d"),
		...steps(15, 900, { from: 15 }),
	];

	for (const format of FORMATS) {
		test(`where the caller asks for it, in ${format}`, () => {
			const { messages } = prune(write(format, [system("rules"), ...turns]), { format, limits, alternateRoles: true });
			assertAccepted(format, messages);
			assertAlternates(messages);
			assert.match(textOf(messages), /<session-digest[\s\S]*ASK one[\s\S]*ASK two \ud83d/);
		});
	}

	const format = "openai-chat";
	const plain = write(format, [user("go"), ...steps(30, 900)]);

	test("by default for the models that insist, and for no other", () => {
		const opening = (options) => prune(plain, { format, limits, ...options }).messages[1].role;
		for (const model of ["mistral-large-latest", "mistralai/Devstral-Small", "pixtral-12b", "gemma3:27b"])
			assert.equal(opening({ model }), "assistant", model);
		assert.equal(opening({ model: "gpt-5" }), "user");
		assert.equal(opening({ model: "mistral-large-latest", alternateRoles: false }), "user");
		const unjoined = prune(plain, { format, limits }).messages;
		assert.ok(rules(unjoined, { format, model: "devstral-2512" }).includes("roles-not-alternating"));
	});

	test("when the ask is only an image", () => {
		const image = { type: "image_url", image_url: { url: `data:image/png;base64,${png(1)}` } };
		const history = [{ role: "user", content: [image] }, ...plain.slice(1)];
		const { messages } = prune(history, { format, limits, alternateRoles: true });
		assertAlternates(messages);
		assert.equal(messages[0].content[0], image);
		assert.match(messages[0].content[1].text, /^<session-digest/);
	});

	test("after a host's summary", () => {
		const history = [{ role: "compactionSummary", summary: "Earlier." }, ...write("pi", turns.slice(1))];
		const { messages } = prune(history, { model: profile(16_000), alternateRoles: true });
		assertAlternates(messages);
		assert.match(messages[0].summary, /^Earlier\.\n\n<session-digest/);
	});
});
