import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { SecateurError, validate } from "secateur";
import { replay } from "secateur/replay";
import * as made from "./fixtures.mjs";

const { jsonLines, text } = made;
const HOSTS = { pi: made.piRecords(), "claude-code": made.claudeRecords(), codex: made.codexRecords() };

/** The messages that the reader finds. They are too few for `prune` to change. */
function messagesOf(records) {
	const { stdout, stderr, status } = made.secateur(["prune", "-"], { input: jsonLines(records) });
	assert.equal(status, 0, stderr);
	return { messages: JSON.parse(stdout), stderr };
}

const utf16 = (file) => Buffer.from(file, "utf16le");
const SPELLINGS = {
	"a byte order mark": (file) => `\ufeff${file}`,
	CRLF: (file) => file.replaceAll("\n", "\r\n"),
	"CR alone": (file) => file.replaceAll("\n", "\r"),
	"blank lines": (file) => `\n \n${file.replaceAll("\n", "\n\n")}`,
	"no last line break": (file) => file.trimEnd(),
	"two records on one line": (file) => file.replace(/\n(.*)\n/, "\n$1"),
	gzip: (file) => gzipSync(file),
	"gzip in two members": (file) => Buffer.concat([gzipSync(file.slice(0, 99)), gzipSync(file.slice(99))]),
	"UTF-16": (file) => utf16(`\ufeff${file}`),
	"UTF-16 without a mark": utf16,
	"big-endian UTF-16, gzipped": (file) => gzipSync(utf16(`\ufeff${file}`).swap16()),
	"a byte at a time": (file) => Array.from(Buffer.from(file), (byte) => Uint8Array.of(byte)),
	"a Blob": (file) => new Blob([file]),
	"indented records": (_, records) => records.map((record) => JSON.stringify(record, null, 2)).join("\n"),
	"one array of records": (_, records) => JSON.stringify(records),
	"NULs left by a crash": (file) => `${file}\0\0\0\0`,
};

for (const [source, records] of Object.entries(HOSTS)) {
	const file = jsonLines(records);

	test(`${source}: every spelling of a file reads like the clean one`, async () => {
		const clean = await replay(file);
		assert.deepEqual([clean.source, clean.requests, clean.warnings], [source, 4, []]);
		for (const [name, spell] of Object.entries(SPELLINGS)) {
			assert.deepEqual(await replay(spell(file, records)), clean, name);
		}
	});

	test(`${source}: a damaged line costs only itself, and is named`, async () => {
		const { outcomes } = await replay(file);
		const lines = file.split("\n");
		const tornAt = (at, torn) => [...lines.slice(0, at), torn + lines[at], ...lines.slice(at + 1)].join("\n");
		const damaged = [
			[`${file}{"type":"mess`, records.length + 1],
			[tornAt(0, '{"type":"sess\n'), 1],
			[tornAt(0, 'age":{"role":"user"}}\n'), 1],
			[tornAt(3, "Killed\n"), 4],
			[tornAt(3, '{"type":"message","id":"cut in a str'), 4],
			[tornAt(3, '{"type":"message",'), 4],
			[tornAt(3, '{"type":"message","message":'), 4],
			[tornAt(3, `${"[".repeat(100_000)}\n`), 4],
		];
		for (const [index, [contents, line]] of damaged.entries()) {
			const replayed = await replay(contents);
			assert.deepEqual(replayed.outcomes, outcomes, `case ${index}`);
			assert.deepEqual(replayed.warnings, [`line ${line}: cut off or not JSON, skipped`], `case ${index}`);
		}
	});
}

test("each host's records give its native messages", () => {
	assert.deepEqual(messagesOf(HOSTS.pi).messages, made.piMessages());
	assert.deepEqual(messagesOf(HOSTS["claude-code"]).messages, made.anthropicMessages());
	assert.deepEqual(messagesOf(HOSTS.codex).messages, made.responsesItems());
});

test("a message that is passed over is named", async () => {
	const records = HOSTS.pi.with(3, { ...HOSTS.pi[3], type: "Message" });
	assert.deepEqual((await replay(jsonLines(records))).warnings, [
		"line 4: a message in a record of unknown type, skipped",
	]);
	const lines = made.piMessages().toSpliced(2, 0, { note: "hello" });
	assert.deepEqual((await replay(jsonLines(lines))).warnings, ["line 3: not a message, skipped"]);
});

test("half an emoji costs neither its line nor the escapes around it", () => {
	const messages = made.piMessages();
	messages[0].content = [text("a\ud83d b\ude00 😀 \\ud83d")];
	assert.equal(messagesOf(made.piRecords(messages)).messages[0].content[0].text, "a\ufffd b\ufffd 😀 \\ud83d");
});

