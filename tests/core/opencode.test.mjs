// opencode stores a reply and its results as one message, which the tests that run over every format cannot write.

import assert from "node:assert/strict";
import { test } from "node:test";
import { countMessage, prune, recall, validate } from "secateur";
import { idsIn } from "./support/read.mjs";
import { assertRefused, recallWhole } from "./support/session.mjs";
import { answer, png, profile, prose, step, steps, user } from "./support/turns.mjs";
import { deepFreeze } from "./support/write.mjs";

const format = "opencode";
const file = (data) => ({ type: "file", mime: "image/png", url: `data:image/png;base64,${data}` });
const message = (role, parts, info) => ({ info: { role, sessionID: "ses_1", ...info }, parts });
const textPart = (text, more) => ({ type: "text", text, ...more });

function toolPart({ id, name, args, text, images, isError }, end) {
	const outcome = isError ? { status: "error", error: text } : { status: "completed", output: text };
	const state = { input: args, ...outcome, attachments: images.map(file), time: { end } };
	return { type: "tool", tool: name, callID: id, state };
}

/** Each message has `turn`, the index of the turn that it came from. */
function write(turns) {
	const messages = turns.flatMap(({ role, text, images = [], calls, thinking, failed, at }, turn) => {
		const time = { created: at };
		if (role === "user") return { ...message(role, [textPart(text), ...images.map(file)], { time }), turn };
		if (role !== "assistant") return [];
		const metadata = { anthropic: { signature: thinking?.signature } };
		const parts = [
			{ type: "step-start" },
			...(thinking ? [{ type: "reasoning", text: thinking.text, metadata }] : []),
			...(text === undefined ? [] : [textPart(text)]),
			...calls.map((call) => toolPart(call, turns[turn + 1].at)),
			{ type: "step-finish", reason: "tool-calls" },
		];
		return { ...message(role, parts, { time, error: failed ? { name: "APIError" } : undefined }), turn };
	});
	return deepFreeze(messages);
}

const chaptersIn = (messages) => messages.filter((it) => it.turn === undefined).map(({ parts }) => parts[0].text);
const small = { model: profile(16_000), recall: true };

test("a result is cut where opencode reads it, and is recalled whole, however its call ended", () => {
	const text = prose("log", 30_000);
	const states = {
		output: { status: "completed", output: text },
		error: { status: "error", error: text },
		metadata: { status: "error", error: "Tool execution aborted", metadata: { interrupted: true, output: text } },
	};
	for (const [field, state] of Object.entries(states)) {
		const reply = message("assistant", [{ type: "tool", tool: "bash", callID: "a", state: { input: {}, ...state } }]);
		const history = deepFreeze([message("user", [textPart("Run it.")]), reply]);
		const { [field]: sent, ...rest } = prune(history, small).messages[1].parts[0].state;
		const clipped = sent.output ?? sent;
		assert.ok(clipped.length < text.length / 2, field);
		assert.deepEqual({ ...rest, [field]: state[field] }, reply.parts[0].state);
		assert.equal(recallWhole(history, idsIn(clipped)[0]).text, text);
	}
});

test("a call that never ended has the result that opencode gives it", () => {
	const running = { type: "tool", tool: "bash", callID: "a", state: { status: "running", input: {} } };
	assert.deepEqual(validate([message("user", [textPart("Run it.")]), message("assistant", [running])]), []);
});

test("opencode's own summary stays first, and its request to go on is not taken for the user's", () => {
	const head = [
		message("user", [{ type: "compaction", auto: true }]),
		message("assistant", [textPart("A summary.")], { summary: true, finish: "stop" }),
	].map((it) => ({ ...it, turn: -1 }));
	const [ask, ...work] = write([user("Audit the ledger."), ...steps(30, 1000)]);
	const goOn = { ...message("user", [textPart("Continue if you have next steps.", { synthetic: true })]), turn: -1 };
	const { messages } = prune([...head, ask, goOn, ...work], small);
	assert.deepEqual(messages.slice(0, 2), head);
	assert.match(messages[2].parts[0].text, /^<session-digest/);
	assert.equal(messages[2].info.sessionID, "ses_1");
	assert.ok(messages.includes(ask) && !messages.includes(goOn));
});

test("a mentioned file is an attachment with a name, and not the user's words", () => {
	const source = prose("ledger", 3000);
	const mention = message("user", [
		textPart("Look at @ledger.ts"),
		textPart('Called the Read tool with the following input: {"filePath":"ledger.ts"}', { synthetic: true }),
		textPart(source, { synthetic: true }),
		{ type: "file", mime: "text/plain", filename: "ledger.ts", url: "file:///ledger.ts" },
	]);
	const history = [mention, ...write([answer("Seen."), user("Now build."), ...steps(30, 1000)])];
	const digest = chaptersIn(prune(history, small).messages).join("\n");
	assert.ok(digest.includes("Look at @ledger.ts") && !digest.includes("Called the Read"), digest);
	const line = digest.split("\n").find((it) => /[^@]ledger\.ts/.test(it));
	assert.equal(recallWhole(history, idsIn(line)[0]).text, source);
});

test("an image in a result goes with its text, and can be recalled", () => {
	const image = png(1, { bytes: 9000 });
	const history = write([user("Look."), ...step({ id: "a", text: "Read.", images: [image] }), ...steps(1, 100)]);
	const { messages } = prune(history, { recall: true, limits: { images: 0 } });
	assert.ok(!JSON.stringify(messages).includes(image));
	assert.equal(recall(history, { id: idsIn(JSON.stringify(messages))[0] }).images[0].data, image);
});

test("what opencode keeps for itself weighs nothing, and is not read", () => {
	const unread = (fields) => Object.defineProperty(fields, "diffs", { enumerable: true, get: assert.fail });
	const plain = message("user", [textPart("Hello.")]);
	const parts = [...plain.parts, textPart(prose("shown", 500), { ignored: true }), { type: "agent", name: "explore" }];
	const laden = message("user", parts, { summary: unread({}), system: prose("system", 500) });
	assert.equal(countMessage(laden, { format }), countMessage(plain, { format }));
});

test("a message with no list of parts is named", () => {
	const history = [message("user", [textPart("Hello.")]), message("assistant", "Hi.")];
	assertRefused(() => prune(history), "invalid-message", /message 1 .*parts must be an array/);
});
