// Each request is billed once, with its own usage, however often and in whatever order a host logs it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { isUnused, replay, replayAll } from "secateur/replay";
import * as made from "./fixtures.mjs";
import { folderOf, near, requestsOf, sizeOf, sizesOf } from "./support.mjs";

const { jsonLines, text, said } = made;
const replayOf = (records, options) => replay(jsonLines(records), options);
const figuresOf = ({ requests, outcomes, check }) => ({ requests, outcomes, check });

function claudeMessages(steps) {
	const messages = made.anthropicMessages({ steps });
	const sizes = requestsOf(messages).map((request) => 9000 + sizeOf(request, "anthropic"));
	return messages.map((it, at) => (at % 2 ? { ...it, usage: { input_tokens: sizes[(at - 1) / 2] } } : it));
}

function tokenCount(input, more = {}) {
	const usage = { input_tokens: input, output_tokens: 20, ...more };
	const info = { total_token_usage: { total_tokens: input * 7 }, last_token_usage: usage };
	return { type: "event_msg", payload: { type: "token_count", info } };
}

const isCodexReply = (item) => item.type === "function_call" || item.role === "assistant";
const codexSize = (at) => 9000 + 200 * (at - 1);
const codexItems = (steps) =>
	made
		.responsesItems({ steps })
		.flatMap((item, at) => (isCodexReply(item) ? [item, tokenCount(codexSize(at))] : [item]));

/** Each gives a session of so many steps. A longer one begins as a shorter one does, as a fork would. */
const HOSTS = {
	pi: (steps) => made.piRecords(made.piMessages({ steps })),
	"Claude Code": (steps) =>
		made.claudeRecords(claudeMessages(steps)).map((record) => ({ ...record, uuid: `${steps}${record.uuid}` })),
	Codex: (steps) => made.codexRecords(codexItems(steps)).map((it) => ({ ...it, timestamp: made.START + steps })),
	opencode: (steps) => made.opencodeMessages({ steps, session: `ses_${steps}` }),
};

for (const [host, sessionOf] of Object.entries(HOSTS)) {
	test(`${host}: what a fork copied is billed once, whichever file comes first`, async () => {
		const [parent, fork] = [await replayOf(sessionOf(3)), await replayOf(sessionOf(6))];
		const totals = [];
		for (const order of [
			[3, 6],
			[6, 3],
		]) {
			const counted = new Set();
			const [first, second] = [
				await replayOf(sessionOf(order[0]), { counted }),
				await replayOf(sessionOf(order[1]), { counted }),
			];
			assert.deepEqual([first.sharedRequests, second.sharedRequests, first.requests + second.requests], [0, 3, 8]);
			totals.push(first.outcomes.none.bill + second.outcomes.none.bill);
		}
		near(totals[0], totals[1]);
		assert.ok(
			totals[0] > fork.outcomes.none.bill && totals[0] < fork.outcomes.none.bill + parent.outcomes.none.bill / 2,
		);
	});
}

test("the command counts a copied file once, and runs that only look alike each time", () => {
	const otherAsk = made
		.piMessages()
		.with(0, { role: "user", content: [text("Something else.")], timestamp: made.START });
	const later = made.piMessages().map((it) => ({ ...it, timestamp: it.timestamp + 1 }));
	const bare = JSON.stringify(made.anthropicMessages());
	const [a, b, c] = [made.piMessages(), otherAsk, later].map((it) => jsonLines(made.piRecords(it)));
	const folder = folderOf({ "a.jsonl": a, "a2.jsonl": a, "b.jsonl": b, "c.jsonl": c, "d.json": bare, "e.json": bare });
	const { sessions, total } = JSON.parse(made.secateur(["replay", folder, "--json"]).stdout);
	assert.deepEqual(
		sessions.map(({ requests }) => requests),
		[4, 0, 4, 4, 4, 4],
	);
	assert.deepEqual([sessions[1].sharedRequests, sessions[1].outcomes.lean.bill, total.requests], [4, 0, 20]);
});

test("Codex: a subagent is not billed for the part of its parent's history that it was given", async () => {
	const meta = { type: "session_meta", payload: { id: "child", forked_from_id: "s", source: { subagent: {} } } };
	const given = codexItems(3).filter((item) => !item.call_id);
	const copy = [meta, ...made.codexRecords(given)].map((record, at) => ({ ...record, timestamp: made.START + at }));
	const own = made.codexRecords([
		said("user", "Check it."),
		given.at(-1),
		said("assistant", "Fine."),
		tokenCount(8000),
	]);
	const session = await replayOf([...copy, ...own.slice(2)]);
	assert.deepEqual([session.requests, session.sharedRequests, session.outcomes.none.peakTokens], [1, 1, 8000]);
});

