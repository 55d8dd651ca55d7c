// What a strict provider would refuse, written apart from the package's `validate`.

import assert from "node:assert/strict";
import { read } from "./read.mjs";

const ONE_TURN_OF_RESULTS = ["anthropic", "gemini", "bedrock-converse"];

/** pi leaves a failed turn out of the request. */
export const isSent = (message) => message.stopReason !== "error";

export function assertAccepted(format, messages) {
	const sent = messages.filter(isSent).map(read);
	assert.equal(sent.find(({ role }) => role !== "system").role, "user", "the first turn is the user's");
	let open = [];
	sent.forEach(({ role, parts }, index) => {
		const has = (kind) => parts.some((part) => part.kind === kind);
		const previous = sent[index - 1];
		assert.ok(parts.length > 0, `message ${index} is empty`);
		if (parts.every((part) => part.kind === "thinking")) {
			assert.match(format, /^openai-(responses|agents)$/, `message ${index} holds only thinking`);
			assert.equal(sent[index + 1]?.role, "assistant", `reasoning ${index} has lost its item`);
		}
		if (format === "gemini" && has("call")) assert.equal(previous.role, "user", `calls in ${index} follow the model`);
		for (const part of parts) {
			for (const text of part.kind === "text" ? [part.text] : (part.texts ?? []))
				assert.notEqual(text.trim(), "", `message ${index} has an empty text`);
			if (part.kind === "result") {
				const place = open.indexOf(part.id);
				assert.ok(place >= 0, `message ${index} has a result without its call`);
				open.splice(place, 1);
			} else if (role !== "assistant" || previous.role !== "assistant") {
				assert.ok(open.length === 0 || (role === "assistant" && parts[0] !== part), `${index} follows an open call`);
			}
			if (part.kind === "call") open.push(part.id);
		}
		if (has("result") && ONE_TURN_OF_RESULTS.includes(format)) assert.deepEqual(open, [], `${index} lacks a result`);
		if (!has("call") && role !== "tool") open = role === "assistant" ? open : assertNone(open, index);
	});
	assertNone(open, sent.length);
}

function assertNone(open, index) {
	assert.deepEqual(open, [], `a call before message ${index} is unanswered`);
	return open;
}

/** Mistral's chat template, which passes over calls and results, and its API, which takes no user turn after a result. */
export function assertAlternates(messages) {
	const isWork = ({ parts }) => parts.some(({ kind }) => kind === "call" || kind === "result");
	const sent = messages.filter(isSent).map(read);
	sent.forEach((turn, index) => {
		if (turn.role === "user" && !isWork(turn) && index > 0)
			assert.ok(!isWork(sent[index - 1]), `user turn ${index} follows a result`);
	});
	const roles = sent.filter((turn) => turn.role !== "system" && !isWork(turn)).map(({ role }) => role);
	assert.deepEqual(
		roles,
		roles.map((_, index) => (index % 2 === 0 ? "user" : "assistant")),
	);
}

/** Claude's and OpenAI's rules on compaction blocks, later system text, programs and citations, in any spelling. */
export function assertInPlace(messages) {
	const roles = messages.map(({ role, type }) => ({ human: "user", ai: "assistant" })[type] ?? role ?? type);
	const opening = roles.findIndex((role) => role !== "system");
	const calls = new Set();
	const held = { document_index: 0, search_result_index: 0 };
	messages.forEach((message, index) => {
		if (roles[index] === "system" && index > opening) {
			assert.notEqual(roles[index - 1], "assistant", `system text ${index} follows an answer`);
			assert.ok(
				[undefined, "system", "assistant"].includes(roles[index + 1]),
				`system text ${index} precedes no reply`,
			);
		}
		for (const block of Array.isArray(message.content) ? message.content : [message]) {
			const own = { ...block, ...block.providerOptions?.anthropic, ...block.providerOptions?.openai };
			if (own.type === "compaction" && own.signature) assert.equal(index, opening, "a signed block comes first");
			calls.add(own.call_id ?? own.toolCallId ?? own.id);
			const { type: _, ...program } = own.caller ?? {};
			for (const id of Object.values(program)) assert.ok(calls.has(id), `a call in ${index} has lost its program`);
			if (own.type === "document" || own.type === "file") held.document_index++;
			if (own.type === "search_result") held.search_result_index++;
			for (const citation of Array.isArray(own.citations) ? own.citations : [])
				for (const key of Object.keys(held)) assert.ok(!(citation[key] >= held[key]), `${index} cites nothing`);
		}
	});
}
