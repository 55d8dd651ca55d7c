// Long numbers, deep nesting, packed files and huge files, through the command.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { prune, recall } from "secateur";
import { replay } from "secateur/replay";
import { FORMATS, write } from "../core/support/write.mjs";
import { node22 } from "../support/index.mjs";
import { jsonLines, save, secateur } from "./fixtures.mjs";

const ASK = { role: "user", text: "Look at the orders.", images: [], at: 1 };
const idsIn = (text) => [...new Set(text.match(/\br\d{12}\b/g))];

function turnsOf(steps, args, text = (step) => `row ${step} is fine\n`.repeat(150)) {
	const turns = Array.from({ length: steps }, (_, step) => {
		const calls = [{ id: `c${step}`, name: "fetch_order", args: args(step), text: text(step), images: [] }];
		return ["assistant", "results"].map((role) => ({ role, calls, at: 2 + step }));
	});
	return [ASK, ...turns.flat()];
}

/** LangChain's classes as the plain objects that a file holds. */
const plain = (format, turns) =>
	write(format, turns).map((it) => (format === "langchain" ? { type: it.type, ...it.lc_kwargs } : it));

/** JS cannot hold these numbers, so they go into the text in place of a stand-in. */
const [STAND_IN, UNSIGNED, NEGATIVE] = [777000777, "18446744073709551557", "-9007199254740993"];
const withLongNumbers = (messages) =>
	JSON.stringify(messages).replaceAll(`-${STAND_IN}`, NEGATIVE).replaceAll(STAND_IN, UNSIGNED);
const longNumbersIn = (text) => [...new Set(text.match(/-?\d{16,}|\d\.\d+e\+?\d+/g))].sort();

for (const format of FORMATS) {
	test(`${format}: 64-bit numbers are exact in what is sent, the digest and recall, under the library's ids`, () => {
		const input = withLongNumbers(
			plain(
				format,
				turnsOf(20, (step) => ({ order: STAND_IN, by: -STAND_IN, step })),
			),
		);
		const { stdout } = secateur(["prune", "-", "--format", format, "--recall", "--max-tokens", "5000"], { input });
		const digest = JSON.stringify(JSON.parse(stdout)[0]);
		assert.match(digest, /session-digest/);
		for (const text of [stdout, digest]) assert.deepEqual(longNumbersIn(text), [NEGATIVE, UNSIGNED]);
		const [id] = idsIn(digest);
		const recalled = secateur(["recall", "-", "--format", format, "--id", `${id}.args`], { input });
		assert.deepEqual(longNumbersIn(recalled.stdout), [NEGATIVE, UNSIGNED]);
		assert.equal(recall(JSON.parse(input), { id }, { format }).found, true);
	});
}

test("a JSON result keeps its 64-bit numbers and its id, and so does a file of one message to a line", () => {
	const messages = write(
		"gemini",
		turnsOf(20, (step) => ({ step })),
	);
	for (const { functionResponse } of messages.flatMap(({ parts }) => parts)) {
		if (functionResponse) functionResponse.response.order = STAND_IN;
	}
	const input = jsonLines(messages).replaceAll(STAND_IN, UNSIGNED);
	const rounded = JSON.parse(withLongNumbers(messages));
	const [id] = idsIn(JSON.stringify(prune(rounded, { recall: true, limits: { tokens: 5000 } }).messages));
	assert.deepEqual(longNumbersIn(secateur(["recall", "-", "--id", id], { input }).stdout), [UNSIGNED]);
	assert.deepEqual(longNumbersIn(secateur(["prune", "-"], { input }).stdout), [UNSIGNED]);
});

const nested = (levels) => JSON.parse(`${'{"in":'.repeat(levels)}"core"${"}".repeat(levels)}`);

test("a file is refused at the same nesting as a history, whatever is around its messages", () => {
	// The message, its content and the block are three of the levels.
	const historyOf = (levels) =>
		write(
			"anthropic",
			turnsOf(1, () => nested(levels - 3)),
		);
	const records = (messages) =>
		messages.map((message, at) => ({
			type: message.role,
			uuid: `u${at}`,
			parentUuid: at ? `u${at - 1}` : null,
			message,
		}));
	const layouts = [
		JSON.stringify,
		(messages) => JSON.stringify({ messages }, null, 1),
		jsonLines,
		(messages) => jsonLines(records(messages)),
	];
	assert.equal(prune(historyOf(256)).messages.length, 3);
	assert.throws(() => prune(historyOf(257)), /message 1 is nested past 256 levels/);
	for (const layout of layouts) {
		const read = secateur(["prune", "-"], { input: layout(historyOf(256)) });
		assert.deepEqual([read.status, read.stdout.includes('"core"')], [0, true], read.stderr);
		for (const [command, levels] of [
			["prune", 257],
			["replay", 257],
			["prune", 1000],
		]) {
			const { status, stderr } = secateur([command, "-"], { input: layout(historyOf(levels)) });
			assert.equal(status, 1);
			assert.match(stderr, /message 1 is nested past 256 levels/);
		}
	}
});

