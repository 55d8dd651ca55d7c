// Runs pi's terminal UI with our extension.
import { startTmux } from "../../support/tmux.mjs";
import { installedExtension } from "./agent.mjs";

export { skip } from "../../support/tmux.mjs";

export async function startTerminal(t, machine, { args = [], ...size } = {}) {
	const command = [...machine.commandLine, "--extension", await installedExtension(), ...args];
	const terminal = startTmux(t, machine, command, size);
	await terminal.shows(/secateur (-?\d+%|off)/);
	return terminal;
}
