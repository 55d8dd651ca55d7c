// A task in two turns, and what must hold of it in any host: first read many logs, then say how the third ended.

import assert from "node:assert/strict";
import { idOf, isSearchResult, NOTE } from "../../../examples-ts/stand-in/model.ts";
import { countRewrites, holds, messagesOf, startServer } from "./wire.mjs";

export { NOTE };
export const STEPS = 150;
export const QUESTION = "How did the third log end?";
export const askToRead = (steps) => `Read ${steps} logs.`;

const pathOf = (number) => `logs/run-${String(number).padStart(3, "0")}.log`;
const numberOf = (path) => Number(path?.match(/\d+/) ?? 0);

/** About 800 tokens. */
export function readLog(path) {
	const number = numberOf(path);
	const line = (_, at) => `[${number}.${at}] worker ${at % 7} copied ${(number * 7919 + at * 131) % 9973} rows, "ok"`;
	return [...Array.from({ length: 45 }, line), `run ${number} ended after ${number * 37} seconds`].join("\n");
}

export const WANTED = readLog(pathOf(3));
export const ANSWER = WANTED.split("\n").at(-1);

/** The model knows only what the request shows, so it must recall the log, by an id from the digest or a search. */
export function script({ tools, calls, texts }) {
	const said = (id, text, calls = []) => ({ id, thought: `Now ${id}.`, text, calls });
	if (texts.at(-1).includes("request for a handover note")) return said("note", NOTE);
	if (texts.at(-1) === QUESTION || isSearchResult(texts.at(-1))) {
		if (!tools.includes("recall_history")) return said("none", "No idea.");
		const id = idOf(pathOf(3), texts);
		const args = id ? { id } : { query: pathOf(3) };
		const isFolded = texts.some((text) => text.includes("<session-digest"));
		return id || isFolded
			? said(id ? "recall" : "search", undefined, [{ name: "recall_history", args }])
			: said("none", "No idea.");
	}
	if (calls.at(-1)?.name === "recall_history") return said("answer", texts.at(-1).split("\n").at(-1));
	const next = Math.max(0, ...calls.map(({ args }) => numberOf(args.path))) + 1;
	const steps = Number(texts.join("\n").match(/Read (\d+) logs\./)[1]);
	const handoff = tools.find((name) => name.startsWith("transfer_to_"));
	if (handoff && next > steps / 2) return said("handoff", undefined, [{ name: handoff, args: {} }]);
	if (next > steps) return said("done", "All read.");
	return said(`read${next}`, undefined, [{ name: "read_file", args: { path: pathOf(next) } }]);
}

/** `start(url, options)` gives `{ turn(text), stored() }`. Without options it runs the host with no Secateur. */
export async function converse(start, options, steps) {
	const { url, exchanges } = await startServer(script);
	const writing = [];
	const notes = options?.notes && { ...options.notes, waitUntil: (note) => writing.push(note) };
	const { turn, stored } = await start(url, options && { ...options, notes });
	const answers = [await turn(askToRead(steps)), await turn(QUESTION)];
	await Promise.all(writing);
	assert.deepEqual(
		exchanges.flatMap(({ refusal }) => refusal ?? []),
		[],
	);
	const isNote = (exchange) => holds(messagesOf(exchange).at(-1), "request for a handover note");
	return {
		answers,
		stored: await stored(),
		own: exchanges.filter((it) => !isNote(it)),
		notes: exchanges.filter(isNote),
	};
}

export function assertStoredWhole(stored, steps) {
	const saved = JSON.stringify(stored);
	for (let number = 1; number <= steps; number++)
		assert.ok(saved.includes(JSON.stringify(readLog(pathOf(number)))), `log ${number} is stored`);
	assert.ok(saved.includes(askToRead(steps)) && saved.includes(QUESTION));
	assert.doesNotMatch(saved, /session-digest|handover note|cache_?(control|point|breakpoint)/i);
}

export function assertRecalledLater({ answers, own }) {
	assert.deepEqual(answers, ["All read.", ANSWER]);
	const [asking, last] = own.slice(-2).map(messagesOf);
	assert.ok(holds(asking, "<session-digest") && !holds(asking, WANTED.split("\n")[20]), "the log had been folded");
	assert.ok(JSON.stringify(last.at(-1)).includes(JSON.stringify(WANTED)), "the log came back exactly");
}

