// Runs a host in its RPC mode, with a throwaway home, agent folder and project.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { exec, tarball, temporaryFolder } from "../../support/index.mjs";
import { startAnthropic } from "./anthropic.mjs";
import { pi } from "./hosts.mjs";
import { writeSources } from "./task.mjs";

const SONNET_PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };

let project;
/** A project that has the packed package in its node_modules. Unpacking is quicker than npm, which other tests run. */
export const installedProject = () => (project ??= unpackedProject());
export const installedExtension = async () => join(await installedProject(), "node_modules/secateur/pkg/pi.js");

async function unpackedProject() {
	const folder = temporaryFolder();
	const inside = join(folder, "node_modules/secateur");
	mkdirSync(inside, { recursive: true });
	writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
	await exec("tar", ["-xzf", tarball(), "--strip-components=1", "-C", inside]);
	return folder;
}

let written = 0;
/** Writes an extension where it can import "secateur", and gives its path. */
export async function writeExtension(source, suffix = "mjs") {
	const path = join(await installedProject(), `extension-${written++}.${suffix}`);
	writeFileSync(path, source);
	return path;
}

/**
 * A user's machine and a provider. `window` is what the host is told; `accepts` is what the server takes.
 * `otherModels` are offered beside "test-model".
 */
export async function setUp(
	t,
	{ host = pi, window = 200_000, accepts = window, model, otherModels = [], provider, settings, ...script },
) {
	const server = await startAnthropic({ ...script, window: accepts });
	t.after(server.close);
	const home = temporaryFolder();
	const [agentFolder, cwd, sessions] = ["agent", "project", "sessions"].map((name) => join(home, name));
	for (const folder of [agentFolder, cwd, sessions]) mkdirSync(folder);
	writeSources(cwd);
	const usual = { id: "test-model", contextWindow: window, maxTokens: 8_000, cost: SONNET_PRICES };
	const models = [model, ...otherModels].map((differences) => ({ ...usual, ...differences }));
	const providerSettings = { baseUrl: server.url, api: "anthropic-messages", apiKey: "test-key", models, ...provider };
	host.configure(agentFolder, providerSettings, { retry: { enabled: false }, ...settings });

	const [program, ...programArgs] = host.command();
	const env = {
		PATH: `${dirname(program)}:${process.env.PATH}`,
		HOME: home,
		PI_CODING_AGENT_DIR: agentFolder,
		PI_OFFLINE: "1",
		AWS_EC2_METADATA_DISABLED: "true",
		npm_config_offline: "true",
		npm_config_prefix: join(home, "npm"),
	};
	const modelArgs = ["--model", "scripted/test-model", "--session-dir", sessions];
	const sessionFile = () =>
		join(
			sessions,
			readdirSync(sessions).findLast((name) => name.endsWith(".jsonl")),
		);
	return {
		server,
		cwd,
		agentFolder,
		sessions,
		env,
		commandLine: [program, ...programArgs, ...modelArgs],
		sessionFile,
		entries: () => readFileSync(sessionFile(), "utf8").trim().split("\n").map(JSON.parse),
		piInstall: (source) => exec(program, [...programArgs, "install", source], { cwd, env }),
		/** `extensions` defaults to ours alone. */
		async start({ extensions, resume = false, args = [], env: moreEnv } = {}) {
			const loads = (extensions ?? [await installedExtension()]).flatMap((path) => ["--extension", path]);
			const session = resume ? ["--session", sessionFile()] : [];
			const all = [...programArgs, "--mode", "rpc", ...modelArgs, ...loads, ...session, ...args];
			const agent = new Agent(spawn(program, all, { cwd, env: { ...env, ...moreEnv } }), host);
			t.after(() => agent.kill());
			return agent;
		},
	};
}

class Agent extends EventEmitter {
	events = [];
	#child;
	#host;
	#stderr = "";
	#exit;
	#serial = 0;

	constructor(child, host) {
		super();
		this.#child = child;
		this.#host = host;
		// A host that could not be started ends too.
		this.#exit = once(child, "close").catch((error) => {
			this.#stderr += error.message;
		});
		child.stderr.on("data", (text) => {
			this.#stderr += text;
		});
		createInterface({ input: child.stdout }).on("line", (line) => {
			if (!line.startsWith("{")) return;
			const event = JSON.parse(line);
			this.events.push(event);
			this.emit(event.type === "response" ? event.id : event.type, event);
		});
	}

	/** The next event of this name that is wanted. */
	next(name, isWanted = () => true) {
		const died = this.#exit.then(() => Promise.reject(new Error(`the host ended early: ${this.#stderr}`)));
		const found = new Promise((resolve) => {
			const listener = (event) => isWanted(event) && this.off(name, listener) && resolve(event);
			this.on(name, listener);
		});
		return Promise.race([found, died]);
	}

	send(command) {
		const id = `command-${this.#serial++}`;
		this.#child.stdin.write(`${JSON.stringify({ id, ...command })}\n`);
		return this.next(id);
	}

	/** Runs a prompt to its end, through any retry or compaction, and gives the text or error that it ended with. */
	async prompt(message) {
		const settled = this.next(this.#host.settlesWith);
		const accepted = await this.send({ type: "prompt", message });
		assert.ok(accepted.success, accepted.error);
		await settled;
		if (this.#host.settlesWith === "agent_end") await this.#quiet();
		const last = this.events.findLast(({ type, message }) => type === "message_end" && message.role === "assistant");
		return last.message.errorMessage ?? last.message.content.map((block) => block.text ?? "").join("");
	}

	/** Older hosts have no event for "nothing more will happen", and retry from a timer. */
	async #quiet() {
		const lastCompaction = () =>
			this.events.findLast(({ type }) => /^(agent_start|(auto_)?compaction_end)$/.test(type));
		for (;;) {
			const seen = this.events.length;
			await sleep(300);
			const { data } = await this.send({ type: "get_state" });
			const busy = data.isStreaming || data.isCompacting || lastCompaction().willRetry;
			if (!busy && this.events.length === seen + 1) return;
		}
	}

	/** Runs a slash command and gives what it showed. */
	async command(message) {
		// A notice from the host's start must not pass for the answer.
		await this.send({ type: "get_state" });
		const shown = this.notices().length;
		await this.send({ type: "prompt", message });
		while (this.notices().length === shown) await this.next("extension_ui_request");
		return this.notices().at(-1);
	}

	notices(level) {
		const shown = this.events.filter(
			({ method, notifyType }) => method === "notify" && (!level || notifyType === level),
		);
		return shown.map(({ message }) => message);
	}

	footer() {
		return this.events.findLast(({ statusKey }) => statusKey === "secateur")?.statusText;
	}

	/** Ends the host, and checks that nothing was thrown into it and that it gave only the warnings expected. */
	async stop({ warnings = [] } = {}) {
		this.#child.stdin.end();
		await this.#exit;
		assert.deepEqual(
			this.events.filter(({ type }) => type === "extension_error"),
			[],
		);
		const given = this.notices("warning");
		assert.equal(given.length, warnings.length, given.join("\n"));
		for (const [index, pattern] of warnings.entries()) assert.match(given[index], pattern);
	}

	kill() {
		this.#child.kill("SIGKILL");
	}
}
