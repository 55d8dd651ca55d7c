// Asks Codex itself about its settings and its login. They can come from files, a keyring or an administrator's server.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { type Fields, fieldsOf } from "../host/fields.ts";
import { flagsFor } from "./arguments.ts";

/** The time that it gets to close its files before it is killed. */
const GRACE_MS = 1000;
const SHOWN_CHARACTERS = 300;
/** It would otherwise start to fetch plugins, and offer itself to other devices. */
const QUIET = flagsFor({ "features.plugins": false, "features.remote_control": false });
const HELLO = { clientInfo: { name: "secateur", version: "1" }, capabilities: { experimentalApi: true } };

export class AppServer {
	/** Its answer to our greeting. */
	readonly initialized: Promise<Fields>;
	readonly #process: ChildProcessWithoutNullStreams;
	readonly #ended: Promise<unknown>;
	readonly #answers = new EventEmitter();
	readonly #patienceSeconds: number;
	#lastId = 0;
	#stderr = "";

	constructor(flags: string[], patienceSeconds: number) {
		this.#patienceSeconds = patienceSeconds;
		// It gets a process group of its own, so that a wrapper script's children can be killed with it.
		this.#process = spawn("codex", [...flags, ...QUIET, "app-server"], { detached: true });
		this.#ended = once(this.#process, "close").catch(() => {});
		// A server that fails to start takes no input, and the missing answers then say so.
		this.#process.stdin.on("error", () => {});
		this.#process.stderr.setEncoding("utf8").on("data", (text) => {
			this.#stderr = (this.#stderr + text).slice(-SHOWN_CHARACTERS);
		});
		createInterface({ input: this.#process.stdout }).on("line", (line) => {
			const answer = messageIn(line);
			if (answer.result || answer.error) this.#answers.emit(`answer ${answer.id}`, answer);
		});
		this.initialized = this.ask("initialize", HELLO);
	}

	async ask(method: string, params: object = {}): Promise<Fields> {
		const id = ++this.#lastId;
		this.#process.stdin.write(`${JSON.stringify({ id, method, params })}\n`);
		const seconds = this.#patienceSeconds;
		const [{ result, error }] = await Promise.race([
			once(this.#answers, `answer ${id}`),
			this.#ended.then(() => this.#fail("ended with no answer")),
			sleep(seconds * 1000, 0, { ref: false }).then(() => this.#fail(`gave no answer in ${seconds} seconds`)),
		]);
		if (error) throw new Error(`Codex refused ${method}: ${fieldsOf(error).message}`);
		return fieldsOf(result);
	}

	async close(): Promise<void> {
		const { pid, stdin, stdout, stderr } = this.#process;
		stdin.end();
		await Promise.race([this.#ended, sleep(GRACE_MS, 0, { ref: false })]);
		try {
			if (pid) process.kill(-pid, "SIGKILL");
		} catch {
			// The group has ended, or this system has no groups.
			this.#process.kill("SIGKILL");
		}
		for (const stream of [stdout, stderr]) stream.destroy();
		await this.#ended;
	}

	#fail(what: string): never {
		const said = this.#stderr.trim();
		throw new Error(`"codex app-server" ${what}${said && ` (${said})`}`);
	}
}

/** A wrapper script may print lines of its own. */
function messageIn(line: string): Fields {
	try {
		return fieldsOf(JSON.parse(line));
	} catch {
		return {};
	}
}
