// What `secateur codex` adds to a request: each goes to a server on loopback through the command, and directly.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { requestEnds } from "./history.mjs";

const BODY_BYTES = 2e6;
/** The first of them is cold, and each after it is a step longer. */
const REQUESTS = 41;
const COMPLETED = { type: "response.completed", response: { usage: { input_tokens: 50_000, output_tokens: 100 } } };

const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** `history` is in pi's format, and longer than the bodies. */
export async function* proxyRows(history) {
	const bodies = bodiesOf(history);
	let bytesReceived;
	const upstream = createServer(async (request, response) => {
		bytesReceived = Buffer.concat(await request.toArray()).length;
		response.end(`data: ${JSON.stringify(COMPLETED)}\n\n`);
	});
	await once(upstream.listen(0, "127.0.0.1"), "listening");
	const directUrl = `http://127.0.0.1:${upstream.address().port}/v1`;

	const folder = mkdtempSync(join(tmpdir(), "secateur-bench-"));
	symlinkSync(pathOf("fake-codex.mjs"), join(folder, "codex"));
	symlinkSync(process.execPath, join(folder, "node"));
	const options = { cwd: folder, env: { PATH: folder }, stdio: ["pipe", "pipe", "ignore"] };
	const command = spawn(process.execPath, [pathOf("../pkg/cli.js"), "codex", "--upstream", directUrl], options);
	const ended = once(command, "close");
	try {
		const [line] = await Promise.race([once(command.stdout, "data"), ended]);
		const proxy = JSON.parse(line);
		if (!proxy?.url) throw new Error("`secateur codex` did not start");
		const times = [];
		for (const body of bodies) {
			times.push({ direct: await timeOf(body, directUrl), proxied: await timeOf(body, proxy.url, proxy.secret) });
			if (bytesReceived > body.length / 2) throw new Error("the proxy did not prune");
		}
		const [first, ...warm] = times;
		const [proxied, direct] = ["proxied", "direct"].map((way) => median(warm.map((time) => time[way])));
		const medians = `${proxied.toFixed(1)} ms against ${direct.toFixed(1)} ms directly, medians`;
		yield {
			work: `Codex's proxy: the time that it adds to a warm request of ${(bodies[0].length / 1e6).toFixed(1)} MB`,
			figure: proxied - direct,
			unit: " ms",
			target: ["≤", 20],
			detail: `${medians}; the first takes ${first.proxied.toFixed(0)} ms`,
		};
	} finally {
		command.stdin.end();
		await ended;
		upstream.close().closeAllConnections();
		rmSync(folder, { recursive: true });
	}
}

async function timeOf(body, url, secret = "") {
	const start = performance.now();
	const headers = { "openai-project": secret, "thread-id": "bench" };
	const [reply] = await once(request(`${url}/responses`, { method: "POST", headers }).end(body), "response");
	await reply.toArray();
	if (reply.statusCode !== 200) throw new Error(`${url} answered ${reply.statusCode}`);
	return performance.now() - start;
}

function bodiesOf(history) {
	const items = history.map(toItems);
	const tools = [{ type: "function", name: "recall_history" }];
	let [length, bytes] = [0, 0];
	while (bytes < BODY_BYTES) bytes += Buffer.byteLength(JSON.stringify(items[length++]));
	const ends = requestEnds(history).filter((end) => end >= length);
	const bodyAt = (end) => ({ model: "gpt-6.2-sol", store: false, tools, input: items.slice(0, end).flat() });
	return ends.slice(0, REQUESTS).map((end) => Buffer.from(JSON.stringify(bodyAt(end))));
}

/** One message as Codex would send it. */
function toItems({ role, content, toolCallId, timestamp }) {
	const stamp = { internal_chat_message_metadata_passthrough: { create_time: timestamp / 1000 } };
	return content.map(({ type, text, id, name, arguments: args, thinkingSignature }) => {
		if (role === "toolResult") return { type: "function_call_output", call_id: toolCallId, output: text, ...stamp };
		if (role === "user") return { type: "message", role, content: [{ type: "input_text", text }], ...stamp };
		if (type === "thinking") return { type: "reasoning", summary: [], encrypted_content: thinkingSignature };
		if (type === "toolCall") return { type: "function_call", call_id: id, name, arguments: JSON.stringify(args) };
		return { type: "message", role, content: [{ type: "output_text", text }] };
	});
}