test("a field that is not read passes through a file at any depth", () => {
	const line = `{"role":"user","content":"hi","mine":${"[".repeat(50_000)}${"]".repeat(50_000)}}`;
	assert.equal(secateur(["prune", "-"], { input: `${line}\n` }).stdout, `[${line}]\n`);
});

test("arguments given as JSON text are decoded to 256 levels, under the id that they always had", () => {
	const digestOf = (levels) => {
		const history = write(
			"openai-chat",
			turnsOf(9, (step) => ({ path: `f${step}`, more: nested(levels - 1) })),
		);
		return JSON.stringify(prune(history, { recall: true, limits: { tokens: 4000 } }).messages[0]);
	};
	assert.doesNotMatch(digestOf(256), /\\"path\\"/);
	assert.match(digestOf(257), /\\"path\\"/);
	// These are the ids that version 0.1.0 gives.
	assert.deepEqual(
		[127, 128].map((levels) => idsIn(digestOf(levels))[0]),
		["r433951165382", "r344201430844"],
	);
});

const CHAT = '{"role":"user","content":"hi"}\n{"role":"assistant","content":"hello"}\n';

test("every frame of a zstd file is read, and a file that is cut off is refused", () => {
	const node = node22();
	const pack = (input, hasChecksum) => {
		const options = `{ params: { [zlib.constants.ZSTD_c_checksumFlag]: ${Number(hasChecksum)} } }`;
		const script = `process.stdout.write(zlib.zstdCompressSync(fs.readFileSync(0), ${options}))`;
		return execFileSync(node, ["-e", script], { input });
	};
	const notes = Buffer.from("532a4d18020000006869", "hex");
	const manyBlocks = CHAT.replace("hello", " ".repeat(600_000));
	const file = Buffer.concat([
		notes,
		pack(CHAT, true),
		pack("", false),
		notes,
		pack(manyBlocks, true),
		pack(CHAT, false),
	]);
	const all = `[${(CHAT + manyBlocks + CHAT).trim().replaceAll("\n", ",")}]\n`;
	assert.equal(secateur(["prune", save("s.jsonl.zst", file)], { node }).stdout, all);
	assert.equal(JSON.parse(secateur(["replay", "--json", "-"], { node, input: file }).stdout).sessions[0].requests, 3);
	for (const input of [file.subarray(0, -5), Buffer.concat([file, Buffer.from(CHAT)])]) {
		const { status, stderr } = secateur(["prune", "-"], { node, input });
		assert.deepEqual([status, stderr], [1, "secateur: standard input: the zstd data is damaged or cut off\n"]);
	}
});

test("a gzip file that is cut off is refused", () => {
	const { status, stderr } = secateur(["prune", "-"], { input: gzipSync(CHAT).subarray(0, -12) });
	assert.deepEqual([status, stderr], [1, "secateur: standard input: the gzip data is damaged or cut off\n"]);
});

test("a file that unpacks past 512 MB is refused by name, within 1 GB", () => {
	const path = save("huge.jsonl.gz", Buffer.concat(Array(200).fill(gzipSync(CHAT.repeat(100_000)))));
	const hook = save("peak.cjs", 'process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS));');
	for (const command of [["prune"], ["recall", "--query", "hi"], ["replay"]]) {
		const { status, stderr } = secateur([...command, path], { env: { NODE_OPTIONS: `--require "${hook}"` } });
		assert.equal(status, 1);
		assert.match(stderr, /huge\.jsonl\.gz: too large: the file is past 512 MB/);
		assert.ok(Number(/peak (\d+)/.exec(stderr)[1]) < 1_000_000, stderr);
	}
});

test("replay refuses an endless stream, and closes it", async () => {
	let isClosed = false;
	function* endless() {
		try {
			for (const piece = Buffer.from(CHAT.repeat(10_000)); ; ) yield piece;
		} finally {
			isClosed = true;
		}
	}
	await assert.rejects(replay(endless()), { code: "too-large" });
	await new Promise(setImmediate);
	assert.equal(isClosed, true);
});
