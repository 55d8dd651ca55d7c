import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { anthropic } from "./anthropic.ts";
import { type Answer, demand, Refusal } from "./api.ts";
import { converse } from "./bedrock.ts";
import { gemini } from "./gemini.ts";
import { reply, type Script } from "./model.ts";
import { openaiChat, openRouter } from "./openai-chat.ts";
import { openaiResponses } from "./openai-responses.ts";

const LONE_SURROGATE = /\p{Surrogate}/u;

export interface Exchange {
	body: unknown;
	/** The body as it was sent. */
	source?: string;
	/** The reply, unless the request was refused. */
	reply?: unknown;
	refusal?: string;
}

/**
 * Serves the providers' APIs on loopback, and records what it is sent. It does not keep the process alive.
 * `script` is the model behind the Messages, Converse, Chat Completions and Responses APIs.
 */
export async function startServer(script = reply): Promise<{ url: string; exchanges: Exchange[] }> {
	const exchanges: Exchange[] = [];
	const server = createServer(async (request, response) => {
		const exchange: Exchange = { body: undefined };
		try {
			const source = await text(request);
			exchanges.push(exchange);
			exchange.source = source;
			exchange.body = JSON.parse(source);
			const { json, events } = route(request, source, script);
			exchange.reply = json;
			response.writeHead(200, { "content-type": events ? "text/event-stream" : "application/json" });
			const stream = events?.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
			response.end(stream?.join("") ?? JSON.stringify(json));
		} catch (error) {
			exchange.refusal = error instanceof Refusal ? error.message : `malformed request: ${error}`;
			response.writeHead(400, { "content-type": "application/json" });
			response.end(
				JSON.stringify({ type: "error", error: { type: "invalid_request_error", message: exchange.refusal } }),
			);
		}
	});
	server.on("connection", (socket) => socket.unref());
	await once(server.listen(0, "127.0.0.1").unref(), "listening");
	return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, exchanges };
}

function route({ url = "", headers }: IncomingMessage, source: string, script: Script): Answer {
	const body = JSON.parse(source, (_key, value) => {
		demand(typeof value !== "string" || !LONE_SURROGATE.test(value), "the body holds a lone surrogate");
		return value;
	});
	const [path = ""] = url.split("?");
	// Bedrock and Vertex name the model in the path.
	const [, name = "", action] = path.match(/([^/]+)[/:](converse|invoke|rawPredict)$/) ?? [];
	const model = decodeURIComponent(name);
	if (action === "converse") return converse(body, model, script);
	if (action) return anthropic({ ...body, model }, { "anthropic-beta": body.anthropic_beta, ...headers });
	if (path.endsWith("/messages")) return anthropic(body, headers, script);
	if (path.endsWith("/openrouter/chat/completions")) return openRouter(body, headers);
	if (path.endsWith("/chat/completions")) return openaiChat(body, script);
	if (path.endsWith("/responses")) return openaiResponses(body, script);
	if (path.endsWith(":generateContent")) return gemini(body, headers);
	throw new Refusal(`no such endpoint: ${url}`);
}
