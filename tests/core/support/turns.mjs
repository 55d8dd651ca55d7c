// Conversations in no format: a list of turns, which `write` spells in each.

import { seeded } from "../../../bench/random.mjs";

export const START = Date.UTC(2026, 0, 5, 9);
const WORDS =
	"the a build fails when cache line value returns from parser with index error for each file test and".split(" ");

/** About `tokens` tokens of lines, which start with `label` and differ for each label. */
export function prose(label, tokens) {
	const random = seeded([...label].reduce((hash, letter) => (hash * 31 + letter.codePointAt(0)) | 0, 7));
	let text = label;
	for (let count = 3; count < tokens; count++) text += `${count % 16 === 0 ? "\n" : " "}${random.pick(WORDS)}`;
	return text;
}

/** Base64 of a PNG's header for that size, padded to `bytes`. Each `serial` gives another. */
export function png(serial, { width = 280, height = 280, bytes = 120 } = {}) {
	const file = Buffer.alloc(bytes, 1);
	Buffer.from("89504e470d0a1a0a0000000d49484452", "hex").copy(file);
	file.writeUInt32BE(width, 16);
	file.writeUInt32BE(height, 20);
	file.writeUInt32BE(serial, 40);
	return file.toString("base64");
}

export const system = (text) => ({ role: "system", text });
export const user = (text, images = []) => ({ role: "user", text, images });
export const answer = (text, rest) => ({ role: "assistant", text, calls: [], ...rest });

/** A reply and its results. Each call is `{ id, name, args, text, images, isError }`, the last three of its result. */
export function step(calls, rest) {
	const filled = [calls].flat().map((call) => ({ name: "bash", args: {}, images: [], ...call }));
	return [
		{ role: "assistant", calls: filled, ...rest },
		{ role: "results", calls: filled },
	];
}

/** `count` steps, each one command with a result of about `tokens`. `vary(n)` changes the call; `reply(n)` the reply. */
export function steps(count, tokens, { from = 0, vary, reply } = {}) {
	return Array.from({ length: count }, (_, offset) => {
		const n = from + offset;
		const call = { id: `call_${n}`, args: { command: `make part${n}` }, text: prose(`out${n}x`, tokens) };
		return step({ ...call, ...vary?.(n) }, reply?.(n));
	}).flat();
}

/** Gives each turn a time, `pause` ms (or a second) after the one before. */
export function timed(turns) {
	let now = START;
	return turns.map((turn) => {
		now += turn.pause ?? 1000;
		return { ...turn, at: now };
	});
}

/** Three asks with a pause between them, and with thinking, images, parallel calls, an error and several kinds of tool. */
export function mixed(name = "") {
	const tools = ["read", "bash", "write", "grep", "todo_write"];
	const call = (n) => ({
		id: `call_${n}`,
		name: tools[n % 5],
		args: { path: `src/file${n % 3}.ts`, content: prose(`${name}in${n}x`, 20) },
		text: prose(`${name}out${n}x`, [900, 1500, 5, 300, 10][n % 5]),
		images: n % 7 === 3 ? [png(n)] : [],
		isError: n % 11 === 6,
	});
	const thinking = (n) => ({ text: prose(`thought${n}`, 80), signature: `c2ln${n}` });
	const work = (n) => step(n % 4 === 0 ? [call(n), call(n + 101)] : call(n), { thinking: thinking(n) });
	const ask = (n) => [
		{ ...user(prose(`${name}ask${n}x`, 40)), pause: 3_600_000 },
		...Array.from({ length: 12 }, (_, offset) => work(12 * n + offset)).flat(),
	];
	return timed([...ask(0), answer("Done."), ...ask(1), answer("Done."), ...ask(2)]);
}

export function profile(contextWindow, overrides) {
	return {
		contextWindow,
		cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 },
		cache: { kind: "breakpoint", ttlSeconds: 300 },
		boundReasoning: false,
		...overrides,
	};
}
