// Tells a connection that could not be made from one that broke. Codex waits out the first, but gives up on the second.

import type { ClientRequest, IncomingMessage } from "node:http";
import { TLSSocket } from "node:tls";
import { reasonOf } from "../cli/terminal.ts";

/** A request's own failure, before the head of its reply. */
export class ConnectionError extends Error {
	readonly wasConnected: boolean;

	constructor(cause: unknown, wasConnected: boolean) {
		// Where a name has several addresses, the reasons are those of each.
		super(reasonOf(cause instanceof AggregateError ? cause.errors[0] : cause), { cause });
		this.wasConnected = wasConnected;
	}
}

/** As for Codex, connecting takes in the name's look-up, the tunnel of the user's proxy and the TLS handshake. */
export function replyTo(request: ClientRequest): Promise<IncomingMessage> {
	let wasConnected = false;
	const connected = () => {
		wasConnected = true;
	};
	request.on("socket", (socket) => {
		const isSecure = socket instanceof TLSSocket;
		if (isSecure ? socket.authorized : !socket.pending) connected();
		else socket.once(isSecure ? "secureConnect" : "connect", connected);
	});
	return new Promise((resolve, reject) => {
		const fail = (cause: unknown) => reject(new ConnectionError(cause, wasConnected));
		request.on("response", resolve).on("error", fail);
		// The agent would hand on a refused tunnel as if it were the provider's reply. Plain HTTP has no tunnel.
		request.on("proxyConnect", ({ statusCode = 200 }: { statusCode?: number }) => {
			if (statusCode === 200) return;
			fail(new Error(`your proxy answered with status ${statusCode}`));
			request.destroy();
		});
	});
}
