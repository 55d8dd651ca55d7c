// Finds a host's program, and runs it as if the user had.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { promisify } from "node:util";
import { reasonOf } from "../terminal.ts";
import { stdioFor } from "./descriptors.ts";
import { startWitness } from "./witness.ts";

export interface HostProgram {
	/** As the user knows it, such as "Codex". */
	title: string;
	/** Its name on the PATH. */
	command: string;
	leastVersion: string;
	/** The command that installs its newest version. */
	install: string;
}

const PASSED_SIGNALS = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"] as const;
/** A terminal sends these to the host as well, and a second Ctrl-C would cut its clean-up short. */
const KEYBOARD_SIGNALS: readonly string[] = ["SIGINT", "SIGQUIT"];

/** Throws, and says what to do, unless the host is there and new enough. */
export async function expectHost({ title, command, leastVersion, install }: HostProgram): Promise<void> {
	const { stdout } = await promisify(execFile)(command, ["--version"]).catch((cause) => {
		const fault = cause.code === "ENOENT" ? "is not on the PATH" : `does not start (${reasonOf(cause).trim()})`;
		throw new Error(`"${command}" ${fault}. Install ${title} with: ${install}`, { cause });
	});
	// A build from source is 0.0.0, and gets the benefit of the doubt.
	const version = stdout.match(/\d+\.\d+\.\d+/)?.[0] ?? "0.0.0";
	if (version !== "0.0.0" && version.localeCompare(leastVersion, "en", { numeric: true }) < 0) {
		throw new Error(`${title} ${version} is too old: ${leastVersion} or later is needed. Update it with: ${install}`);
	}
}

/**
 * Runs the host on this process's terminal, and gives its exit code. Signals are passed on, so this process outlives
 * it and can clean up. If a signal ended the host, the same signal ends this process once its work is done.
 */
export async function runHost({ command }: HostProgram, args: string[], env: NodeJS.ProcessEnv = {}): Promise<number> {
	const stdio = stdioFor(args, process.env);
	let askWitness = startWitness();
	const passOn = async (signal: NodeJS.Signals): Promise<void> => {
		if (host.exitCode !== null || host.signalCode !== null) return;
		if (KEYBOARD_SIGNALS.includes(signal)) {
			const hostHasIt = askWitness();
			askWitness = startWitness();
			if (await hostHasIt) return;
		}
		host.kill(signal);
	};
	for (const signal of PASSED_SIGNALS) process.on(signal, passOn);
	const host = spawn(command, args, { stdio, env: { ...process.env, ...env } });
	const exit = once(host, "exit").finally(() => askWitness());
	const [code, signal] = (await exit) as [number | null, NodeJS.Signals | null];
	// Last in line, so that the other listeners for the exit have run.
	process.once("beforeExit", () =>
		process.once("exit", () => {
			for (const passed of PASSED_SIGNALS) process.off(passed, passOn);
			if (PASSED_SIGNALS.some((passed) => passed === signal)) process.kill(process.pid, signal ?? undefined);
		}),
	);
	return signal ? 128 + constants.signals[signal] : (code ?? 0);
}

/** Waits for `work`. A signal calls `stop`, and ends this process only once `work` has cleaned up. */
export async function stoppingOnSignal<T>(work: () => Promise<T>, stop: () => void): Promise<T> {
	let received: NodeJS.Signals | undefined;
	const onSignal = (signal: NodeJS.Signals): void => {
		received = signal;
		stop();
	};
	for (const signal of PASSED_SIGNALS) process.on(signal, onSignal);
	try {
		return await work();
	} finally {
		for (const signal of PASSED_SIGNALS) process.off(signal, onSignal);
		if (received) process.kill(process.pid, received);
	}
}
