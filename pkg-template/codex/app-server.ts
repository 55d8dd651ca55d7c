// Asks Codex itself about its settings and its login. They can come from files, a keyring or an administrator's server.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { type Fields, fieldsOf } from "../host/fields.ts";
import { flagsFor } from "./arguments.ts";

/** Codex gives its own look-ups 15 seconds. */
const PATIENCE_MS = 30_000;
/** It would otherwise start to fetch plugins, and offer itself to other devices. */
const QUIET = flagsFor({ "features.plugins": false, "features.remote_control": false });
const HELLO = { clientInfo: { name: "secateur", version: "1" }, capabilities: { experimentalApi: true } };

/** Calls each of these methods with its parameters, in a server that has ended by the time of the answer. */
export async function askCodex<Method extends string>(
	flags: string[],
	calls: Record<Method, object>,
	signal?: AbortSignal,
): Promise<Record<Method | "initialize", Fields>> {
	const options = { timeout: PATIENCE_MS, signal };
	const server = spawn("codex", [...flags, ...QUIET, "app-server"], { ...options, stdio: ["pipe", "pipe", "ignore"] });
	const ended = once(server, "close").catch(() => {});
	const requests = Object.entries({ initialize: HELLO, ...calls });
	// A server that fails to start takes no input, and the missing answers then say so.
	server.stdin.on("error", () => {});
	for (const [method, params] of requests) server.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);

	const answers: Record<string, Fields> = {};
	try {
		for await (const line of createInterface({ input: server.stdout })) {
			const { id, result, error } = fieldsOf(line.startsWith("{") && JSON.parse(line));
			if (error) throw new Error(`Codex refused ${id}: ${fieldsOf(error).message}`);
			if (result) answers[String(id)] = fieldsOf(result);
			if (requests.every(([method]) => method in answers)) return answers as Record<Method | "initialize", Fields>;
		}
		throw new Error(`"codex app-server" gave no answer`);
	} finally {
		server.stdin.end();
		server.stdout.resume();
		await ended;
	}
}
