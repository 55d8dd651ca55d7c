// What is kept between calls must leave room in a Worker of 128 MB, whatever it is made of.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

/** Runs in a process of its own, and prints the megabytes of the wasm's memory and of the heap's growth. */
async function fill({ first, letters, length, messages, chats, searches }) {
	const { Instance } = WebAssembly;
	let memory;
	WebAssembly.Instance = class extends Instance {
		constructor(...args) {
			super(...args);
			memory = this.exports.memory ?? memory;
		}
	};
	const { prune, recall } = await import("secateur");
	const letter = (_, at) => (at % 7 === 6 ? " " : String.fromCharCode(first + (((at * at) % 8191) % letters)));
	const text = Array.from({ length }, letter).join("");
	globalThis.gc();
	const before = process.memoryUsage().heapUsed;
	for (let chat = 0; chat < chats; chat++) {
		const message = (_, at) => ({ role: at % 2 ? "assistant" : "user", content: `${chat} ${at} ${text}` });
		const history = JSON.parse(JSON.stringify(Array.from({ length: messages }, message)));
		if (searches) recall(history, { query: text.slice(0, 13) });
		else prune(history);
	}
	globalThis.gc();
	console.log((memory.buffer.byteLength + process.memoryUsage().heapUsed - before) / 2 ** 20);
}

for (const [name, shape] of Object.entries({
	"chats in wide characters": { first: 0x4e00, letters: 200, length: 1000, messages: 99, chats: 260 },
	"chats of many tiny messages": { first: 97, letters: 26, length: 6, messages: 599, chats: 300 },
	"chats that were searched": { first: 97, letters: 26, length: 2000, messages: 99, chats: 230, searches: true },
})) {
	test(`${name} stay under 96 MB`, () => {
		const script = `(${fill})(${JSON.stringify(shape)})`;
		const megabytes = Number(execFileSync(process.execPath, ["--expose-gc", "-e", script], { encoding: "utf8" }));
		assert.ok(megabytes > 8 && megabytes < 96, `${megabytes} MB`);
	});
}
