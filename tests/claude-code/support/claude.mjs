// The real Claude Code in a sandbox, with our packed package and a scripted model.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { startAnthropic } from "../../pi/support/anthropic.mjs";
import { sourcePath, writeSources } from "../../pi/support/task.mjs";
import { installFixture, installTarball, newSandbox } from "../../support/index.mjs";
import { startTmux } from "../../support/tmux.mjs";

export const RECALL = "mcp__secateur__recall_history";
const KEY = "sk-ant-api03-not-a-real-key-00000000000000000000";
const QUIET = [
	"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
	"DISABLE_TELEMETRY",
	"DISABLE_ERROR_REPORTING",
	"DISABLE_AUTOUPDATER",
];

export function binary() {
	const modules = join(installFixture(new URL("../host", import.meta.url)), "node_modules");
	return join(modules, `@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`);
}

let installing;
export async function installed() {
	installing ??= installTarball();
	return join(await installing, "node_modules/secateur");
}

/**
 * `script` takes the answers for the main conversation, and `subagentScript` those for the others. An answer can be a
 * function of the request. Each is sent with thinking whose signature is bound to all that stands before it.
 */
export async function newMachine(t, { env, files = {}, window = 1_000_000 } = {}) {
	const [script, subagentScript] = [[], []];
	const server = await startAnthropic({
		window,
		async reply(request) {
			const queue = { main: script, subagent: subagentScript }[classOf(request)];
			const next = queue
				? (queue.shift() ?? { text: "Done." })
				: { text: "<summary>The host's own summary.</summary>" };
			const answer = typeof next === "function" ? await attempt(next, request) : next;
			const isCachedForAnHour = request.prefixes.some(({ block }) => block.cache_control?.ttl === "1h");
			return { thinking: { text: "", signature: request.prefixes.at(-1).hash }, isCachedForAnHour, ...answer };
		},
	});
	t.after(server.close);
	const box = newSandbox({
		programs: { claude: binary(), secateur: join(await installed(), "pkg/cli.js") },
		env: {
			...Object.fromEntries(QUIET.map((name) => [name, "1"])),
			ANTHROPIC_API_KEY: KEY,
			ANTHROPIC_BASE_URL: server.url,
			CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1",
			...env,
		},
	});
	writeSources(box.cwd);
	const write = (path, text) => {
		mkdirSync(dirname(path), { recursive: true });
		writeFileSync(path, text);
	};
	for (const [path, text] of Object.entries(files)) write(join(box.cwd, path), text);

	const ofClass = (name) => server.requests.filter((request) => classOf(request) === name);
	const read = (index) => ({
		id: `toolu_read${index}`,
		call: "Read",
		input: { file_path: join(box.cwd, sourcePath(index)) },
	});
	return {
		...box,
		server,
		script,
		subagentScript,
		ofClass,
		write,
		read,
		reads: (from, to) => Array.from({ length: to - from }, (_, offset) => read(from + offset)),
		last: () => ofClass("main").at(-1),
		/** Runs one prompt to its end. `command` is the program with its first arguments. */
		async ask(prompt, answers = [], { args = [], command = ["secateur", "claude"], ...options } = {}) {
			script.push(...answers);
			const result = await box.run(command[0], [...command.slice(1), "-p", prompt, ...args], options);
			assert.equal(result.code, 0, result.stdout + result.stderr);
			assert.equal(script.length, 0, result.stdout);
			return result;
		},
	};
}

const classOf = ({ headers }) => headers["x-claude-code-request-class"];

/** A script that fails ends the host's run, which would otherwise wait for an answer. */
async function attempt(answer, request) {
	try {
		return await answer(request);
	} catch (error) {
		return { status: 400, error: error.stack };
	}
}

/** One run of the program that takes several prompts, as the Agent SDK drives it. */
export function startStream(t, machine, args = []) {
	const formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
	const child = machine.start("secateur", ["claude", "-p", ...formats, ...args], { stdio: "pipe" });
	const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
	const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
	const stream = {
		say: (content) => send({ type: "user", message: { role: "user", content } }),
		control: (request) => send({ type: "control_request", request_id: randomUUID(), request }),
		/** Gives the text that the turn ends with. */
		async ask(prompt, answers = []) {
			machine.script.push(...answers);
			stream.say(prompt);
			for (let line = await lines.next(); !line.done; line = await lines.next()) {
				const { type, result, is_error } = JSON.parse(line.value);
				if (type !== "result") continue;
				assert.equal(is_error, false, result);
				return result;
			}
			assert.fail((await child.ended).stderr);
		},
		end() {
			child.stdin.end();
			return child.ended;
		},
	};
	t.after(stream.end);
	return stream;
}

/** The terminal UI, past the questions of a first start. */
export async function startTerminal(t, machine, args = []) {
	const answered = {
		hasCompletedOnboarding: true,
		customApiKeyResponses: { approved: [KEY.slice(-20)] },
		projects: { [machine.cwd]: { hasTrustDialogAccepted: true } },
	};
	machine.write(join(machine.home, ".claude.json"), JSON.stringify(answered));
	// The shell keeps the closing line on the screen.
	const command = [join(machine.bin, "sh"), "-c", 'secateur claude "$@"; read line', "sh", ...args];
	const terminal = startTmux(t, machine, command, { rows: 120, prompt: /^❯/ });
	await terminal.shows(/^❯/m);
	return {
		...terminal,
		/** Gives the screen once the turn has ended. */
		async ask(prompt, answers = []) {
			const ending = `That ends the turn from request ${machine.server.requests.length}.`;
			machine.script.push(...answers, { text: ending });
			await terminal.enter(prompt);
			return terminal.shows((screen) => screen.includes(ending) && !screen.includes("esc to interrupt"));
		},
	};
}
