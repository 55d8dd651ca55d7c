// Reads as much of Codex's command line as decides where its requests go, and adds our settings to it.

import { parseArgs } from "node:util";
import { SWITCH, TEXT } from "../cli/flags.ts";

/** Those of Codex's commands that start no thread in this process, or that start a server which would outlive it. */
const OTHER_COMMANDS =
	`agents app app-server apply archive cloud completion debug delete doctor exec-server features help
	login logout mcp migrate-nfs-db migrate-rollouts plugin queue remote-control sandbox unarchive update`.split(/\s+/);
const HEADLESS_COMMANDS = ["exec", "e", "review"];

/** Each flag that can take a value before the command is listed, so that the value is not taken for the command. */
const FLAGS = {
	config: { ...TEXT, short: "c", multiple: true },
	profile: { ...TEXT, short: "p" },
	cd: { ...TEXT, short: "C" },
	model: { ...TEXT, short: "m" },
	image: { ...TEXT, short: "i" },
	sandbox: { ...TEXT, short: "s" },
	"ask-for-approval": { ...TEXT, short: "a" },
	"add-dir": TEXT,
	enable: TEXT,
	disable: TEXT,
	env: TEXT,
	remote: TEXT,
	"remote-auth-token-env": TEXT,
	"local-provider": TEXT,
	help: { ...SWITCH, short: "h" },
	version: { ...SWITCH, short: "V" },
} as const;

export interface CodexArguments {
	/** Whether Codex is to run a thread, and not only to log in, say, or to print its help. */
	runsThread: boolean;
	isHeadless: boolean;
	/** The flags that say it is to use no shared server. With our settings it uses none anyway, but would warn. */
	standaloneFlags: string[];
	/** A flag with which requests go where no setting of ours can reach them. */
	bypassFlag: string | undefined;
	/** The values of `-c`. */
	overrides: string[];
	profile: string | undefined;
	folder: string | undefined;
	ignoresUserConfig: boolean;
}

export function readArguments(args: string[]): CodexArguments {
	const { values, tokens } = parseArgs({ args, options: FLAGS, strict: false, tokens: true });
	const first = tokens.find((token) => token.kind !== "option");
	const command = first?.kind === "positional" ? first.value : "";
	const isHeadless = HEADLESS_COMMANDS.includes(command);
	const text = (value: unknown) => (typeof value === "string" ? value.replace(/^=/, "") : undefined);
	return {
		runsThread: !OTHER_COMMANDS.includes(command) && !values.help && !values.version,
		isHeadless,
		standaloneFlags: isHeadless || "no-daemon" in values ? [] : ["--no-daemon"],
		bypassFlag: ["oss", "remote", "cloud"].find((flag) => flag in values),
		overrides: (values.config ?? []).flatMap((value) => text(value) ?? []),
		profile: text(values.profile),
		folder: text(values.cd),
		ignoresUserConfig: "ignore-user-config" in values,
	};
}

/** Settings by their dotted keys. The JSON of these values is also TOML. */
export type Overrides = Record<string, string | boolean | string[]>;

export function flagsFor(overrides: Overrides): string[] {
	return Object.entries(overrides).flatMap(([key, value]) => ["-c", `${key}=${JSON.stringify(value)}`]);
}

/** Our flags come after the user's, since the last of a key wins. */
export function withFlags(args: string[], flags: string[]): string[] {
	const end = args.includes("--") ? args.indexOf("--") : args.length;
	return [...args.slice(0, end), ...flags, ...args.slice(end)];
}
