// Runs a terminal UI in a tmux server of its own, and reads the screen.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { firstThatExists, onPath } from "./programs.mjs";
import { temporaryFolder } from "./projects.mjs";

const PATIENCE_MS = 120_000;

const TMUX = firstThatExists(onPath(["tmux"]));

export const skip = !TMUX && "tmux is not installed";

/** `machine` has the `env` and the `cwd`. `prompt` is what the program shows before the typed text. */
export function startTmux(t, machine, command, { columns = 100, rows = 200, prompt = "" } = {}) {
	const socket = join(temporaryFolder(), "tmux");
	const options = { env: { ...machine.env, LANG: "C.UTF-8" }, cwd: machine.cwd, encoding: "utf8" };
	const tmux = (...words) => execFileSync(TMUX, ["-u", "-f", "/dev/null", "-S", socket, ...words], options);
	tmux("new-session", "-d", "-x", `${columns}`, "-y", `${rows}`, ...command);
	t.after(() => spawnSync(TMUX, ["-S", socket, "kill-server"]));

	const screen = () => tmux("capture-pane", "-p");
	const terminal = {
		screen,
		press: (...keys) => tmux("send-keys", ...keys),
		resize: (width) => tmux("resize-window", "-x", `${width}`),
		/** Gives the screen once it matches, or passes the check. */
		async shows(wanted) {
			const isThere = typeof wanted === "function" ? wanted : (text) => wanted.test(text);
			for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
				const text = screen();
				if (isThere(text)) return text;
			}
			assert.fail(`the screen never showed ${wanted}:\n${screen()}`);
		},
		async type(text) {
			tmux("send-keys", "-l", text);
			await terminal.shows((shown) =>
				shown.split("\n").some((line) => line.replace(prompt, "").trim() === text.trim()),
			);
		},
		/** Types a line and presses Enter once. */
		async enter(text) {
			await terminal.type(text);
			terminal.press("Enter");
		},
	};
	return terminal;
}
