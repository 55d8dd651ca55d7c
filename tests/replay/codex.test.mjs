// Codex's own ways of showing a file, of editing one, and of talking between agents.

import assert from "node:assert/strict";
import { test } from "node:test";
import { replay } from "secateur/replay";
import * as made from "./fixtures.mjs";

const { said, sourceLine } = made;
const replayCodex = (items) => replay(made.jsonLines(made.codexRecords(items)));
const FILE = [0, 1, 2].map((line) => sourceLine(99, line)).join("\n");
const PATCH = `*** Begin Patch\n*** Update File: a.ts\n@@\n-${sourceLine(99, 1)}\n+// gone\n*** End Patch`;
const READING = 'const r = await tools.exec_command({cmd: "cat a.ts"}); text(r.output);';
const PATCHING = `const patch = ${JSON.stringify(PATCH)};\ntext(await tools.apply_patch(patch));`;

const shell = (id, command, output) => [
	{ type: "function_call", call_id: id, name: "shell", arguments: JSON.stringify({ command }) },
	{ type: "function_call_output", call_id: id, output: JSON.stringify({ output, metadata: { exit_code: 0 } }) },
];
const script = (id, input, output) => {
	const texts = ["Script completed\nWall time 0.1 seconds\nOutput:\n", output];
	return [
		{ type: "custom_tool_call", call_id: id, name: "exec", input },
		{ type: "custom_tool_call_output", call_id: id, output: texts.map((text) => ({ type: "input_text", text })) },
	];
};

for (const [name, read, edit] of [
	["an older result, which is JSON", shell("r", ["cat", "a.ts"], FILE), shell("e", ["apply_patch", PATCH], "Done")],
	["a script's output", script("r", READING, FILE), script("e", PATCHING, "{}")],
	[
		"a whole result that a script printed",
		script("r", READING.replace("r.output", "r"), JSON.stringify({ exit_code: 0, output: FILE })),
		script("e", PATCHING, "{}"),
	],
]) {
	test(`a patch misses a line of ${name}, once that is set aside`, async () => {
		const replayWith = (steps) => {
			const [ask, ...work] = made.responsesItems({ steps, lines: 150 });
			return replayCodex([ask, ...read, ...work.slice(0, -1), ...edit, work.at(-1)]);
		};
		const [soon, late] = [await replayWith(2), await replayWith(70)];
		const missed = ({ outcomes }) => ["none", "last-10", "lean"].map((policy) => outcomes[policy].missedQuotes);
		assert.deepEqual(
			[missed(soon), missed(late)],
			[
				[0, 0, 0],
				[0, 1, 1],
			],
		);
		const [{ text, around, call }] = late.detail.runs.lean.misses[0].lines;
		assert.deepEqual([text, around.trim()], [sourceLine(99, 1), FILE]);
		assert.ok(Object.values(JSON.parse(late.detail.pieces[call].text)).flat().includes(PATCH));
	});
}

test("what agents send each other is input, and a parent's task is the prompt", async () => {
	const sent = (author, recipient, text) => ({
		type: "agent_message",
		author,
		recipient,
		content: [
			{ type: "input_text", text },
			{ type: "encrypted_content", encrypted_content: "QUJD".repeat(200) },
		],
	});
	const [, ...work] = made.responsesItems();
	const report = sent("/root/tidy/check", "/root/tidy", "All of them are used.");
	const session = await replayCodex([
		sent("/root", "/root/tidy", "Tidy up."),
		...work,
		report,
		said("assistant", "Good."),
	]);
	assert.deepEqual([session.title, session.requests, session.warnings], ["Tidy up.", 5, []]);
	const { pieces, replies } = session.detail;
	assert.deepEqual(
		pieces.slice(...replies.at(-1)).map(({ text }) => text),
		["Good."],
	);
	assert.equal(pieces.find(({ text }) => text.includes("All of them")).label, "host's notice");
});

test("the prompts that Codex sends again beside its summary count as kept", async () => {
	const [ask, ...work] = made.responsesItems();
	const compacted = { type: "compacted", payload: { message: "" } };
	const items = [
		ask,
		said("assistant", "Ready."),
		said("user", "Begin with the oldest."),
		...work.toSpliced(2, 0, compacted),
	];
	const { kept } = (await replayCodex(items)).outcomes.none;
	assert.ok(kept.prompts === 1 && kept.replies < 1 && kept.calls < 1, JSON.stringify(kept));
});
