// The server on loopback. It answers only requests that hold this launch's secret.

import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { recallServer } from "./recall-server.ts";
import { maxHeaderSize, type Route, refuseUpgrade, relay, relayUpgrade } from "./relay.ts";

export const LOOPBACK = "127.0.0.1";
const RECALL_PATH = "/mcp";

export interface RunningProxy {
	modelUrl: string;
	recallUrl: string;
	secret: string;
	close(): void;
}

/** Requests under `modelPath` are relayed. Any of the route's `ownHeaders` may carry the secret. */
export async function startProxy(route: Route, modelPath: string): Promise<RunningProxy> {
	// With no time limits, a connection that Codex is about to use again is never closed under it.
	const server = createServer({ maxHeaderSize, requestTimeout: 0, keepAliveTimeout: 0 });
	await once(server.listen(0, LOOPBACK), "listening");
	const host = `${LOOPBACK}:${(server.address() as AddressInfo).port}`;
	const secret = randomBytes(32).toString("hex");

	function isFromCodex({ headers }: IncomingMessage): boolean {
		const isSecret = (given: Buffer) => given.length === secret.length && timingSafeEqual(given, Buffer.from(secret));
		const hasSecret = Object.keys(route.ownHeaders).some((name) => isSecret(Buffer.from(String(headers[name]))));
		// A browser names the page's origin, and the host name by which the page reached us.
		return hasSecret && headers.origin === undefined && headers.host === host;
	}
	const relayedPathOf = ({ url = "" }: IncomingMessage) =>
		url.startsWith(`${modelPath}/`) && url.slice(modelPath.length);

	const serveRecall = recallServer(route.session);
	server.on("request", (request, response) => {
		const path = relayedPathOf(request);
		if (!isFromCodex(request)) response.writeHead(403).end("secateur answers only the Codex that it started\n");
		else if (request.url === RECALL_PATH) serveRecall(request, response);
		else if (path) relay(route, path, request, response);
		else response.writeHead(404).end();
	});
	server.on("upgrade", (request, socket) => {
		socket.on("error", () => socket.destroy());
		const path = isFromCodex(request) && relayedPathOf(request);
		if (path) relayUpgrade(route, path, request, socket);
		else refuseUpgrade(socket, "403 Forbidden");
	});

	// The server's own list lacks those that were upgraded.
	const sockets = new Set<Socket>();
	server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
	return {
		modelUrl: `http://${host}${modelPath}`,
		recallUrl: `http://${host}${RECALL_PATH}`,
		secret,
		close() {
			server.close();
			for (const socket of sockets) socket.destroy();
			route.network.close();
		},
	};
}
