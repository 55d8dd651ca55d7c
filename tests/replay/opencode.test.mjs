// opencode's exports and its store.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { replay } from "secateur/replay";
import { exec, node22, temporaryFolder } from "../support/index.mjs";
import * as made from "./fixtures.mjs";
import { folderOf, near, sizesOf } from "./support.mjs";

const { secateur, text } = made;
const messages = made.opencodeMessages();
const exportOf = (messages) => JSON.stringify({ info: { id: "ses_a" }, messages }, null, 2);
const figuresOf = ({ source, requests, outcomes, check }) => ({ source, requests, outcomes, check });
const expected = figuresOf(await replay(exportOf(messages)));
const replayed = (args, options) => JSON.parse(secateur(["replay", "--json", ...args], options).stdout);

test("an export is one request for each reply, with its model and usage", async () => {
	const session = await replay(exportOf(messages));
	assert.deepEqual([session.source, session.model, session.warnings], ["opencode", "claude-sonnet-4-5", []]);
	assert.deepEqual(sizesOf(session), [9000, 9400, 9800, 10_200]);
	near(session.check.replayed, session.check.recorded);
	near(session.outcomes.none.bill - session.check.replayed, 4 * 130 * 15e-6);
	for (const file of [
		JSON.stringify(messages),
		made.jsonLines(messages),
		`Exporting session: ses_a\n${exportOf(messages)}`,
		`Exporting session: ses_a${exportOf(messages)}`,
	]) {
		assert.deepEqual(figuresOf(await replay(file)), expected);
	}
	await assert.rejects(replay(exportOf(messages).slice(0, 2000)), /is cut off/);
});

test("a tool that runs for longer than the cache lives makes the next request cold", async () => {
	const slow = structuredClone(messages);
	slow[3].parts[1].state.time.end += 400_000;
	assert.deepEqual((await replay(exportOf(slow))).detail.runs.none.cached, [0, 9000, 9400, 0]);
});

test("an early message with all the steps of a run reads as several", async () => {
	const run = { info: messages[4].info, parts: messages.slice(1).flatMap(({ parts }) => parts) };
	assert.deepEqual(figuresOf(await replay(exportOf([messages[0], run]))), expected);
});

test("a compaction keeps its tail; a failed one, a failed reply and the user's own command are no requests", async () => {
	const asked = { info: { role: "user" }, parts: [{ type: "compaction", tail_start_id: messages[2].info.id }] };
	const summary = { info: { role: "assistant", summary: true, finish: "stop" }, parts: [text("So far, so good.")] };
	const bare = messages.map(({ info: { tokens, ...info }, parts }) => ({ info, parts: parts.slice(0, 2) }));
	const [plain, compacted] = [
		await replay(exportOf(bare)),
		await replay(exportOf(bare.toSpliced(3, 0, asked, summary))),
	];
	assert.deepEqual([compacted.requests, compacted.outcomes.none.summaries], [4, 1]);
	const [first, second, third] = sizesOf(plain);
	assert.equal(sizesOf(compacted)[2], third - second + 6);
	assert.equal(sizesOf(compacted)[0], first);

	const error = { name: "APIError" };
	const failed = [
		asked,
		{ ...summary, info: { ...summary.info, error } },
		{ info: { role: "assistant", error }, parts: [] },
	];
	assert.deepEqual((await replay(exportOf(bare.toSpliced(3, 0, ...failed)))).outcomes, plain.outcomes);
	const command = {
		info: { role: "assistant", tokens: { input: 0 } },
		parts: [{ ...messages[1].parts[1], callID: "own" }],
	};
	assert.equal((await replay(exportOf(messages.toSpliced(3, 0, command)))).requests, 4);
});

function treeOf(storage, partsFolder = "part") {
	const files = { [`${storage}/session_diff/ses_a.json`]: "[]" };
	for (const { info, parts } of messages) {
		files[`${storage}/message/ses_a/${info.id}.json`] = JSON.stringify(info, null, 2);
		for (const [at, part] of parts.entries()) {
			files[`${storage}/${partsFolder}/${info.id}/prt_${at}.json`] = JSON.stringify(part, null, 2);
		}
	}
	return files;
}

