// Plays a conversation as a host would: one `prune` before each reply, and one at the end.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { countMessage, prune, recall, SecateurError } from "secateur";
import * as slim from "secateur/slim";
import { assertAccepted } from "./provider.mjs";
import { deepFreeze, write } from "./write.mjs";

/** `{ history, options, messages, report }` for each request. The history is frozen, so a change to it throws. */
export function play(format, turns, given) {
	const whole = deepFreeze(write(format, turns));
	const options = { format, timeOf: format === "pi" ? undefined : (message) => turns[message.turn].at, ...given };
	const opensReply = (message, index) =>
		turns[message.turn].role === "assistant" && whole[index - 1].turn !== message.turn;
	const ends = [...whole.filter(opensReply).map((message) => message.origin), whole.length];
	return ends.map((end) => {
		const history = Object.freeze(whole.slice(0, end));
		return { history, options, ...deepFreeze(prune(history, options)) };
	});
}

/** The last request alone. */
export function pruned(format, turns, options) {
	const history = deepFreeze(write(format, turns));
	return { history, ...prune(history, { format, ...options }) };
}

let module;

/** The package on a new instance of the wasm, which remembers nothing. */
export function fresh() {
	module ??= new WebAssembly.Module(readFileSync(new URL(import.meta.resolve("secateur/secateur.wasm"))));
	slim.initSync(module);
	return slim;
}

/** How many messages at the start are the same in both. */
export function sharedPrefix(before, after) {
	const differs = before.findIndex((message, at) => message !== after[at] && !isDeepStrictEqual(message, after[at]));
	return differs < 0 ? before.length : differs;
}

const counted = new WeakMap();

export function tokensOf(message, format) {
	if (!counted.has(message)) counted.set(message, countMessage(message, { format }));
	return counted.get(message);
}

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const total = (messages, format) => sum(messages.map((message) => tokensOf(message, format)));

export const newEdits = ({ report }) => report.edits.filter((edit) => edit.isNew);
export const batches = (requests) => requests.filter((request) => newEdits(request).length > 0);

/** A strict provider takes each request, and each extends the one before unless it says that an edit is new. */
export function assertSound(requests) {
	for (const [at, request] of requests.entries()) {
		assertAccepted(request.options.format, request.messages);
		const last = requests[at - 1];
		if (last && newEdits(request).length === 0)
			assert.deepEqual(request.messages, [...last.messages, ...request.history.slice(last.history.length)]);
	}
}

/** Every page of an original, joined. */
export function recallWhole(history, id, options) {
	const first = recall(history, { id }, options);
	assert.ok(first.found, `${id}: ${first.text}`);
	const rest = Array.from({ length: first.pages - 1 }, (_, at) => recall(history, { id, page: at + 2 }, options));
	const pages = [first, ...rest];
	return {
		text: pages.map((page) => page.text).join(""),
		images: pages.flatMap((page) => page.images.map((image) => image.data)),
	};
}

export function assertRefused(work, code, pattern) {
	assert.throws(work, (error) => {
		assert.ok(error instanceof SecateurError, `not a SecateurError: ${error?.stack}`);
		assert.equal(error.code, code, error.message);
		assert.match(error.message, pattern);
		return true;
	});
}