test("pi: only the branch that the session ended on is read", () => {
	const [ask, call, result, ...rest] = made.piMessages();
	const again = { role: "user", content: [text("Try another way.")], timestamp: made.START };
	const fork = { type: "message", parentId: "e2", message: again };
	const { messages, stderr } = messagesOf(made.piRecords([ask, call, result, ...rest, fork]));
	assert.deepEqual(messages, [ask, call, result, again]);
	assert.match(stderr, /abandoned branches, skipped: 5/);
});

test("pi: a lost record does not cut off the history before it, and a loop of parents ends", () => {
	const records = made.piRecords();
	records[1].parentId = "e7";
	const lost = records.toSpliced(4, 2);
	assert.deepEqual(messagesOf(lost).messages, made.piMessages().toSpliced(3, 2));
});

test("Claude Code: a reply's lines are joined, and parallel results follow it in one message", () => {
	const call = (id) => ({ type: "tool_use", id, name: "Read", input: {} });
	const result = (id) => ({ type: "tool_result", tool_use_id: id, content: id });
	const reply = (block) => ({ role: "assistant", id: "same", content: [block] });
	const records = made.claudeRecords([
		{ role: "user", content: "Go." },
		reply(text("Reading.")),
		reply(call("a")),
		{ role: "user", content: [result("a")] },
		{ role: "user", content: [result("b")] },
		reply(call("b")),
		{ role: "user", content: "A subagent's task.", line: { isSidechain: true } },
		{ role: "assistant", model: "<synthetic>", content: [text("API Error")] },
	]);
	const { messages } = messagesOf([{ type: "summary" }, ...records, records[2]]);
	assert.deepEqual(messages, [
		{ role: "user", content: [text("Go.")] },
		{ role: "assistant", content: [text("Reading."), call("a"), call("b")] },
		{ role: "user", content: [result("a"), result("b")] },
	]);
	assert.deepEqual(validate(messages, { format: "anthropic" }), []);
});

test("Claude Code: a rewind drops what followed the earlier prompt; a subagent's own file is a session", () => {
	const [ask, answer] = [(it) => ({ role: "user", content: [text(it)] }), (it) => ({ ...ask(it), role: "assistant" })];
	const retried = { ...ask("3"), line: { parentUuid: "u1" } };
	const records = made.claudeRecords([ask("1"), answer("a"), ask("2"), answer("b"), retried]);
	const expected = [ask("1"), answer("a"), ask("3")];
	assert.deepEqual(messagesOf(records).messages, expected);
	assert.deepEqual(messagesOf(records.map((record) => ({ ...record, isSidechain: true }))).messages, expected);
});

test("Codex: a rollback drops the user's last turns", () => {
	const rollback = { type: "event_msg", payload: { type: "thread_rolled_back", num_turns: 1 } };
	const undone = [made.said("user", "Oops."), made.said("user", "<turn_aborted>"), made.said("assistant", "Hm.")];
	const { messages } = messagesOf(made.codexRecords([...made.responsesItems(), ...undone, rollback]));
	assert.deepEqual(messages, made.responsesItems());
});

test("bare messages are read as an array, a body, a wrapper or lines, in each format", async () => {
	const conversations = {
		pi: made.piMessages(),
		anthropic: made.anthropicMessages(),
		"openai-responses": made.responsesItems(),
		"openai-chat": [
			{ role: "user", content: "Go." },
			{ role: "assistant", tool_calls: [{ id: "a", type: "function", function: { name: "ls", arguments: "{}" } }] },
			{ role: "tool", tool_call_id: "a", content: "x" },
		],
		gemini: [
			{ role: "user", parts: [{ text: "Go." }] },
			{ role: "model", parts: [{ functionCall: { name: "ls", args: {} } }] },
		],
		"ai-sdk": [
			{ role: "user", content: "Go." },
			{ role: "assistant", content: [{ type: "tool-call", toolCallId: "a", toolName: "ls", input: {} }] },
		],
		langchain: [
			{ type: "human", content: "Go." },
			{ type: "ai", content: "Done." },
		],
		items: [
			{ role: "user", type: "message", content: "Go." },
			{ role: "assistant", type: "tool_call", content: "ls" },
		],
	};
	for (const [format, messages] of Object.entries(conversations)) {
		const array = await replay(JSON.stringify(messages));
		assert.equal(array.format, format);
		const files = [{ messages }, { contents: messages }, { steps: [{ n: 1 }], log: messages }];
		for (const file of [...files.map((it) => JSON.stringify(it, null, 1)), jsonLines(messages)]) {
			assert.deepEqual((await replay(file)).outcomes, array.outcomes, format);
		}
	}
});

