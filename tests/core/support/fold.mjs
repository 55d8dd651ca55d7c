// Has a few turns folded, so that a test can read what is said of them.

import assert from "node:assert/strict";
import { digest } from "secateur";
import { isChapter, textOf } from "./read.mjs";
import { pruned } from "./session.mjs";
import { answer, profile, step, steps, timed, user } from "./turns.mjs";
import { write } from "./write.mjs";

const HOUR = 3_600_000;
let serial = 0;

/** One call and its result. */
export const call = (name, args, text, rest) => step({ id: `own_${serial++}`, name, args, text, ...rest });

/** `count` numbered lines, each of about 16 tokens, that differ for each label. */
export function numbered(label, count) {
	const line = (_, at) => `${at + 1}. ${label} ${at + 1} holds for every crate in the north warehouse.`;
	return Array.from({ length: count }, line).join("\n");
}

/** The request after more work and a long pause, by when all of `turns` is old. `chapters` is its digest's text. */
export function aged(format, turns, options) {
	const later = [...steps(4, 1500, { from: 9000 }), answer("So far, so good."), { ...user("What next?"), pause: HOUR }];
	const all = timed([...turns, ...later]);
	const request = pruned(format, all, {
		model: profile(200_000),
		timeOf: (message) => all[message.turn].at,
		recall: true,
		...options,
		protect: { recentTokens: 300, ...options?.protect },
	});
	assert.notDeepEqual(request.report.edits, [], "nothing was set aside");
	return { ...request, text: textOf(request.messages), chapters: textOf(request.messages.filter(isChapter)) };
}

export const digestOf = (format, turns, options) => digest(write(format, turns), { format, recall: true, ...options });

/** What `prune` and `digest` each write of the turns. Only `prune` can still send a step, so its marks are left out. */
export const bothDigests = (format, turns, options) => [
	aged(format, turns, options).chapters.replace(/ \(repeated-below\)|(?<=<user) repeated-below/g, ""),
	digestOf(format, turns, options),
];

export const count = (text, part) => text.split(part).length - 1;
export const withoutIds = (text) => text.replace(/\br\d{12}\b/g, "ID");

/** The parts stand in the text in this order. `ID` stands for any recall id. */
export function assertShows(text, ...parts) {
	const plain = withoutIds(text);
	let from = 0;
	for (const part of parts) {
		const at = plain.indexOf(part, from);
		assert.ok(at >= 0, `${JSON.stringify(part.slice(0, 300))} is missing or out of order in:\n${text.slice(0, 3000)}`);
		from = at + part.length;
	}
}

export function assertLacks(text, ...parts) {
	for (const part of parts) assert.ok(!text.includes(part), `${JSON.stringify(part)} is in:\n${text.slice(0, 3000)}`);
}
