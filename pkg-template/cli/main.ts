// The `secateur` command.

import { readFileSync } from "node:fs";
import { SecateurError } from "../core/index.ts";
import { HELP } from "./help.ts";
import { pruneCommand, recallCommand } from "./prune.ts";
import { replayCommand } from "./replay.ts";
import { complain, EXIT, reasonOf, UsageError } from "./terminal.ts";

const COMMANDS = {
	replay: replayCommand,
	prune: pruneCommand,
	recall: recallCommand,
	claude: async (args: string[]) => (await import("../claude-code/command.ts")).claudeCommand(args),
	codex: async (args: string[]) => (await import("../codex/command.ts")).codexCommand(args),
};
/** These run a host, so a `--help` after their first argument is the host's. */
const LAUNCHERS: readonly unknown[] = ["claude", "codex"];

async function main([name, ...args]: string[]): Promise<number> {
	const command = Object.keys(COMMANDS).find((it): it is keyof typeof COMMANDS => it === name);
	const isHelp = (arg?: string) => arg === "--help" || arg === "-h";
	const ownArgs = LAUNCHERS.includes(name) ? args.slice(0, 1) : args;
	if (name === "--version" || name === "-v") {
		console.log(JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8")).version);
	} else if (isHelp(name) || name === "help" || (command && ownArgs.some(isHelp))) {
		console.log(HELP[command ?? "secateur"]);
	} else if (name === undefined) {
		console.error(HELP.secateur);
		return EXIT.usage;
	} else {
		try {
			if (!command)
				throw new UsageError(`unknown command "${name}"; expected one of ${Object.keys(COMMANDS).join(", ")}`);
			return await COMMANDS[command](args);
		} catch (error) {
			complain(reasonOf(error));
			if (!isUsageError(error)) return EXIT.failed;
			console.error(`Try "secateur ${command ? `${command} ` : ""}--help".`);
			return EXIT.usage;
		}
	}
	return EXIT.ok;
}

function isUsageError(error: unknown): boolean {
	if (error instanceof SecateurError) return error.code === "invalid-option";
	return error instanceof UsageError || String((error as { code?: unknown })?.code).startsWith("ERR_PARSE_ARGS");
}

process.stdout.on("error", (error: NodeJS.ErrnoException) => {
	// A reader that has seen enough, such as `head`, is no failure.
	if (error.code !== "EPIPE") complain(`cannot write the output: ${reasonOf(error)}`);
	process.exit(error.code === "EPIPE" ? process.exitCode : EXIT.failed);
});
process.exitCode = await main(process.argv.slice(2));
