import { once } from "node:events";
import http from "node:http";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { codexSandbox, configFor, KEY } from "./sandbox.mjs";

export const idleCodex = fileURLToPath(new URL("idle-codex.mjs", import.meta.url));

/** Starts `secateur codex ARGS…` with the idle Codex. `post` sends what that Codex would, to the provider at `origin`. */
export async function launchIdle(t, origin, { args = [], env, dotenv } = {}) {
	const box = codexSandbox(configFor({ origin, url: `${origin}/v1` }), { env, codex: idleCodex });
	if (dotenv) box.write(".env", dotenv);
	const child = box.start("secateur", ["codex", ...args], { stdio: "pipe" });
	t.after(() => child.kill());
	const failed = child.ended.then(({ stderr }) => [JSON.stringify({ args: [], failure: stderr })]);
	const codex = JSON.parse((await Promise.race([once(createInterface({ input: child.stdout }), "line"), failed]))[0]);
	if (codex.failure) throw new Error(codex.failure);
	const setting = (key) => JSON.parse(codex.args.findLast((arg) => arg.startsWith(`${key}=`)).slice(key.length + 1));
	const open = (url, headers, method = "POST") => {
		const all = { authorization: `Bearer ${KEY}`, "openai-project": codex.env.OPENAI_PROJECT, ...headers };
		const given = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
		return http.request(url, { method, headers: given, agent: false, maxHeaderSize: 2 ** 20 });
	};
	const send = async (url, body, headers) => (await once(open(url, headers).end(body), "response"))[0];
	return {
		child,
		codex,
		setting,
		open,
		send,
		post: (body, headers) => send(`${setting("openai_base_url")}/responses`, body, headers),
		exit(code = 0) {
			child.stdin.write(String(code));
			return child.ended;
		},
	};
}

export const textOf = async (reply) => Buffer.concat(await reply.toArray()).toString();

/** A request whose history is long enough to be pruned. */
export function longBody(steps = 60, rows = 300) {
	const step = (n) => [
		{ type: "function_call", call_id: `c${n}`, name: "check", arguments: `{"table":${n}}` },
		{ type: "function_call_output", call_id: `c${n}`, output: `A row of table ${n} is in order.\n`.repeat(rows) },
	];
	const input = [
		{ role: "user", content: "Check each table." },
		...Array.from({ length: steps }, (_, n) => step(n)).flat(),
	];
	return JSON.stringify({ model: "gpt-6.2-sol", store: false, input });
}
