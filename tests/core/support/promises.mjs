// What `prune` promises of every request of a session. Each check takes a request and the one before.

import assert from "node:assert/strict";
import { validate } from "secateur";
import { assertAccepted, isSent } from "./provider.mjs";
import { imagesOf, isAsk, isChapter, partsOf, read, textOf } from "./read.mjs";
import { assertReasonsTrue } from "./reasons.mjs";
import { newEdits, sharedPrefix, sum, tokensOf, total } from "./session.mjs";

const covers = (edit, index) => edit.start <= index && index < edit.end;
const isPressed = (report) => report.edits.some((edit) => edit.reason === "limit");
const asSent = (value) => (value instanceof Uint8Array ? Buffer.from(value).toString("base64") : value);
const wire = (messages) => JSON.stringify(messages, (key, value) => (key in OURS ? undefined : asSent(value)));
const OURS = Object.assign(Object.create(null), { origin: true, turn: true });

/** What may go from the recent work in a batch, since nothing is lost by it. */
const HARMLESS = ["superseded", "spent-reasoning", "voided-reasoning", "failed-turn"];

/** For each preset, the newest tokens that stay, and how much work on the current ask. */
const KEPT = { careful: [12_000, 30_000], balanced: [10_000, 30_000], lean: [4000, 10_000] };

