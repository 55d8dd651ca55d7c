// Questions about the requests that a server received, and the entries that a session stored.
import assert from "node:assert/strict";
import { blocksIn, withoutMarks } from "./anthropic.mjs";

export const textOf = (request) => withoutMarks(request.body.messages);

/** Whether the whole of one prompt, tools and system included, is the start of another. */
export const extendsPrompt = (later, earlier) =>
	later.prefixes[earlier.prefixes.length - 1]?.hash === earlier.prefixes.at(-1).hash;

/** The requests that do not extend the one before. */
export const rewrites = (requests) =>
	requests.filter((request, at) => at > 0 && !extendsPrompt(request, requests[at - 1]));

export const peak = (requests) => Math.max(...requests.map(({ tokens }) => tokens));

export const refusals = (server) => server.requests.flatMap(({ refusal }) => refusal ?? []);

/** The text blocks of a call's result, or of the last result, as one request carries it. */
export function resultIn(request, callId) {
	const results = request.prefixes.map(({ block }) => block).filter(({ type }) => type === "tool_result");
	const result = callId ? results.find((block) => block.tool_use_id === callId) : results.at(-1);
	return result && blocksIn(result).map(({ text }) => text);
}

/** The recall id that the model was shown on the line naming `target`. A digest in little room drops old lines. */
export function idFor(requests, target) {
	for (const request of requests) {
		const lines = textOf(request).split("\\n");
		const id = lines.map((line) => line.split(target)[1]?.match(/\br\d{12}\b/)?.[0]).find(Boolean);
		if (id) return id;
	}
	return "none was offered";
}

/** Recalls `target` by its id. If the digest has left its line out, the model first lists what each gap stands for. */
export function recalling(target, listed = []) {
	return (request, requests) => {
		const id = idFor(requests, target);
		const gaps = [...textOf(request).matchAll(/\(left out: [^;]*; (r[\dr.]+)\)/g)].map(([, range]) => range);
		const gap = /^r\d/.test(id) ? undefined : gaps.find((range) => !listed.includes(range));
		const answer = { call: "recall_history", input: { id: gap ?? id } };
		return gap ? [answer, recalling(target, [...listed, gap])] : answer;
	};
}

export const sumOf = (requests, field) => requests.reduce((sum, { usage }) => sum + (usage?.[field] ?? 0), 0);

export const ledger = (entries, type) =>
	entries.filter(({ customType }) => customType === type).map(({ data }) => data);

/** "commit" or "cut" for each compaction of ours, and "model" for the others. */
export const compactions = (entries) =>
	entries.filter(({ type }) => type === "compaction").map(({ details }) => details?.secateur?.kind ?? "model");

export function assertEndsWithBreakpoint(requests) {
	const unmarked = [...requests.keys()].filter((index) => !requests[index].prefixes.at(-1).marked);
	assert.deepEqual(unmarked, [], "every request ends with a cache breakpoint");
}

/** Whether the text stands word for word somewhere in the request's messages. */
export const carries = (request, text) => textOf(request).includes(JSON.stringify(text).slice(1, -1));
