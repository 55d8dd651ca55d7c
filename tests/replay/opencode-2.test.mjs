// opencode 2's export and its tables, in the shapes that 2.2.5 writes.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { replay } from "secateur/replay";
import { exec, node22, temporaryFolder } from "../support/index.mjs";
import * as made from "./fixtures.mjs";
import { sizesOf } from "./support.mjs";

const { text } = made;
const replayExport = (messages) => replay(JSON.stringify({ info: { id: "ses_a" }, messages }, null, 2));
const figuresOf = ({ source, title, model, requests, outcomes, check }) => {
	// The versions group their parts into messages differently, which moves a bill in its fifth digit.
	const rounded = (key, value) => (key === "bill" ? value.toFixed(3) : value);
	return { source, title, model, requests, outcomes: JSON.parse(JSON.stringify(outcomes, rounded)), check };
};
const record = (type, fields) => ({ id: `msg_${type}`, type, time: { created: made.START }, ...fields });
const textsOf = ({ detail }) => detail.pieces.map(({ label, text }) => `${label}: ${text}`);

function asVersion2({ info: { id, role, time, modelID, tokens }, parts }) {
	if (role === "user") return { id, type: "user", time, text: parts[0].text, files: [] };
	const { tool, callID, state } = parts[1];
	const call = tool && {
		type: "tool",
		id: callID,
		name: tool,
		executed: false,
		state: { status: state.status, input: state.input, content: [text(state.output)] },
		time: { completed: state.time.end },
	};
	return { id, type: "assistant", time, model: { id: modelID }, content: [call ?? parts[1]], tokens };
}

const inVersion1 = made.opencodeMessages({ steps: 30, lines: 150 });
const messages = inVersion1.map(asVersion2);
const expected = figuresOf(await replayExport(inVersion1));

test("an export replays as the same session of opencode 1 does", async () => {
	const unsent = [record("agent-switched"), record("shell", { command: "serve", metadata: { background: true } })];
	const session = await replayExport([...messages.toSpliced(2, 0, ...unsent), record("idle")]);
	assert.deepEqual([figuresOf(session), session.warnings], [expected, []]);
	assert.ok(expected.outcomes.lean.batches > 0);
});

test("a message of a type that a later release may add is skipped with a warning", async () => {
	const session = await replayExport(messages.toSpliced(2, 0, record("voice-note", { text: "Hello." })));
	assert.deepEqual([figuresOf(session), session.warnings], [expected, ["messages of an unknown type, skipped: 1"]]);
});

test("attached files, the host's texts, the user's commands and failed calls are all sent", async () => {
	const file = { name: "notes.txt", mime: "text/plain", data: Buffer.from("Café notes.").toString("base64") };
	const state = { status: "error", input: {}, error: { type: "tool.execution", message: "No such file." } };
	const content = [
		{ type: "reasoning", text: "Hm.", native: { signature: "abc" } },
		{ type: "tool", id: "c", name: "read", state },
	];
	const session = await replayExport([
		record("system", { text: "The tools have changed." }),
		record("shell", { command: "ls", output: { output: "notes.txt" } }),
		record("user", { text: "Tidy up.", files: [file] }),
		record("assistant", { content }),
		record("assistant", { content: [text("Done.")] }),
	]);
	assert.deepEqual([session.title, session.requests], ["Tidy up.", 2]);
	const sent = textsOf(session).join("\n");
	const wanted = [/tools have changed/, /ls\n\nnotes.txt/, /Café notes/, /reasoning: Hm/, /read result: No such file/];
	for (const pattern of wanted) assert.match(sent, pattern);
});

test("a skill is an instruction, as it is to the plugin, and so outlasts every fold", async () => {
	const withText = async (type) => {
		const bare = messages.map(({ tokens, ...message }) => message);
		const { outcomes } = await replayExport(
			bare.toSpliced(2, 0, record(type, { text: "Mind the gap. ".repeat(2000) })),
		);
		return outcomes.lean;
	};
	assert.deepEqual(await withText("skill"), await withText("system"));
	assert.ok((await withText("skill")).bill > (await withText("synthetic")).bill);
});