/** Checks a run of `STEPS` with the default preset, and says how it went. */
export function assertLongTask(run) {
	const { own, stored } = run;
	assert.ok(own.length > STEPS);
	assertRecalledLater(run);
	assertStoredWhole(stored, STEPS);
	const mostLogs = (requests) => Math.max(...requests.map(({ source }) => source.match(/\.44\] worker/g)?.length ?? 0));
	const [early, late] = [mostLogs(own.slice(0, 100)), mostLogs(own.slice(100))];
	assert.ok(
		Math.max(early, late) < (STEPS * 2) / 3 && late <= early * 1.2,
		`at most ${early} logs in a request, and later ${late}`,
	);
	const rewrites = countRewrites(own);
	assert.ok(rewrites > 0 && rewrites <= own.length / 10, `${rewrites} rewrites`);
	return `${own.length} requests, ${rewrites} rewritten, at most ${Math.max(early, late)} logs in one`;
}

/** Runs the task with no Secateur and in shadow. */
export async function assertShadowUnseen(start, options, steps) {
	const [reports, usages] = [[], []];
	const listeners = { onReport: (report) => reports.push(report), onUsage: (event) => usages.push(event) };
	const plain = await converse(start, undefined, steps);
	const shadow = await converse(start, { ...options, ...listeners, shadow: true, notes: true }, steps);
	assert.deepEqual([shadow.own.length, shadow.notes], [plain.own.length, []]);
	for (const [at, { source }] of shadow.own.entries()) assert.ok(source === plain.own[at].source, `request ${at}`);
	assert.deepEqual([reports.length, usages.length], [plain.own.length, plain.own.length]);
	assert.ok(reports.at(-1).tokensAfter < reports.at(-1).tokensBefore * 0.7);
}

/** Options that record every event, and the check of those against a run. */
export function listening() {
	const [contexts, usages, recalls] = [[], [], []];
	const options = {
		onReport: (_, context) => contexts.push(context),
		onUsage: (event) => usages.push(event),
		onRecall: (event) => recalls.push(event),
	};
	const assertHeard = ({ own, notes }, expected) => {
		const counted = ({ reply: { usage } }) => [usage.input_tokens, usage.output_tokens];
		const heard = (isNote) =>
			usages.filter((it) => it.isNote === isNote).map(({ usage }) => [usage.input + usage.cacheRead, usage.output]);
		assert.deepEqual([heard(false), heard(true)], [own.map(counted), notes.map(counted)]);
		assert.ok(usages.every(({ cost, saved }) => cost > 0 && Number.isFinite(saved)));
		assert.deepEqual(
			recalls.map(({ args, found }) => [Object.keys(args), found]),
			[[["id"], true]],
		);
		assert.equal(contexts.length, own.length);
		for (const context of [...contexts, ...[...usages, ...recalls].map((it) => it.context)])
			assert.deepEqual({ ...context, ...expected }, context);
	};
	return { options, contexts, usages, assertHeard };
}

/** Each note was asked for by one of the agent's own requests with a message added, and first appears with a fold. */
export function assertNotesEntered({ own, notes }) {
	assert.ok(notes.length > 0);
	for (const note of notes) {
		const beside = own.find((it) => newestLog(it) === newestLog(note) && countRewrites([it, note].map(byBlock)) === 0);
		assert.ok(beside, "the note's request extends one of the agent's");
		assert.deepEqual(note.body.tools, beside.body.tools);
	}
	const first = own.findIndex(({ body }) => holds(body, NOTE));
	assert.ok(
		own.slice(first).every(({ body }) => holds(body, NOTE)),
		"it stays, in the later turn too",
	);
	assert.equal(countRewrites(own.slice(first - 1, first + 1)), 1);
	assert.ok(messagesOf(own[first]).some((message) => holds(message, "<session-digest") && holds(message, NOTE)));
}

/** Anthropic's package puts the asking into the message of the last results. */
const byBlock = (exchange) => ({
	body: { messages: messagesOf(exchange).flatMap((it) => (exchange.body.system ? it.content : it)) },
});
const newestLog = ({ source }) => source.match(/run \d+ ended/g)?.at(-1);
