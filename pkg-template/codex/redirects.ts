// Follows redirects by Codex's rules. If Codex followed one itself, it would take the secret along and leave its key.

import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { replyTo } from "./connecting.ts";

const MOST_REDIRECTS = 10;
const CREDENTIAL = /^(authorization|proxy-authorization|www-authenticate|cookie2?)$/;
const ABOUT_BODY = /^content-(type|length|encoding)$/;

export interface Outgoing {
	url: URL;
	method: string | undefined;
	/** By their names in lower case. */
	headers: OutgoingHttpHeaders;
	body?: Uint8Array | undefined;
}

export const isRedirect = ({ statusCode = 0 }: IncomingMessage) => [301, 302, 303, 307, 308].includes(statusCode);

/** Gives the last reply. */
export async function send(
	first: Outgoing,
	open: (outgoing: Outgoing) => ClientRequest,
	followsRedirects: boolean,
): Promise<IncomingMessage> {
	let outgoing = first;
	for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
		const reply = await replyTo(open(outgoing).end(outgoing.body));
		const { location } = reply.headers;
		if (!followsRedirects || !isRedirect(reply) || !location) return reply;
		reply.destroy();
		outgoing = redirected(
			outgoing,
			reply.statusCode,
			new URL(Buffer.from(location, "latin1").toString(), outgoing.url),
		);
	}
	throw new Error("too many redirects");
}

function redirected(from: Outgoing, status: number | undefined, url: URL): Outgoing {
	const becomesGet = status === 303 || ((status === 301 || status === 302) && from.method === "POST");
	const isDropped = (name: string) =>
		(url.origin !== from.url.origin && CREDENTIAL.test(name)) || (becomesGet && ABOUT_BODY.test(name));
	const headers = Object.fromEntries(Object.entries(from.headers).filter(([name]) => !isDropped(name)));
	return becomesGet ? { url, headers, method: "GET" } : { ...from, url, headers };
}
