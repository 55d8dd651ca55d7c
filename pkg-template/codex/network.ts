// Connects as Codex would have: through the user's own proxy, and trusting the user's own certificates.

import http from "node:http";
import https from "node:https";
import { BlockList, isIP } from "node:net";
import tls from "node:tls";
import type { Warn } from "../host/listeners.ts";
import { certificatesIn } from "./certificates.ts";
import { HttpProxyAgent, HttpsProxyAgent, SocksProxyAgent } from "./libraries.ts";

export class Network {
	readonly #env: NodeJS.ProcessEnv;
	readonly #warn: Warn;
	readonly #agents = new Map<string, http.Agent>();
	#tls: tls.ConnectionOptions | undefined;

	constructor(env: NodeJS.ProcessEnv, warn: Warn) {
		this.#env = env;
		this.#warn = warn;
	}

	request(url: URL, options: http.RequestOptions): http.ClientRequest {
		const agent = this.#agents.get(url.origin) ?? this.#newAgent(url);
		this.#agents.set(url.origin, agent);
		if (url.protocol === "http:") return http.request(url, { ...options, agent });
		return https.request(url, { ...options, agent, ...this.#tlsOptions() });
	}

	close(): void {
		for (const agent of this.#agents.values()) agent.destroy();
	}

	#newAgent(url: URL): http.Agent {
		const proxy = proxyFor(url, this.#env);
		const isSecure = url.protocol === "https:";
		const options = { keepAlive: true };
		if (!proxy) return new (isSecure ? https : http).Agent(options);
		if (proxy.startsWith("socks")) return new SocksProxyAgent(proxy, options);
		const proxyOptions = proxy.startsWith("https:") ? { ...options, ...this.#tlsOptions() } : options;
		return isSecure ? new HttpsProxyAgent(proxy, proxyOptions) : new HttpProxyAgent(proxy, proxyOptions);
	}

	/** A variable that turns Node's checks off is not meant for Codex's credentials. */
	#tlsOptions(): tls.ConnectionOptions {
		this.#tls ??= {
			secureContext: tls.createSecureContext({ ca: certificatesIn(this.#env, this.#warn) }),
			rejectUnauthorized: true,
		};
		return this.#tls;
	}
}

/** Codex reads each variable in capitals first. */
const variableOf = (env: NodeJS.ProcessEnv, name: string) => env[name] ?? env[name.toLowerCase()] ?? "";

/** By Codex's rules, which those of Node's libraries are not: there a name in NO_PROXY leaves out its subdomains. */
export function proxyFor({ protocol, hostname }: URL, env: NodeJS.ProcessEnv): string | undefined {
	const proxy = variableOf(env, protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY") || variableOf(env, "ALL_PROXY");
	const host = hostname.replace(/^\[|\]$/g, "");
	const exceptions = variableOf(env, "NO_PROXY").toLowerCase().split(",");
	if (!proxy || exceptions.some((exception) => covers(exception.trim(), host))) return undefined;
	return proxy.includes("://") ? proxy : `http://${proxy}`;
}

/** An exception is `*`, a domain, an address, or a range such as 127.0.0.0/8. */
function covers(exception: string, host: string): boolean {
	if (exception === "*") return !isIP(host);
	if (!isIP(host)) return exception !== "" && `.${host}`.endsWith(`.${exception.replace(/^\./, "")}`);
	const [address = "", bits] = exception.split("/");
	const [family, allBits] = isIP(host) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
	if (isIP(address) !== isIP(host) || !(Number(bits ?? 0) <= allBits)) return false;
	const range = new BlockList();
	range.addSubnet(address, Number(bits ?? allBits), family);
	return range.check(host, family);
}

/** The variable that keeps Codex from sending what is meant for us to the user's proxy. */
export function bypassFor(host: string, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
	return { NO_PROXY: [variableOf(env, "NO_PROXY"), host].filter(Boolean).join(",") };
}
