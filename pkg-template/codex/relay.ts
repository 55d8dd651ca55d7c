// Passes one request on to the upstream, and its reply back as it comes.

import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { type Duplex, pipeline } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { reasonOf } from "../cli/terminal.ts";
import { ConnectionError } from "./connecting.ts";
import type { Network } from "./network.ts";
import { OWN_CARRIER } from "./provider.ts";
import { isRedirect, type Outgoing, send } from "./redirects.ts";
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
	secret: string;
	/** The user's own value of the variable that we borrow for the secret. */
	ownProject: string | undefined;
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
		const first = { ...outgoingFor(route, upstream, path, request, headers), body };
		const reply = await send(first, (next) => open(route, next, hungUp.signal), !upstream.refusesRedirects);
		passBack(reply, response);
		turn?.replied(usageIn(reply));
	} catch (error) {
		// Node sets the status's text as it starts a head, and a second head would be mixed with that one.
		if (hungUp.signal.aborted || response.statusMessage !== undefined) return void response.destroy();
		if (error instanceof ConnectionError) return failAlike(route, error, request, response);
		const message = `secateur could not reach the provider: ${reasonOf(error)}`;
		response.writeHead(502, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
	}
}

/** Makes Codex's own connection fail as ours did, since Codex retries by the kind of failure. */
function failAlike({ session }: Route, error: ConnectionError, request: IncomingMessage, response: ServerResponse) {
	// Codex cannot be given the reason. It is in the heading, so that each new one is shown.
	const what = error.wasConnected ? "a connection to the provider broke" : "could not reach the provider";
	session.listeners.log(`${what} (${error.message})`, "any retry is up to Codex");
	if (error.wasConnected) return void response.destroy();
	// We speak no TLS, so Codex fails to connect there. Closing the port instead would free it for another process.
	response.writeHead(307, { location: `https://${request.headers.host}/` }).end();
}

function passBack(reply: IncomingMessage, response: ServerResponse): void {
	const isLength = (name: string) => /^content-length$/i.test(name);
	const isLeftOut = (name: string) =>
		CONNECTION_HEADER.test(name) || isLength(name) || (isRedirect(reply) && /^location$/i.test(name));
	const headers = pairsOf(reply).filter(([name]) => !isLeftOut(name));
	// Chunks overrule a length. It comes last, since Node decodes a content-disposition that follows it.
	if (!reply.headers["transfer-encoding"]) headers.push(...pairsOf(reply).filter(([name]) => isLength(name)));
	response.sendDate = false;
	// An empty write sends the head byte for byte, where `flushHeaders` would encode it as UTF-8.
	response.writeHead(reply.statusCode ?? 502, reply.statusMessage, headers.flat()).write(Buffer.alloc(0));
	// If either side breaks off, so does the other.
	pipeline(reply, response, () => {});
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
		const upstream = await upstreamFor(request.headers, route.upstream);
		open(route, outgoingFor(route, upstream, path, request, headers), hungUp.signal)
			.on("error", () => socket.destroy())
			.on("response", (reply) => refuseUpgrade(socket, `${reply.statusCode} ${reply.statusMessage}`))
			.on("upgrade", (reply, other, start) => {
				socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headOf(reply).join("")}\r\n`, "latin1");
				socket.write(start);
				pipeline(socket, other, socket, () => {});
			})
			.end();
	} catch {
		refuseUpgrade(socket, "502 Bad Gateway");
	}
}

export function refuseUpgrade(socket: Duplex, status: string): void {
	socket.end(`HTTP/1.1 ${status}\r\nconnection: close\r\ncontent-length: 0\r\n\r\n`, "latin1");
}

function outgoingFor(
	{ secret, ownProject }: Route,
	{ baseUrl, headers: added }: Upstream,
	path: string,
	request: IncomingMessage,
	changed: OutgoingHttpHeaders,
): Outgoing {
	const passed = Object.entries(request.headers)
		.filter(([name]) => !CONNECTION_HEADER.test(name) && name !== OWN_CARRIER.header)
		.map(([name, value]) => [name, value === secret ? ownProject : value]);
	const all: OutgoingHttpHeaders = { ...Object.fromEntries(passed), ...added, ...changed };
	const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
	// The path and the query are set apart, so that nothing in them can change the host.
	const [pathname = "", query] = path.split(/\?(.*)/s);
	const url = new URL(baseUrl);
	url.pathname = baseUrl.pathname.replace(/\/$/, "") + pathname;
	url.search = [query, baseUrl.search.slice(1)].filter(Boolean).join("&");
	return { url, method: request.method, headers };
}

function open({ network }: Route, { url, method, headers }: Outgoing, signal: AbortSignal): ClientRequest {
	// Codex takes lines that end in a bare LF, and a length beside chunks. Node does so only with this parser.
	const outgoing = network.request(url, { method, headers, signal, maxHeaderSize, insecureHTTPParser: true });
	// A connection that breaks in mid-reply is reported here too.
	return outgoing.on("error", () => {});
}

function pairsOf({ rawHeaders }: IncomingMessage): [string, string][] {
	return rawHeaders.flatMap((name, index) => (index % 2 === 0 ? [[name, rawHeaders[index + 1] ?? ""]] : []));
}