test("Claude Code: lines written again under new uuids change nothing", async () => {
	const records = made.claudeRecords(claudeMessages(4));
	const again = (record) => ({
		...record,
		uuid: `again-${record.uuid}`,
		parentUuid: record.parentUuid && `again-${record.parentUuid}`,
	});
	const restamped = (record) => ({ ...again(record), timestamp: made.START + 24_000 });
	const zeroed = (record) => ({ ...again(record), message: { ...record.message, usage: { input_tokens: 0 } } });
	const files = {
		"each at once": records.flatMap((record) => [record, again(record)]),
		"the history so far": records.toSpliced(5, 0, ...records.slice(0, 5).map(again)),
		"with new times": records.toSpliced(5, 0, ...records.slice(0, 5).map(restamped)),
		"with no usage": records.toSpliced(5, 0, ...records.slice(0, 5).map(zeroed)),
		"all at the end": [...records, ...records.map(again)],
	};
	const expected = figuresOf(await replayOf(records));
	for (const [name, file] of Object.entries(files)) assert.deepEqual(figuresOf(await replayOf(file)), expected, name);
});

test("Claude Code: a reply that another request's lines interrupt is one request", async () => {
	const messages = claudeMessages(3);
	const start = { ...messages[3], id: "split", content: [text("Reading.")] };
	const side = { role: "assistant", content: [text("A title")], usage: { input_tokens: 300 } };
	const session = await replayOf(
		made.claudeRecords(messages.toSpliced(3, 1, start, side, { ...messages[3], id: "split" })),
	);
	const [first, second, ...rest] = sizesOf(await replayOf(made.claudeRecords(messages)));
	assert.deepEqual(sizesOf(session), [first, second, 300, ...rest]);
});

test("Claude Code: its log of the requests repeats messages, and needs no warning", async () => {
	const records = made.claudeRecords();
	const logged = records.flatMap((record) => [record, { type: "api-request-blob", message: record.message }]);
	assert.deepEqual(await replayOf(logged), await replayOf(records));
});

test("Claude Code: replies that a redaction gave one id are still several", async () => {
	const messages = claudeMessages(4);
	const redacted = made.claudeRecords(messages.map((it) => ({ ...it, id: "REDACTED" })));
	assert.deepEqual(figuresOf(await replayOf(redacted)), figuresOf(await replayOf(made.claudeRecords(messages))));
});

const streamed = (messages, call = null) =>
	made.claudeRecords(messages).map(({ type, message }) => ({
		type,
		message: { ...message, id: `${call}${message.id}` },
		parent_tool_use_id: call,
	}));

test("stream-json: a subagent's lines are left out, and named", async () => {
	const main = [{ type: "system", subtype: "init" }, ...streamed(claudeMessages(3).slice(1)), { type: "result" }];
	const session = await replayOf(main.toSpliced(2, 0, ...streamed(claudeMessages(2), "c0")));
	assert.deepEqual(figuresOf(session), figuresOf(await replayOf(main)));
	assert.deepEqual([session.requests, session.warnings], [4, ["lines of subagents, skipped: 6"]]);
});

function runOf(session_id, steps) {
	const messages = claudeMessages(steps).map((it, at) => ({ ...it, id: `${session_id}${at}` }));
	const records = [{ type: "system", subtype: "init" }, ...streamed(messages.slice(1)), { type: "result" }];
	return records.map((record) => ({ ...record, session_id }));
}

test("stream-json: each run in a log is a session, whether they took turns or wrote at once", async () => {
	const [first, second] = [runOf("first", 3), runOf("second", 5)];
	const expected = [figuresOf(await replayOf(first)), figuresOf(await replayOf(second))];
	const subagent = streamed(claudeMessages(2), "c0").map((record) => ({ ...record, session_id: "subagent" }));
	const logs = {
		"in turn": [...first, ...second],
		"at once": second.flatMap((record, at) => (at < first.length ? [first[at], record] : [record])),
		"with a subagent": [...first.toSpliced(2, 0, ...subagent), ...second],
	};
	for (const [name, log] of Object.entries(logs)) {
		assert.deepEqual((await replayAll(jsonLines(log))).map(figuresOf), expected, name);
		await assert.rejects(replayOf(log), /holds 2 conversations, which only `replayAll` takes/);
	}

	const path = made.save("loop.jsonl", jsonLines(logs["in turn"]));
	const { sessions, total } = JSON.parse(made.secateur(["replay", path, "--json"]).stdout);
	assert.deepEqual([sessions.map(({ name }) => name), total.requests], [[`${path}#1`, `${path}#2`], 10]);
});