test("the tree of JSON files is found, in both of its layouts", () => {
	const data = ".local/share/opencode";
	for (const files of [treeOf(`${data}/storage`), treeOf(`${data}/project/shop/storage/session`, "part/ses_a")]) {
		const home = folderOf(files);
		for (const { sessions, skipped } of [replayed([], { home }), replayed([home])]) {
			assert.deepEqual([sessions.map(figuresOf), skipped], [[expected], []]);
			assert.match(sessions[0].name, /#ses_a$/);
		}
	}
});

test("what the user has undone in the tree is not replayed", () => {
	const info = JSON.stringify({ revert: { messageID: messages[3].info.id } });
	const [session] = replayed([folderOf({ ...treeOf("storage"), "storage/session/p/ses_a.json": info })]).sessions;
	assert.equal(session.requests, 2);
});

test("a damaged file in the tree costs only its message", () => {
	const files = { ...treeOf("storage"), [`storage/part/${messages[2].info.id}/prt_1.json`]: '{"type": "to' };
	const [session] = replayed([folderOf(files)]).sessions;
	assert.deepEqual([session.requests, session.warnings], [3, ["line 3: cut off or not JSON, skipped"]]);
});

/** Writes the tables as opencode does. A writer that is killed leaves all its rows in the write-ahead log. */
async function writeDatabase(path, sessions, ending) {
	const write = `
		const [path, sessions, ending] = process.argv.slice(1);
		const db = new (require("node:sqlite").DatabaseSync)(path);
		db.exec(\`PRAGMA journal_mode = WAL; CREATE TABLE session (id, time_created);
			CREATE TABLE message (id, session_id, time_created, data); CREATE TABLE part (id, message_id, data)\`);
		const insert = (table, ...row) => db.prepare(\`INSERT INTO \${table} VALUES (\${row.map(() => "?")})\`).run(...row);
		for (const [created, [session, messages]] of Object.entries(JSON.parse(sessions)).entries()) {
			insert("session", session, created);
			for (const { info: { id, ...info }, parts } of messages.reverse()) {
				insert("message", id, session, info.time.created, JSON.stringify(info));
				parts.forEach((part, at) => insert("part", "prt_" + at, id, JSON.stringify(part)));
			}
		}
		if (ending === "closed") db.close();
		else process.kill(process.pid, "SIGKILL");`;
	const written = exec(node22(), ["-e", write, path, JSON.stringify(sessions), ending]);
	await (ending === "closed" ? written : assert.rejects(written));
}

for (const ending of ["closed", "killed"]) {
	test(`the database is read and left as it was, when opencode was ${ending}`, async () => {
		const home = folderOf(treeOf("data #1/opencode/storage"));
		const folder = join(home, "data #1/opencode");
		const fork = made.opencodeMessages({ steps: 5, session: "ses_0" });
		await writeDatabase(join(folder, "opencode.db"), { ses_a: messages, ses_0: fork, ses_unused: [] }, ending);
		const contents = () =>
			readdirSync(folder).map((name) => (/\.db(-wal)?$/.test(name) ? readFileSync(join(folder, name)) : name));
		const before = contents();
		assert.equal(readdirSync(folder).includes("opencode.db-wal"), ending === "killed");

		const options = { home, node: node22(), env: { XDG_DATA_HOME: join(home, "data #1") } };
		for (const args of [[], [folder], [join(folder, "opencode.db")]]) {
			const { sessions, skipped } = replayed(args, options);
			assert.deepEqual([figuresOf(sessions[0]), sessions.length, skipped], [expected, 2, []]);
			assert.deepEqual([sessions[1].requests, sessions[1].sharedRequests], [3, 3]);
		}
		assert.deepEqual(contents(), before);
	});
}

test("without SQLite, in a page, or with another database, the error says what to do", async () => {
	const [path, other] = ["opencode.db", "other.db"].map((name) => join(temporaryFolder(), name));
	await writeDatabase(path, { ses_a: messages }, "closed");
	const withoutSqlite = secateur(["replay", path], {
		node: node22(),
		env: { NODE_OPTIONS: "--no-experimental-sqlite" },
	});
	assert.match(withoutSqlite.stderr, /needs Node 22.*opencode export/);
	assert.equal(withoutSqlite.status, 1);
	await assert.rejects(replay(readFileSync(path)), /is an SQLite database; .*opencode export/);
	await exec(node22(), [
		"-e",
		'new (require("node:sqlite").DatabaseSync)(process.argv[1]).exec("CREATE TABLE a (b)")',
		other,
	]);
	assert.match(secateur(["replay", other], { node: node22() }).stderr, /not opencode's; expected a pi/);
});
