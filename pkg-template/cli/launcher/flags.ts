// Parts our own flags from the host's arguments.

import { parseArgs } from "node:util";
import { type Preset, prune } from "../../core/index.ts";
import { SWITCH, TEXT } from "../flags.ts";

export interface LaunchFlags<Extra extends string> {
	preset: Preset | undefined;
	shadow: boolean;
	/** The flags that only this command has. Each takes a value. */
	extra: Partial<Record<Extra, string>>;
	hostArgs: string[];
}

/** Our flags come first. The host's arguments begin after `--`, or at the first argument that is not ours. */
export function launchFlags<Extra extends string = never>(args: string[], extras: Extra[] = []): LaunchFlags<Extra> {
	const options = { preset: TEXT, shadow: SWITCH, ...Object.fromEntries(extras.map((name) => [name, TEXT])) };
	const { tokens } = parseArgs({ args, options, strict: false, tokens: true });
	const firstOther = tokens.find((token) => token.kind !== "option" || !Object.hasOwn(options, token.name));
	const end = firstOther?.index ?? args.length;
	const { preset, shadow = false, ...extra } = parseArgs({ args: args.slice(0, end), options }).values;
	const checked = { preset: preset as Preset | undefined };
	// This throws for an unknown preset, before the host has started.
	prune([], checked);
	const hostArgs = args.slice(firstOther?.kind === "option-terminator" ? end + 1 : end);
	return { ...checked, shadow, extra: extra as LaunchFlags<Extra>["extra"], hostArgs };
}
