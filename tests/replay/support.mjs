// What the tests of the replay's figures share.

import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { countMessage } from "secateur";
import { temporaryFolder } from "../support/index.mjs";
import { save } from "./fixtures.mjs";

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const sizeOf = (messages, format = "pi") => sum(messages.map((message) => countMessage(message, { format })));

/** The history before each reply. */
export const requestsOf = (messages) =>
	messages.flatMap(({ role }, at) => (role === "assistant" ? [messages.slice(0, at)] : []));

/** The size of each request under a policy. */
export function sizesOf({ detail }, policy = "none") {
	const { cached, written } = detail.runs[policy];
	return cached.map((tokens, at) => tokens + written[at]);
}

export function near(actual, expected, share = 1e-3) {
	assert.ok(Math.abs(actual / expected - 1) < share, `${actual} is not ${expected}`);
}

export function folderOf(files) {
	const folder = temporaryFolder();
	for (const [name, contents] of Object.entries(files)) {
		mkdirSync(dirname(join(folder, name)), { recursive: true });
		save(name, contents, folder);
	}
	return folder;
}