test("a compaction leaves only its summary, once it is complete", async () => {
	const bare = messages.slice(0, 5).map(({ tokens, ...message }) => message);
	const compacted = (status) =>
		replayExport(bare.toSpliced(3, 0, record("compaction", { status, summary: "So far." })));
	const [completed, failed] = [await compacted("completed"), await compacted("failed")];
	assert.deepEqual([completed.requests, completed.outcomes.none.summaries, sizesOf(completed)[2]], [4, 1, 3]);
	assert.deepEqual(failed.outcomes, (await replayExport(bare)).outcomes);
});

const WRITE_TABLES = `
	const [path, tables] = process.argv.slice(1);
	const db = new (require("node:sqlite").DatabaseSync)(path);
	for (const [table, rows] of Object.entries(JSON.parse(require("node:fs").readFileSync(tables)))) {
		const columns = Object.keys(rows[0]);
		db.exec(\`CREATE TABLE \${table} (\${columns})\`);
		const insert = db.prepare(\`INSERT INTO \${table} VALUES (\${columns.map(() => "?")})\`);
		for (const row of rows.reverse()) insert.run(...Object.values(row));
	}`;

async function replayTables(tables) {
	const path = join(temporaryFolder(), "opencode.db");
	await exec(node22(), ["-e", WRITE_TABLES, path, made.save("tables.json", JSON.stringify(tables))]);
	const { sessions, skipped } = JSON.parse(made.secateur(["replay", "--json", path], { node: node22() }).stdout);
	assert.deepEqual(skipped, []);
	return sessions;
}

const sessionRows = (...ids) => ids.map((id, time_created) => ({ id, time_created }));
const messageRows = (session_id, messages) =>
	messages.map(({ id, type, ...data }, seq) => ({ id, session_id, type, seq, data: JSON.stringify(data) }));

test("what the user has undone is not replayed", async () => {
	const session_v2 = [{ id: "ses_a", time_created: 0, revert: JSON.stringify({ messageID: messages[3].id }) }];
	const [{ requests, warnings }] = await replayTables({ session_v2, session_message: messageRows("ses_a", messages) });
	assert.equal(requests, 2);
	assert.match(warnings.join(), /left out, not restored/);
});

test("the database is read, with a reply's content in the message or in rows of its own", async () => {
	const session_v2 = sessionRows("ses_a");
	const whole = await replayTables({ session_v2, session_message: messageRows("ses_a", messages) });
	assert.deepEqual(whole.map(figuresOf), [expected]);

	const { id: message_id, content } = messages[2];
	const session_message = messageRows("ses_a", messages.with(2, { ...messages[2], content: [] }));
	const withPart = (data) =>
		replayTables({ session_v2, session_message, session_part: [{ message_id, ordinal: 0, data }] });
	assert.deepEqual((await withPart(JSON.stringify(content[0]))).map(figuresOf), [expected]);
	const [damaged] = await withPart('{"type": "to');
	assert.deepEqual([damaged.requests, damaged.warnings], [30, ["line 3: cut off or not JSON, skipped"]]);
});

test("a session that is in the old tables too is read once, from the new ones if it has been copied", async () => {
	const old = ["ses_a", "ses_b"].flatMap((session_id) => {
		const own = made.opencodeMessages({ steps: 2, session: session_id });
		return own.map(({ info: { id, ...info }, parts }) => ({ id, session_id, info, parts }));
	});
	const sessions = await replayTables({
		session: sessionRows("ses_a", "ses_b"),
		message: old.map(({ id, session_id, info }) => {
			return { id, session_id, time_created: info.time.created, data: JSON.stringify(info) };
		}),
		part: old.flatMap(({ id, parts }) => parts.map((it, at) => ({ id: at, message_id: id, data: JSON.stringify(it) }))),
		session_v2: sessionRows("ses_a", "ses_b"),
		session_message: messageRows("ses_a", messages),
	});
	assert.deepEqual(
		sessions.map(({ name, requests, sharedRequests }) => [name.split("#").at(-1), requests + sharedRequests]),
		[
			["ses_a", 31],
			["ses_b", 3],
		],
	);
});
