// A scripted stand-in for OpenAI's Responses API. Its rules are those of OpenAI's guides to prompt caching and to
// preserved reasoning: the cache matches a prefix of whole items, and reasoning is bound to all that stood before it.

import { createHash } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { decompress } from "fzstd";

const BYTES_PER_TOKEN = 4;
/** Each as a share of the price of plain input. */
const PRICES = { read: 0.1, write: 1.25, output: 5 };
const NO_CONTENT = new Set(["prompt_cache_breakpoint", "internal_chat_message_metadata_passthrough"]);

/** What is rendered for the model, in which a text is the same as a string and as one block. */
function contentOf(item) {
	const isOneBlock = (value) => Array.isArray(value) && value.length === 1 && value[0].type === "input_text";
	return JSON.stringify(item, (key, value) => {
		if (NO_CONTENT.has(key)) return undefined;
		return isOneBlock(value) ? value[0].text : value;
	});
}
const hashOf = (text) => createHash("sha256").update(text).digest("hex");

/** Starts a server on loopback, and closes it when the test ends. With `tls` it serves HTTPS. */
export async function serve(t, listener, tls) {
	const options = { maxHeaderSize: 2 ** 20, ...tls };
	const server = (tls ? https : http).createServer(options, listener);
	await once(server.listen(0, "127.0.0.1"), "listening");
	t.after(() => server.close().closeAllConnections());
	return Object.assign(server, { origin: `${tls ? "https" : "http"}://127.0.0.1:${server.address().port}` });
}

export const eventOf = (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
export const say = (text) => ({ type: "message", role: "assistant", content: [{ type: "output_text", text }] });
export const call = (namespace, name, args) => ({
	type: "function_call",
	namespace,
	name,
	arguments: JSON.stringify(args),
});
export const shell = (cmd) => ({
	type: "custom_tool_call",
	name: "exec",
	input: `text((await tools.exec_command(${JSON.stringify({ cmd, login: false })})).output)`,
});
export const recall = (args) => call("mcp__secateur", "recall_history", args);

/** The text of the last result in a request, without the heading that Codex gives it. */
export function lastResult({ body }) {
	const { output } = body.input.findLast(({ type }) => type?.endsWith("_output"));
	return typeof output === "string" ? output : output.at(-1).text;
}

/**
 * `script` is given each request for the model, and gives the call or the answer to reply with. `other` gives the JSON
 * for any other path. `requests` has the former, and `others` the latter.
 */
export async function startProvider(t, script = () => say("Done."), { tls, other } = {}) {
	const [requests, others, cached] = [[], [], new Set()];
	const listener = async (request, response) => {
		const { headers, url } = request;
		const bytes = Buffer.concat(await request.toArray());
		if (!/\/responses(\?|$)/.test(url)) {
			others.push({ url, headers });
			const json = other?.(url, headers);
			return response.writeHead(json ? 200 : 404, { "content-type": "application/json" }).end(JSON.stringify(json));
		}
		const body = JSON.parse(Buffer.from(headers["content-encoding"] === "zstd" ? decompress(bytes) : bytes));
		const seen = { url, headers, bytes, body, thread: headers["thread-id"], ...weigh(body, cached) };
		const id = requests.push(seen);
		const isCompaction = body.input.at(-1).type === "compaction_trigger";
		const items = isCompaction
			? [{ type: "compaction", encrypted_content: "s".repeat(8000) }]
			: [reasoningOn(seen, id), withIds(await script(seen), id)];
		const output = Math.ceil(JSON.stringify(items).length / BYTES_PER_TOKEN);
		seen.bill = seen.read * PRICES.read + (seen.tokens - seen.read) * PRICES.write + output * PRICES.output;
		const usage = {
			input_tokens: seen.tokens,
			input_tokens_details: { cached_tokens: seen.read, cache_write_tokens: seen.tokens - seen.read },
			output_tokens: output,
			total_tokens: seen.tokens + output,
		};
		response.writeHead(200, { "content-type": "text/event-stream" });
		for (const item of items) response.write(eventOf({ type: "response.output_item.done", item }));
		response.end(eventOf({ type: "response.completed", response: { id: `resp_${id}`, usage } }));
	};
	const server = await serve(t, listener, tls);
	server.on("upgrade", (_, socket) => socket.end("HTTP/1.1 426 Upgrade Required\r\ncontent-length: 0\r\n\r\n"));
	return { origin: server.origin, url: `${server.origin}/v1`, requests, others };
}

/** `prefixes` has a hash of the request up to each item. `voided` counts the reasoning that would be dropped. */
function weigh({ tools, input }, cached) {
	let hash = hashOf(contentOf(tools ?? []));
	const weighed = { tokens: 0, read: 0, voided: 0, prefixes: [] };
	for (const item of input) {
		if (item.type === "reasoning" && !item.encrypted_content.startsWith(hash)) weighed.voided++;
		const content = contentOf(item);
		hash = hashOf(hash + content);
		weighed.prefixes.push(hash);
		weighed.tokens += Math.ceil(content.length / BYTES_PER_TOKEN);
		if (cached.has(hash)) weighed.read = weighed.tokens;
		if (item === input.at(-1) || JSON.stringify(item).includes('"prompt_cache_breakpoint"')) cached.add(hash);
	}
	return weighed;
}

function reasoningOn({ prefixes }, id) {
	return { type: "reasoning", id: `rs_${id}`, summary: [], encrypted_content: prefixes.at(-1).padEnd(400, "x") };
}

function withIds(item, id) {
	if (item.type === "message") return { ...item, id: `msg_${id}` };
	return { ...item, id: `${item.type === "function_call" ? "fc" : "ctc"}_${id}`, call_id: `call_${id}` };
}
