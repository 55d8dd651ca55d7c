// The real opencode in a home of its own, with one provider: a scripted server on loopback.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { startAnthropic } from "../../pi/support/anthropic.mjs";
import { writeSources } from "../../pi/support/task.mjs";
import { exec, installFixture, temporaryFolder } from "../../support/index.mjs";

export const MODEL = { providerID: "anthropic", modelID: "claude-sonnet-4-5" };
const LIMIT = { context: 200_000, output: 8000 };

/** Each of these would reach for the network, or read the settings of whoever runs the tests. */
const TURNED_OFF = [
	"MODELS_FETCH",
	"AUTOUPDATE",
	"LSP_DOWNLOAD",
	"DEFAULT_PLUGINS",
	"CLAUDE_CODE",
	"EXTERNAL_SKILLS",
	"FREE_MODELS",
];

/** opencode's install script only picks one of the platform's packages, so it need not run. */
export function binary(version = 1) {
	const host = installFixture(new URL("../host", import.meta.url));
	const modules = join(host, version === 1 ? "node_modules" : "node_modules/@opencode");
	const programs = readdirSync(modules).map((name) => join(modules, name, "bin/opencode"));
	return programs.find(existsSync);
}

export async function until(isSo, { withinMs = 120_000, everyMs = 100 } = {}) {
	for (const deadline = Date.now() + withinMs; !(await isSo()); await sleep(everyMs)) {
		assert.ok(Date.now() < deadline, `it never came to pass: ${isSo}`);
	}
}

export function writeFile(path, content) {
	mkdirSync(dirname(path), { recursive: true });
	writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
}

/**
 * `script` is for `startAnthropic`. `config` is added to opencode.json, and `settings` to the provider's options there.
 * A second call can share a `home`.
 */
export async function setUp(t, { script, config, settings, limit = LIMIT, home = newHome() }) {
	const server = await startAnthropic({ window: limit.context, ...script });
	t.after(server.close);
	const project = join(home, "project");
	const options = { ...settings, baseURL: `${server.url}/v1`, apiKey: "not-a-key" };
	writeFile(join(project, "opencode.json"), {
		model: `${MODEL.providerID}/${MODEL.modelID}`,
		enabled_providers: [MODEL.providerID],
		provider: { [MODEL.providerID]: { options, models: { [MODEL.modelID]: { limit } } } },
		share: "disabled",
		snapshot: false,
		lsp: false,
		formatter: false,
		...config,
	});
	const env = {
		// Nothing else is inherited, so no real key or proxy is.
		...Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined])),
		...Object.fromEntries(TURNED_OFF.map((name) => [`OPENCODE_DISABLE_${name}`, "true"])),
		PATH: process.env.PATH,
		HOME: home,
	};
	const place = { cwd: project, env };
	return {
		server,
		home,
		project,
		command: (...args) => exec(binary(), args, place),
		/** Version 2 would otherwise start a service that outlives the test. */
		command2: (...args) => exec(binary(2), [...args, "--standalone"], place),
		serve: (version = 1) => (version === 1 ? serve(t, place) : serve2(t, place)),
	};
}

export function newHome() {
	const home = temporaryFolder();
	mkdirSync(join(home, "project"));
	writeSources(join(home, "project"));
	skipInstallIn(join(home, ".config/opencode"));
	return home;
}

/** opencode installs its plugin library in each folder of settings, unless a lock file there already lists it. */
export function skipInstallIn(folder) {
	mkdirSync(join(folder, "node_modules"), { recursive: true });
	writeFile(join(folder, "package-lock.json"), { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } });
}

/** Starts `opencode serve`, which is what its terminal UI talks to. */
async function startServer(t, version, place) {
	const child = spawn(binary(version), ["serve", "--hostname", "127.0.0.1", "--port", "0"], place);
	const exited = once(child, "exit");
	const stop = () => child.kill("SIGKILL") && exited;
	t.after(stop);
	let errors = "";
	child.stderr.on("data", (text) => {
		errors += text;
	});
	let url;
	for await (const line of createInterface(child.stdout)) {
		url = line.match(/http:\/\/127\.0\.0\.1:\d+/)?.[0];
		if (url) break;
	}
	if (!url) throw new Error(`opencode did not start: ${errors}`);
	child.stdout.resume();
	return { url, stop, errors: () => errors };
}