test("a file that cannot be replayed gets its cause", async () => {
	const body = JSON.stringify({ messages: made.anthropicMessages() }, null, 2);
	const cases = [
		["", /holds no reply/],
		['{"name":"a package"}', /holds no reply/],
		["name,age\nAda,36\n", /not valid JSON: .* at line 1, column 2/],
		[body.slice(0, 200), /not valid JSON: line \d+ is cut off/],
		[body.replace('"user",', '"user"'), /not valid JSON: expected `,` or `}` at line 5, column 7/],
		[jsonLines([JSON.parse(body), JSON.parse(body)]), /holds 2 conversations/],
		[gzipSync(body).subarray(0, 100), /gzip data is damaged or cut off/],
		[Buffer.concat([gzipSync(body), gzipSync(body).subarray(0, -3)]), /gzip data is damaged or cut off/],
		[Uint8Array.of(0x28, 0xb5, 0x2f, 0xfd, 0), /zstd/],
	];
	for (const [file, message] of cases) await assert.rejects(replay(file), { code: "unreadable-session", message });
});

test("no mutation of a session traps, hangs or gives a figure that is not a number", async () => {
	let seed = Number(process.env.FUZZ_SEED ?? 1);
	const below = (limit) => {
		seed = (seed * 48271) % 2147483647;
		return seed % limit;
	};
	const pick = (list) => list[below(list.length)];
	const usage = { input: 9, cacheRead: 5000, input_tokens: 5000, cache_read_input_tokens: 9 };
	const size = { steps: 14, lines: 6 };
	const seeds = [
		made.piRecords([
			...made.piMessages(size).map((message) => ({ ...message, usage })),
			{ type: "compaction", summary: "So far.", firstKeptEntryId: "e3" },
			{ type: "usage", kind: "cache_warm", timestamp: made.START },
			...made.piMessages(),
		]),
		made.claudeRecords([
			...made.anthropicMessages(size).map((message) => ({ ...message, usage })),
			{ role: "user", content: "So far.", line: { isCompactSummary: true } },
			{ role: "user", content: "Again.", line: { parentUuid: "u30" } },
			...made.anthropicMessages(),
		]),
		made.codexRecords([
			...made.responsesItems(size),
			{ type: "event_msg", payload: { type: "token_count", info: { last_token_usage: usage } } },
			{ type: "compacted", payload: { message: "So far." } },
			...made.responsesItems(),
			{ type: "event_msg", payload: { type: "thread_rolled_back", num_turns: 1 } },
			...made.responsesItems(),
		]),
		made.anthropicMessages(size),
		[
			...made.opencodeMessages(size),
			{ info: { role: "user" }, parts: [{ type: "compaction", tail_start_id: "msg_ses_a_9" }] },
			{ info: { role: "assistant", summary: true }, parts: [text("So far.")] },
			...made.opencodeMessages(),
		],
		made.opencodeMessages(size).map(({ info, parts }) => ({
			role: info.role,
			parts: parts
				.map(({ state, ...part }) => (state ? { ...state, type: "tool-read", state: "output-available" } : part))
				.slice(0, 2),
		})),
	];
	const odd = [
		null,
		-1,
		0,
		1e308,
		4e9,
		"",
		"e1",
		"u1",
		"c1",
		"system",
		"assistant",
		"error",
		"\ud800",
		[],
		{},
		[null],
		true,
	];
	const mutate = (holder) => {
		const key = pick(Object.keys(holder));
		if (holder[key] && typeof holder[key] === "object" && below(3)) mutate(holder[key]);
		else holder[key] = structuredClone(pick(odd));
	};
	const rounds = Number(process.env.FUZZ_ROUNDS ?? 400);
	let replayed = 0;
	for (let round = 0; round < rounds; round++) {
		const records = structuredClone(pick(seeds));
		for (let edits = below(5); edits > 0; edits--) mutate(pick(records));
		for (let moves = below(4); moves > 0; moves--) records.splice(below(records.length), below(3), pick(records));
		const bytes = Buffer.from(below(5) ? jsonLines(records) : JSON.stringify(records, null, below(2)));
		for (let flips = below(3); flips > 0; flips--) bytes[below(bytes.length)] = pick([0, 10, 34, 92, 123, 0xc3, 0xff]);
		const model = pick([undefined, { contextWindow: 1 + below(3000) }]);
		try {
			const { outcomes } = await replay(below(4) ? bytes : bytes.subarray(below(99), below(bytes.length)), { model });
			for (const figure of Object.values(outcomes).flatMap(({ kept, ...rest }) => Object.values({ ...kept, ...rest })))
				assert.ok(Number.isFinite(figure) && figure >= 0);
			replayed++;
		} catch (error) {
			assert.ok(error instanceof SecateurError && error.code !== "internal", `round ${round}: ${error.stack}`);
		}
	}
	assert.ok(replayed > rounds / 2, `only ${replayed} of ${rounds} were readable`);
});
