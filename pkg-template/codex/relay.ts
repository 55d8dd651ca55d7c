// Passes one request on to the upstream, and its reply back as it comes.

import { once } from "node:events";
import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { type Duplex, pipeline } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { reasonOf } from "../cli/terminal.ts";
import type { Network } from "./network.ts";
import type { Session } from "./session.ts";
import { type Upstream, type UpstreamSettings, upstreamFor } from "./upstream.ts";
import { usageIn } from "./usage.ts";

/** These describe one connection, and not the message. */
const CONNECTION_HEADER = /^(connection|keep-alive|proxy-connection|te|trailer|transfer-encoding|upgrade|host)$/i;
const MODEL_PATH = /^\/responses(\?|$)/;
/** Node's own limit is far below Codex's. */
export const maxHeaderSize = 2 ** 20;

export interface Route {
	session: Session;
	network: Network;
	upstream: UpstreamSettings;
	/** What the headers that carry the secret would have held without us. */
	ownHeaders: Record<string, string | undefined>;
}

/** `path` is what follows the proxy's own address. */
export async function relay(route: Route, path: string, request: IncomingMessage, response: ServerResponse) {
	const hungUp = new AbortController();
	response.on("close", () => response.writableFinished || hungUp.abort());
	try {
		const [chunks, upstream] = await Promise.all([request.toArray(), upstreamFor(request.headers, route.upstream)]);
		const bytes = Buffer.concat(chunks);
		const asksModel = request.method === "POST" && MODEL_PATH.test(path);
		const turn = asksModel ? route.session.begin(request.headers, bytes, upstream.takesMarkers) : undefined;
		await readSockets();
		const body = turn?.pruned ?? bytes;
		const headers = {
			...(body.length > 0 && { "content-length": body.length }),
			...(turn?.pruned && { "content-encoding": undefined }),
		};
		const outgoing = open(route, upstream, path, request, headers, hungUp.signal).end(body);
		const [reply] = (await once(outgoing, "response")) as [IncomingMessage];
		response.sendDate = false;
		const replyHeaders = pairsOf(reply).filter(([name]) => !CONNECTION_HEADER.test(name));
		response.writeHead(reply.statusCode ?? 502, reply.statusMessage, replyHeaders.flat()).flushHeaders();
		// If either side breaks off, so does the other.
		pipeline(reply, response, () => {});
		turn?.replied(usageIn(reply));
	} catch (error) {
		if (hungUp.signal.aborted || response.headersSent) return void response.destroy();
		const message = `secateur could not reach the provider: ${reasonOf(error)}`;
		response.writeHead(502, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
	}
}

/** The upstream may have closed an idle connection while we were pruning. Node must see that, or it would use it. */
async function readSockets(): Promise<void> {
	// It reads its sockets between one round of immediates and the next.
	await setImmediate();
	await setImmediate();
}

/** Over a WebSocket, Codex sends the model only what is new. After a 426 it sends each whole history over HTTP. */
export async function relayUpgrade(route: Route, path: string, request: IncomingMessage, socket: Duplex) {
	if (MODEL_PATH.test(path)) return refuseUpgrade(socket, "426 Upgrade Required");
	const headOf = (reply: IncomingMessage) => pairsOf(reply).map(([name, value]) => `${name}: ${value}\r\n`);
	const hungUp = new AbortController();
	socket.on("close", () => hungUp.abort());
	try {
		const headers = { connection: "Upgrade", upgrade: request.headers.upgrade };
		open(route, await upstreamFor(request.headers, route.upstream), path, request, headers, hungUp.signal)
			.on("error", () => socket.destroy())
			.on("response", (reply) => refuseUpgrade(socket, `${reply.statusCode} ${reply.statusMessage}`))
			.on("upgrade", (reply, other, start) => {
				socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headOf(reply).join("")}\r\n`);
				socket.write(start);
				pipeline(socket, other, socket, () => {});
			})
			.end();
	} catch {
		refuseUpgrade(socket, "502 Bad Gateway");
	}
}

export function refuseUpgrade(socket: Duplex, status: string): void {
	socket.end(`HTTP/1.1 ${status}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n`);
}

function open(
	{ network, ownHeaders }: Route,
	{ baseUrl, headers: added }: Upstream,
	path: string,
	request: IncomingMessage,
	changed: OutgoingHttpHeaders,
	signal: AbortSignal,
): ClientRequest {
	const passed = Object.entries(request.headers).filter(([name]) => !CONNECTION_HEADER.test(name));
	const all = { ...Object.fromEntries(passed), ...ownHeaders, ...added, ...changed };
	const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
	// The path is given apart from the URL, so that nothing in it can change the host.
	const query = baseUrl.search && (path.includes("?") ? `&${baseUrl.search.slice(1)}` : baseUrl.search);
	const target = baseUrl.pathname.replace(/\/$/, "") + path + query;
	const outgoing = network.request(baseUrl, { method: request.method, path: target, headers, signal, maxHeaderSize });
	// A connection that breaks in mid-reply is reported here too.
	return outgoing.on("error", () => {});
}

function pairsOf({ rawHeaders }: IncomingMessage): [string, string][] {
	return rawHeaders.flatMap((name, index) => (index % 2 === 0 ? [[name, rawHeaders[index + 1] ?? ""]] : []));
}
