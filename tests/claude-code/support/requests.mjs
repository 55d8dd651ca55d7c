// What the server received, read with no knowledge of how it was made.
import assert from "node:assert/strict";
import { blocksIn } from "../../pi/support/anthropic.mjs";

const textOf = (content) =>
	blocksIn({ content })
		.flatMap((block) => block.text ?? [])
		.join("\n");

/** All that stands in a user's turn, or as the host's own word, outside any result. */
export const textOutsideResults = ({ body }) =>
	body.messages
		.filter(({ role }) => role !== "assistant")
		.map(({ content }) => textOf(content))
		.join("\n");

export const resultIn = ({ prefixes }, id) => {
	const block = prefixes.find(({ block }) => block.tool_use_id === id)?.block;
	return block && textOf(block.content);
};

/** The results that hold a digest. */
export const digestIn = ({ prefixes }) =>
	prefixes
		.filter(({ block }) => block.type === "tool_result")
		.map(({ block }) => textOf(block.content))
		.filter((text) => text.startsWith("<session-digest"))
		.join("\n");

export const everythingIn = ({ body }) => JSON.stringify(body.messages);

export const isExtension = (request, before) =>
	request.prefixes[before.prefixes.length - 1]?.hash === before.prefixes.at(-1).hash;

export const breaksIn = (requests) =>
	requests.filter((request, index) => index > 0 && !isExtension(request, requests[index - 1]));

export function assertValid(requests) {
	for (const [number, { refusal, prefixes }] of requests.entries()) {
		assert.equal(refusal, undefined);
		for (const [index, { block }] of prefixes.entries()) {
			if (block.type === "thinking")
				assert.equal(block.signature, prefixes[index - 1].hash, `voided in request ${number}`);
		}
	}
}

/** In the price of one plain input token, at Anthropic's ratios for the cache of five minutes. */
export const billOf = (requests) =>
	requests.reduce(
		(sum, { usage }) =>
			sum + usage.input_tokens + usage.cache_creation_input_tokens * 1.25 + usage.cache_read_input_tokens * 0.1,
		0,
	);
