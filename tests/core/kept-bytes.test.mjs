// What is kept between calls stays within `cacheBytes`, whatever it is made of. By default it suits a Worker of 128 MB.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

const MIB = 2 ** 20;

/** Runs in a process of its own, and prints the bytes of the wasm's memory and of the heap's growth. */
async function fill({ cacheBytes, first = 97, letters = 26, length, messages, chats, searches }) {
	const { Instance } = WebAssembly;
	let [memory, instances] = [undefined, 0];
	WebAssembly.Instance = class extends Instance {
		constructor(...args) {
			super(...args);
			if (!this.exports.memory) return;
			memory = new WeakRef(this.exports.memory);
			instances++;
		}
	};
	const { configure, prune, recall } = await import("secateur");
	configure({ cacheBytes });
	const letter = (_, at) => (at % 7 === 6 ? " " : String.fromCharCode(first + (((at * at) % 8191) % letters)));
	const text = Array.from({ length }, letter).join("");
	globalThis.gc();
	const before = process.memoryUsage().heapUsed;
	const call = (chat) => {
		const message = (_, at) => ({ role: at % 2 ? "assistant" : "user", content: `${chat} ${at} ${text}` });
		const history = JSON.parse(JSON.stringify(Array.from({ length: messages }, message)));
		if (searches) recall(history, { query: text.slice(0, 13) });
		else prune(history);
	};
	for (let chat = 0; chat < chats; chat++) call(chat);
	// A weak reference holds on until the task ends.
	await new Promise((resolve) => setTimeout(resolve));
	globalThis.gc();
	const wasm = memory.deref()?.buffer.byteLength ?? 0;
	console.log(JSON.stringify({ bytes: wasm + process.memoryUsage().heapUsed - before, instances }));
}

const keptAfter = (shape) =>
	JSON.parse(execFileSync(process.execPath, ["--expose-gc", "-e", `(${fill})(${JSON.stringify(shape)})`]));

for (const [name, shape] of Object.entries({
	"chats in wide characters": { first: 0x4e00, letters: 200, length: 200, messages: 299, chats: 200 },
	"chats of many tiny messages": { length: 6, messages: 599, chats: 150 },
	"chats that were searched": { length: 2000, messages: 99, chats: 160, searches: true },
})) {
	test(`${name} fill a bound of 20 MiB, and stay within it`, () => {
		const { bytes, instances } = keptAfter({ ...shape, cacheBytes: 20 * MIB });
		assert.ok(bytes > 11 * MIB && bytes < 20 * MIB, `${bytes / MIB} MiB`);
		assert.equal(instances, 1, "all that was remembered was lost on the way");
	});
}

test("the default bound is under 96 MB", () => {
	const { bytes } = keptAfter({ length: 6, messages: 2999, chats: 130 });
	assert.ok(bytes > 64e6 && bytes < 96e6, `${bytes / 1e6} MB`);
});

test("the memory that one large history needed is given back", () => {
	const { bytes } = keptAfter({ length: 100_000, messages: 199, chats: 1, cacheBytes: 20 * MIB });
	assert.ok(bytes < 4 * MIB, `${bytes / MIB} MiB`);
});