async function serve2(t, { cwd, env }) {
	const place = { cwd, env: { ...env, OPENCODE_PASSWORD: "not-a-password" } };
	const { url, stop, errors } = await startServer(t, 2, place);
	const command = (...args) => exec(binary(2), [...args, "--server", url], place);
	async function call(path, body, method = body ? "POST" : "GET") {
		const headers = { authorization: `Basic ${btoa("opencode:not-a-password")}`, "content-type": "application/json" };
		const response = await fetch(`${url}/api/session/${path}`, { method, headers, body: JSON.stringify(body) });
		if (!response.ok) throw new Error(`${path}: ${response.status} ${await response.text()}`);
		return response.status === 204 ? undefined : (await response.json()).data;
	}
	const aborted = new Set();
	let sessions = 0;
	return {
		stop,
		errors,
		/** Runs `/secateur`, and gives the notice that waits in the session's inbox. */
		async secateur(id, text) {
			await call(`${id}/command`, { name: "secateur", text });
			return (await call(`${id}/inbox`)).at(-1).payload.description;
		},
		metadata: async (id) => (await call(id)).metadata,
		fork: async (id) => (await call(`${id}/fork`, {})).id,
		remove: (id) => call(id, undefined, "DELETE"),
		async compact(id) {
			await call(`${id}/compact`, {});
			await until(async () => (await call(`${id}/inbox`)).length === 0 && !(await call("active"))[id]);
		},
		newSession: () => `ses_audit${sessions++}`,
		ask: (id, text) =>
			command("run", "--session", id, "--title", "An audit", text).catch((error) => {
				if (!aborted.has(id)) throw error;
			}),
		abort: (id) => aborted.add(id) && command("api", "POST", `/api/session/${id}/interrupt`),
	};
}

async function serve(t, place) {
	const { url, stop, errors } = await startServer(t, 1, place);
	async function call(path, body) {
		const post = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
		const response = await fetch(url + path, body && post);
		if (!response.ok) throw new Error(`${path}: ${await response.text()}\n${errors()}`);
		return response.status === 204 ? undefined : response.json();
	}
	/** A long task outlasts what `fetch` waits for, so this asks until the session is idle. */
	async function ask(id, text, more) {
		// The answer to a command can land after the reply.
		const newestReply = async () =>
			(await call(`/session/${id}/message?limit=2`)).findLast(({ info }) => info.role === "assistant")?.info.id;
		const before = await newestReply();
		await call(`/session/${id}/prompt_async`, { parts: [{ type: "text", text }], ...more });
		const isDone = async () =>
			![undefined, before].includes(await newestReply()) && !(await call("/session/status"))[id];
		await until(isDone, { withinMs: 900_000, everyMs: 200 });
	}
	return {
		call,
		ask,
		stop,
		errors,
		/** Runs `/secateur`, and gives the session's last text. The plugin keeps it from the model by failing it. */
		async secateur(id, words) {
			await assert.rejects(call(`/session/${id}/command`, { command: "secateur", arguments: words }));
			return (await call(`/session/${id}/message?limit=1`))[0].parts.at(-1)?.text;
		},
		metadata: async (id) => (await call(`/session/${id}`)).metadata,
		fork: async (id) => (await call(`/session/${id}/fork`, {})).id,
		remove: async (id) => assert.ok((await fetch(`${url}/session/${id}`, { method: "DELETE" })).ok),
		newSession: async () => (await call("/session", { title: "An audit" })).id,
		abort: (id) => call(`/session/${id}/abort`, {}),
		stored: (id) => call(`/session/${id}/message`),
		compact: (id) => call(`/session/${id}/summarize`, MODEL),
	};
}