export const PROMISES = {
	"the request is valid"({ history, messages, options: { format, alternateRoles } }) {
		assertAccepted(format, messages);
		assert.equal(read(messages.at(-1)).role, read(history.at(-1)).role);
		assert.ok(textOf(messages).isWellFormed());
		const rules = (list) => new Set(validate(list, { format }).map((violation) => violation.rule));
		const isWaived = (rule) => rule === "roles-not-alternating" && alternateRoles === false;
		for (const rule of rules(messages)) assert.ok(rules(history).has(rule) || isWaived(rule), rule);
	},

	"a request extends the one before unless an edit is new"(request, previous) {
		if (previous && newEdits(request).length === 0) {
			const expected = [...previous.messages, ...request.history.slice(previous.history.length)];
			assert.equal(sharedPrefix(expected, request.messages), expected.length);
			assert.equal(request.messages.length, expected.length);
		}
	},

	"a message is the same object unless an edit covers it"({ history, messages, report }) {
		const sent = new Set(messages);
		for (const message of history)
			assert.ok(sent.has(message) || report.edits.some((edit) => covers(edit, message.origin)), `${message.origin}`);
		for (const { origin } of messages.filter((message) => !isChapter(message))) {
			const gone = report.edits.find((edit) => ["fold", "drop"].includes(edit.kind) && covers(edit, origin));
			assert.equal(gone, undefined, `message ${origin} is sent`);
		}
	},

	"an edited message keeps its class, its other fields and its calls"({ history, messages }) {
		for (const message of messages.filter((it) => !isChapter(it) && it !== history[it.origin])) {
			const original = history[message.origin];
			assert.notDeepEqual(message, original);
			assert.equal(Object.getPrototypeOf(message), Object.getPrototypeOf(original));
			assert.deepEqual(Object.keys(message), Object.keys(original));
			for (const key of Object.keys(original).filter((it) => !/^(content|parts|output|lc_kwargs)$/.test(it)))
				assert.deepEqual(message[key], original[key], key);
			const said = (it) => read(it).parts.filter((part) => part.kind !== "thinking");
			if (read(message).role === "assistant") assert.deepEqual(said(message), said(original));
		}
	},

	"system text and the current ask are sent, and the order is kept"({ history, messages, report }) {
		const origins = messages.map((message) => message.origin).filter((origin) => origin !== undefined);
		for (const message of history.filter((it) => read(it).role === "system")) assert.ok(messages.includes(message));
		const ask = history.findLast(isAsk);
		const sent = messages.find((message) => message.origin === ask.origin);
		assert.ok(sent, "the current ask is sent");
		assert.ok(messages.indexOf(sent) > messages.findLastIndex(isChapter), "it follows the digest");
		if (!isPressed(report)) assert.equal(read(sent).parts[0].text, read(ask).parts[0].text);
		const talk = origins.filter((origin) => read(history[origin]).role !== "system");
		assert.deepEqual(
			talk,
			talk.toSorted((a, b) => a - b),
		);
	},

	"the recent work stays unless a limit presses"(request) {
		const { history, messages, options } = request;
		const quarter = options.model.contextWindow / 4;
		const given = options.protect?.recentTokens;
		const [recent, work] = KEPT[options.preset ?? "balanced"];
		const ask = history.findLast(isAsk).origin;
		for (const edit of newEdits(request).filter(({ reason }) => ![...HARMLESS, "limit"].includes(reason))) {
			const last = history.slice(edit.start, edit.end).findLast((message) => !messages.includes(message));
			if (!last) continue;
			const age = total(history.slice(last.origin), options.format);
			const least = given ?? Math.min(last.origin > ask ? work : recent, quarter);
			assert.ok(age > least, `${JSON.stringify(edit)} is ${age} tokens old, within ${least}`);
		}
	},

	"protected results and the newest to-do list stay whole unless a limit presses"({
		history,
		messages,
		report,
		options,
	}) {
		if (isPressed(report)) return;
		const [calls, results] = [partsOf(history, "call"), partsOf(history, "result")];
		const todo = calls.findLastIndex((call) => call.name === "todo_write");
		const sent = partsOf(messages);
		if (todo >= 0)
			assert.ok(
				sent.some((part) => part.args === calls[todo].args),
				"the to-do list",
			);
		for (const [at, { text }] of results.entries()) {
			if (at === todo || options.protect?.tools?.includes(calls[at].name))
				assert.ok(
					sent.some((part) => part.text === text),
					text.slice(0, 20),
				);
		}
	},

	"limits hold, unless what can never go is over one"({ history, messages, report, options }) {
		const { format, limits = {}, overhead = {} } = options;
		const { tokens = options.model.contextWindow, bytes = Infinity, images = Infinity } = limits;
		const size = (list) => ({
			tokens: total(list, format) + (overhead.tokens ?? 0),
			bytes:
				bytes < Infinity ? Buffer.byteLength(format === "pi" ? textOf(list) : wire(list)) + (overhead.bytes ?? 0) : 0,
		});
		assert.equal(
			report.fits,
			report.warnings.every((warning) => warning.code !== "over-limit"),
		);
		if (report.fits) {
			const sent = size(messages);
			assert.ok(sent.tokens <= tokens, `${sent.tokens} tokens, over ${tokens}`);
			if (format !== "langchain") assert.ok(sent.bytes <= bytes, `${sent.bytes} bytes, over ${bytes}`);
			assert.ok(imagesOf(messages).length <= images, `over ${images} images`);
			return;
		}
		const ask = history.findLast(isAsk);
		const reply = history.findLast((message) => read(message).role === "assistant");
		const fixed = history.filter((it) => read(it).role === "system" || it === ask || it.turn === reply?.turn);
		const least = size(fixed);
		// A stub for each result, a digest's frame, and the room for a reply come on top.
		const isOver = least.tokens + 400 > (limits.tokens ?? tokens * 0.75) || least.bytes + 2500 > bytes;
		assert.ok(isOver || imagesOf([ask]).length > images, `what must stay is only ${JSON.stringify(least)}`);
	},

	"the report's counts are right, and the savings add up"({ history, messages, report, options: { format } }) {
		assert.equal(report.tokensBefore, total(history, format));
		assert.equal(report.tokensAfter, total(messages, format));
		assert.equal(sum(report.edits.map((edit) => edit.tokensSaved)), report.tokensBefore - report.tokensAfter);
		for (const { start, end } of report.edits) assert.ok(start >= 0 && start < end && end <= history.length);
	},

	"no batch makes a request larger"(request, previous) {
		if (!previous) return;
		const { history, messages, options } = request;
		const grown = [...previous.messages, ...history.slice(previous.history.length)];
		// A thumbnail can be fewer tokens than any stub, and a limit on images comes first.
		if (imagesOf(grown).length > options.limits?.images) return;
		const [unedited, after] = [total(grown, options.format), total(messages, options.format)];
		assert.ok(after <= unedited, `${after} tokens, from ${unedited}`);
		for (const message of messages.filter((it) => !isChapter(it)))
			assert.ok(tokensOf(message, options.format) <= tokensOf(history[message.origin], options.format));
	},

	"all up to the cache anchor survives the next batch, unless it is cold or forced"(request, previous) {
		const anchor = previous?.report.cacheAnchor;
		if (anchor === undefined) return;
		assert.ok(anchor < previous.messages.length);
		if (newEdits(request).some(({ reason }) => ["cold-cache", "limit", "price-tier"].includes(reason))) return;
		const anchored = previous.messages.slice(0, anchor + 1).filter(isSent);
		assert.equal(sharedPrefix(anchored, request.messages.filter(isSent)), anchored.length);
	},

	"the user's words stay verbatim and in order, unless the digest says that some are left out"({
		history,
		messages,
		report,
	}) {
		const text = textOf(messages);
		if (/left out.* [1-9]\d* user/i.test(text) || report.edits.some((edit) => edit.kind === "clip")) return;
		const words = history.filter(isAsk).map((message) => read(message).parts[0].text);
		let from = 0;
		for (const said of words.filter((it) => it.length <= 2000 && /^zq\d+x/.test(it))) {
			assert.ok(text.includes(said, from), `"${said.slice(0, 20)}" is missing or out of order`);
			from = text.indexOf(said, from) + 1;
		}
	},

	"the reason given for an edit is true": assertReasonsTrue,

	"the recall tool is named only when it is offered"({ messages, options }) {
		const ours = textOf(messages.filter((message, at) => message.origin !== at));
		if (options.recall !== true) assert.doesNotMatch(ours, /recall_history/);
		if (!options.recall) assert.doesNotMatch(ours, /recall/i);
	},
};

/** Runs a check on each request, and says which one failed. */
export function eachRequest(requests, check, label = "") {
	requests.forEach((request, index) => {
		try {
			check(request, requests[index - 1]);
		} catch (cause) {
			const edits = JSON.stringify(newEdits(request));
			throw new Error(`${label} request ${index}, new edits ${edits}: ${cause.message}`, { cause });
		}
	});
}

export function assertPromisesKept(requests) {
	for (const [name, check] of Object.entries(PROMISES)) eachRequest(requests, check, `${name}:`);
}
