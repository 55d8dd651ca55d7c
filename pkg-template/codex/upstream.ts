// Where Codex would have sent a request. Its credentials go there and nowhere else.

import type { IncomingHttpHeaders } from "node:http";

const API = "https://api.openai.com/v1";
const GOVERNMENT_API = "https://gov.api.openai.com/v1";
/** Codex tells ChatGPT's server by this ending, so the proxy's address needs it too. */
const CHATGPT_PATH = "/backend-api/codex";
const CHATGPT = `https://chatgpt.com${CHATGPT_PATH}`;

/** The server that a ChatGPT workspace is tied to, as for data residency. */
export interface Workspace {
	backendOrigin: string;
	accountRoutingOverride: string;
}

export interface UpstreamSettings {
	/** From `--upstream`. */
	chosen: URL | undefined;
	/** From Codex's settings. */
	configured: URL | undefined;
	isBuiltIn: boolean;
	/** The server that Codex asks about a ChatGPT account. */
	accountsUrl: string | undefined;
	workspaceOf(account: string): Promise<Workspace | undefined>;
}

export interface Upstream {
	baseUrl: URL;
	/** What Codex would have added for this server. */
	headers: Record<string, string>;
	/** Only OpenAI's own API is known to take them. ChatGPT's server refuses them, also behind a gateway. */
	takesMarkers: boolean;
	/** Codex keeps a workspace's requests on that workspace's server. */
	refusesRedirects?: boolean;
}

/** It goes by the request's own headers, since the user can log in or out while Codex runs. */
export async function upstreamFor(headers: IncomingHttpHeaders, settings: UpstreamSettings): Promise<Upstream> {
	const { chosen, configured, isBuiltIn, accountsUrl = CHATGPT, workspaceOf } = settings;
	const account = headers["chatgpt-account-id"];
	if (!account) {
		const baseUrl = chosen ?? configured ?? new URL(headers["x-openai-fedramp"] ? GOVERNMENT_API : API);
		const isOpenAi = chosen ? isBuiltIn : /(^|\.)api\.openai\.com$/.test(baseUrl.hostname);
		return { baseUrl, headers: {}, takesMarkers: isOpenAi };
	}
	const baseUrl = chosen ?? configured ?? new URL(CHATGPT);
	const isOnAccountsServer = baseUrl.href === CHATGPT || baseUrl.origin === new URL(accountsUrl).origin;
	const isChatGpt = !chosen && hasChatGptPath(baseUrl) && isOnAccountsServer;
	const workspace = isChatGpt ? await workspaceOf(String(account)) : undefined;
	if (!workspace) return { baseUrl, headers: {}, takesMarkers: false };
	const { backendOrigin, accountRoutingOverride: region } = workspace;
	return {
		baseUrl: new URL(baseUrl.pathname, backendOrigin),
		headers: region === "NO_CONSTRAINT" ? {} : { "x-openai-account-routing-override": region },
		takesMarkers: false,
		refusesRedirects: true,
	};
}

const hasChatGptPath = ({ pathname }: URL): boolean => pathname.replace(/\/+$/, "").endsWith(CHATGPT_PATH);

/**
 * The path of the proxy's address. Codex knows some providers by a piece of their URL, so it has the upstream's host.
 * It leaves the rest out, which may hold a key.
 */
export function pathFor(baseUrl: URL | undefined, hasChatGptLogin: boolean): string {
	const isChatGpt = baseUrl ? hasChatGptPath(baseUrl) : hasChatGptLogin;
	return `/${encodeURIComponent(baseUrl?.hostname ?? "openai")}${isChatGpt ? CHATGPT_PATH : "/v1"}`;
}
