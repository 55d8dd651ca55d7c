// One small conversation, written the way each host would record it.

import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, temporaryFolder } from "../support/index.mjs";

export const START = Date.UTC(2026, 2, 1, 9);
export const CLI = join(root, "pkg/cli.js");

/** A dollar for each token of input, so that a bill can be worked out by hand. */
export const PROFILE = {
	contextWindow: 200_000,
	cost: { input: 1e6, output: 0, cacheRead: 1e5, cacheWrite: 1.25e6 },
	cache: { kind: "breakpoint", ttlSeconds: 300 },
};

export const text = (text) => ({ type: "text", text });
export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");
export const sourceLine = (step, line) => `export const setting_${step}_${line} = compute(${line}, "café ${step}");`;
const source = (step, lines) => Array.from({ length: lines }, (_, line) => sourceLine(step, line)).join("\n");
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index)).flat();
const iso = (seconds) => new Date(START + seconds * 1000).toISOString();

export function piMessages({ steps = 3, lines = 20 } = {}) {
	const reply = (content) => ({ role: "assistant", content, model: "claude-sonnet-4-5", stopReason: "stop" });
	const messages = [
		{ role: "user", content: [text("Tidy the settings.")] },
		...times(steps, (step) => [
			reply([{ type: "toolCall", id: `c${step}`, name: "read", arguments: { path: `f${step}.ts` } }]),
			{ role: "toolResult", toolCallId: `c${step}`, toolName: "read", content: [text(source(step, lines))] },
		]),
		reply([text("Done.")]),
	];
	return messages.map((message, index) => ({ ...message, timestamp: START + index * 5000 }));
}

/** `entries` are messages, or records without their place in the tree. */
export function piRecords(entries = piMessages()) {
	const records = entries.map((entry, index) => ({
		type: "message",
		id: `e${index}`,
		parentId: index ? `e${index - 1}` : null,
		...(entry.role ? { message: entry } : entry),
	}));
	return [{ type: "session", version: 3, id: "s" }, ...records];
}

export function anthropicMessages({ steps = 3, lines = 20 } = {}) {
	const call = (step) => ({ type: "tool_use", id: `c${step}`, name: "read", input: { path: `f${step}.ts` } });
	return [
		{ role: "user", content: [text("Tidy the settings.")] },
		...times(steps, (step) => [
			{ role: "assistant", content: [call(step)] },
			{ role: "user", content: [{ type: "tool_result", tool_use_id: `c${step}`, content: source(step, lines) }] },
		]),
		{ role: "assistant", content: [text("Done.")] },
	];
}

export function claudeRecords(messages = anthropicMessages()) {
	return messages.map(({ line, ...message }, index) => ({
		parentUuid: index ? `u${index - 1}` : null,
		type: message.role,
		message: message.role === "user" ? message : { id: `msg${index}`, model: "claude-sonnet-4-5", ...message },
		uuid: `u${index}`,
		timestamp: iso(index * 5),
		...line,
	}));
}

export const said = (role, text) => ({
	type: "message",
	role,
	content: [{ type: role === "assistant" ? "output_text" : "input_text", text }],
});

export function responsesItems({ steps = 3, lines = 20 } = {}) {
	return [
		said("user", "Tidy the settings."),
		...times(steps, (step) => [
			{ type: "function_call", call_id: `c${step}`, name: "read", arguments: `{"path":"f${step}.ts"}` },
			{ type: "function_call_output", call_id: `c${step}`, output: source(step, lines) },
		]),
		said("assistant", "Done."),
	];
}

/** `items` are Responses items, or records with a `payload`. */
export function codexRecords(items = responsesItems()) {
	const records = [
		{ type: "session_meta", payload: { id: "s" } },
		{ type: "turn_context", payload: { model: "gpt-5.5" } },
		...items.map((item) => (item.payload ? item : { type: "response_item", payload: item })),
	];
	return records.map((record, index) => ({ timestamp: iso(index * 5), ...record }));
}

/** As `opencode export` has them. A fork's copies have new ids and the old times. */
export function opencodeMessages({ steps = 3, lines = 20, session = "ses_a" } = {}) {
	const info = (at, role) => ({ id: `msg_${session}_${at}`, role, time: { created: START + at * 5000 } });
	const reply = (step, part) => {
		const cache = step === 0 ? { read: 0, write: 9000 } : { read: 8600 + 400 * step, write: 400 };
		const tokens = { input: 0, output: 30, reasoning: 100, cache };
		return {
			info: { ...info(step + 1, "assistant"), modelID: "claude-sonnet-4-5", tokens, finish: "stop" },
			parts: [{ type: "step-start" }, part, { type: "step-finish", tokens }],
		};
	};
	const read = (step) => {
		const time = { end: START + step * 5000 + 9000 };
		const state = { status: "completed", input: { filePath: `f${step}.ts` }, output: source(step, lines), time };
		return { type: "tool", tool: "read", callID: `c${step}`, state };
	};
	return [
		{ info: info(0, "user"), parts: [text("Tidy the settings.")] },
		...times(steps, (step) => [reply(step, read(step))]),
		reply(steps, text("Done.")),
	];
}

export function save(name, contents, folder = temporaryFolder()) {
	writeFileSync(join(folder, name), contents);
	return join(folder, name);
}

/** Runs the command with a home of its own, so that it never meets the sessions of whoever runs the tests. */
export function secateur(args, { input, home = temporaryFolder(), env, node = process.execPath } = {}) {
	const environment = { PATH: process.env.PATH, HOME: home, USERPROFILE: home, ...env };
	return spawnSync(node, [CLI, ...args], { input, env: environment, encoding: "utf8", maxBuffer: 1 << 28 });
}

/** A pi session of large reads, whose last reply edits a line that the first read showed. */
export function missedQuoteMessages() {
	const messages = piMessages({ steps: 40, lines: 150 });
	const edit = { path: "other.ts", oldText: sourceLine(0, 7), newText: "// gone" };
	const content = [text("Now the old setting."), { type: "toolCall", id: "e", name: "edit", arguments: edit }];
	return messages.with(-1, { ...messages.at(-1), content });
}

/** A pi session that opens with `prompt`. Its times are its own, so it shares no request with another. */
export function piSession(prompt, messages = piMessages(), change = (message) => message) {
	const shift = [...prompt].reduce((sum, character) => sum + character.codePointAt(0), 0) * 1e6;
	const own = messages.map((it) => change(it.role ? { ...it, timestamp: it.timestamp + shift } : it));
	return jsonLines(piRecords(own.with(0, { ...own[0], content: [text(prompt)] })));
}

/** One session for each thing that a reader must be told of. */
export const NOTEWORTHY = {
	// A summary after the third request leaves less than any preset keeps.
	dearer() {
		const messages = piMessages({ steps: 60, lines: 1 });
		messages[2].content = [text(sourceLine(0, 0).repeat(400))];
		const compaction = { type: "compaction", summary: "So far, so good.", firstKeptEntryId: "e5" };
		return piSession("Compacted by hand.", messages.toSpliced(7, 0, compaction));
	},
	// The provider read nothing from its cache, and no pause explains that.
	farOff() {
		let input = 0;
		const uncached = (it) => (it.role === "assistant" ? { ...it, usage: { input: 3000 + 400 * input++ } } : it);
		return piSession("Never cached.", piMessages({ steps: 12 }), uncached);
	},
	defaultPrices: () =>
		piSession("On a new model.", piMessages(), (it) => (it.model ? { ...it, model: "novel-1" } : it)),
	warning: () => `${piSession("With a torn line.")}{"type":"mess`,
};
