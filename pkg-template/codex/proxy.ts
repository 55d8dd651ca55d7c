// The server on loopback. It answers only requests that hold this launch's secret.

import { timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { BORROWED_CARRIER, OWN_CARRIER } from "./provider.ts";
import { recallServer } from "./recall-server.ts";
import { maxHeaderSize, type Route, refuseUpgrade, relay, relayUpgrade } from "./relay.ts";
import type { UpstreamSettings } from "./upstream.ts";

export const LOOPBACK = "127.0.0.1";
const RECALL_PATH = "/mcp";
const REFUSAL =
	"secateur answers only the Codex that it started, and this request lacks its secret. If a wrapper script sets " +
	`${BORROWED_CARRIER.variable}, which carries that secret, set it in your shell instead.\n`;

export interface RunningProxy {
	origin: string;
	recallUrl: string;
	close(): void;
}

/** `upstreams` has each provider's, by the path under which its requests come. */
export async function startProxy(
	shared: Omit<Route, "upstream">,
	upstreams: Map<string, UpstreamSettings>,
): Promise<RunningProxy> {
	const { secret, session, network } = shared;
	// With no time limits, a connection that Codex is about to use again is never closed under it.
	const server = createServer({ maxHeaderSize, requestTimeout: 0, keepAliveTimeout: 0 });
	await once(server.listen(0, LOOPBACK), "listening");
	const host = `${LOOPBACK}:${(server.address() as AddressInfo).port}`;

	function isFromCodex({ headers }: IncomingMessage): boolean {
		const isSecret = (given: Buffer) => given.length === secret.length && timingSafeEqual(given, Buffer.from(secret));
		const hasSecret = [OWN_CARRIER, BORROWED_CARRIER].some(({ header }) => isSecret(Buffer.from(`${headers[header]}`)));
		// A browser names the page's origin, and the host name by which the page reached us.
		return hasSecret && headers.origin === undefined && headers.host === host;
	}
	/** The provider's route, and the rest of the path. */
	function routeOf({ url = "" }: IncomingMessage): [Route, string] | undefined {
		const [start, upstream] = [...upstreams].find(([start]) => url.startsWith(`${start}/`)) ?? [""];
		return upstream && [{ ...shared, upstream }, url.slice(start.length)];
	}

	const serveRecall = recallServer(session);
	server.on("request", (request, response) => {
		const routed = routeOf(request);
		if (routed && request.method === "POST") session.wasAsked = true;
		if (!isFromCodex(request)) response.writeHead(403).end(REFUSAL);
		else if (request.url === RECALL_PATH) serveRecall(request, response);
		else if (routed) relay(...routed, request, response);
		else response.writeHead(404).end();
	});
	server.on("upgrade", (request, socket) => {
		socket.on("error", () => socket.destroy());
		const routed = isFromCodex(request) && routeOf(request);
		if (routed) relayUpgrade(...routed, request, socket);
		else refuseUpgrade(socket, "403 Forbidden");
	});

	// The server's own list lacks those that were upgraded.
	const sockets = new Set<Socket>();
	server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
	return {
		origin: `http://${host}`,
		recallUrl: `http://${host}${RECALL_PATH}`,
		close() {
			server.close();
			for (const socket of sockets) socket.destroy();
			network.close();
		},
	};
}