test("stream-json: a run with no reply is no session, and does not take the file's warnings with it", async () => {
	const unanswered = (session_id) => ({ ...streamed(claudeMessages(0))[0], session_id });
	const sessions = await replayAll(`${jsonLines([unanswered("first"), ...runOf("second", 3)])}{"type":"assis`);
	assert.deepEqual(
		sessions.map(({ name, requests, warnings }) => [name, requests, warnings]),
		[["session", 4, ["line 11: cut off or not JSON, skipped"]]],
	);
	await assert.rejects(replayAll(jsonLines([unanswered("first"), unanswered("second")])), isUnused);
});

test("Claude Code: a session file is one conversation, whatever ids its lines have", async () => {
	const records = made.claudeRecords(claudeMessages(3));
	const resumed = records.map((record, at) => ({ ...record, sessionId: "s", session_id: at < 4 ? "one" : "two" }));
	assert.deepEqual((await replayAll(jsonLines(resumed))).map(figuresOf), [figuresOf(await replayOf(records))]);
});

test("stream-json: a compaction is read from its boundary", async () => {
	const summary = { role: "user", content: "This session is being continued from a previous conversation. So far..." };
	const compaction = [{ type: "system", subtype: "compact_boundary" }, ...streamed([summary])];
	const session = await replayOf(streamed(made.anthropicMessages()).toSpliced(5, 0, ...compaction));
	assert.equal(session.outcomes.none.summaries, 1);
	assert.ok(sizesOf(session)[2] < 30);
});

test("Codex: usage goes to its own reply, whether it is logged before or after", async () => {
	const items = made.responsesItems();
	const withUsage = (place, from = 0) =>
		items.flatMap((item, at) => (isCodexReply(item) ? place(item, tokenCount(codexSize(at + from))) : [item]));
	const [before, after] = [(item, usage) => [usage, item], (item, usage) => [item, usage]];
	const sizes = [9000, 9400, 9800, 10_200];
	for (const place of [before, after])
		assert.deepEqual(sizesOf(await replayOf(made.codexRecords(withUsage(place)))), sizes);

	const resumed = await replayOf(made.codexRecords([...withUsage(before), ...withUsage(after, 6.5)]));
	assert.deepEqual(sizesOf(resumed), [...sizes, ...sizes.map((size) => size + 1300)]);
	for (const place of [
		(item, usage) => [item, tokenCount(300), usage],
		(item, usage) => [usage, tokenCount(300), item],
	]) {
		assert.deepEqual(sizesOf(await replayOf(made.codexRecords(withUsage(place)))), sizes);
	}
	// The request for a summary has usage and no reply.
	const unanswered = withUsage(after, 6.5).toSpliced(1, 0, tokenCount(10_250));
	assert.deepEqual(sizesOf(await replayOf(made.codexRecords([...withUsage(after), ...unanswered]))), sizesOf(resumed));
});

test("Codex: an older reply with each call beside its result is one request", async () => {
	const [ask, ...rest] = made.responsesItems({ steps: 2 });
	const items = [ask, tokenCount(9000), ...rest.slice(0, 4), tokenCount(9800), rest[4]];
	assert.deepEqual(sizesOf(await replayOf(made.codexRecords(items))), [9000, 9800]);
});

test("Codex: an older file that lost its first usage keeps the rest in place", async () => {
	const settings = { type: "turn_context", payload: { model: "gpt-5.5" } };
	const before = (item, at) => (at > 1 && isCodexReply(item) ? [settings, tokenCount(codexSize(at)), item] : [item]);
	const session = await replayOf(made.codexRecords(made.responsesItems().flatMap(before)));
	assert.deepEqual(sizesOf(session).slice(1), [9400, 9800, 10_200]);
});

test("Codex: what was written to the cache is priced as such, from either kind of record", async () => {
	const event = tokenCount(10_000, { cached_input_tokens: 3000, cache_write_input_tokens: 6000 });
	const record = { type: "token_usage_record", payload: { usage: event.payload.info.last_token_usage } };
	const context = { type: "turn_context", payload: { model: "claude-sonnet-4-5" } };
	for (const usage of [[event], [record], [record, event]]) {
		const { check } = await replayOf(made.codexRecords([context, ...made.responsesItems({ steps: 0 }), ...usage]));
		near(check.recorded, (1000 * 3 + 3000 * 0.3 + 6000 * 3.75) / 1e6);
	}
});
