// Tells whether a signal went to our whole process group, as Ctrl-C does, or to this process alone.
// Node cannot ask who sent a signal, so an idle shell in the same group says whether it got one too.

import { spawn } from "node:child_process";
import { once } from "node:events";

const SCRIPT = "trap 'exit 1' INT QUIT; read line; exit 0";

/** The function that this gives ends the witness, and says whether it had got SIGINT or SIGQUIT. */
export function startWitness(): () => Promise<boolean> {
	const shell = spawn("/bin/sh", ["-c", SCRIPT], { stdio: ["pipe", "ignore", "ignore"], env: {} });
	const wasSignalled = once(shell, "exit").then(
		([code]) => code !== 0,
		// Windows has no such shell, and there only the console sends these signals.
		() => process.platform === "win32",
	);
	return () => {
		shell.stdin.destroy();
		return wasSignalled;
	};
}
