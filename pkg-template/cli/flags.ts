import type { PruneOptions } from "../core/index.ts";
import { reasonOf, UsageError } from "./terminal.ts";

export const TEXT = { type: "string" } as const;
export const SWITCH = { type: "boolean" } as const;

/** The flags for `prune`'s options, which the replay takes too. */
export const OPTION_FLAGS = {
	model: TEXT,
	format: TEXT,
	preset: TEXT,
	protect: { type: "string", multiple: true },
	"max-tokens": TEXT,
	"max-bytes": TEXT,
	"max-images": TEXT,
	options: TEXT,
} as const;

type FlagValues = { [Flag in Exclude<keyof typeof OPTION_FLAGS, "protect">]?: string } & { protect?: string[] };

/** A flag wins over the same option in `--options`. The core checks them all. */
export function optionsOf(values: FlagValues): PruneOptions {
	const given: PruneOptions = objectIn(values.options ?? "{}", "--options must be a JSON object");
	const { model, format = given.format, preset = given.preset } = values;
	const isProfile = model?.trimStart().startsWith("{");
	const limit = (name: "tokens" | "bytes" | "images") => wholeNumber(`max-${name}`, values[`max-${name}`]);
	return {
		...given,
		model: model && isProfile ? objectIn(model, "--model must be an id or a profile as JSON") : (model ?? given.model),
		format,
		preset,
		protect: withFlags(given.protect, { tools: values.protect }),
		limits: withFlags(given.limits, { tokens: limit("tokens"), bytes: limit("bytes"), images: limit("images") }),
	} as PruneOptions;
}

/** Without flags the option stays as it was given, so that the core can refuse one of the wrong kind. */
function withFlags(option: object | undefined, flags: object): object | undefined {
	const set = Object.entries(flags).filter(([, value]) => value !== undefined);
	return set.length > 0 ? { ...option, ...Object.fromEntries(set) } : option;
}

function objectIn(json: string, expected: string): object {
	if (!json.trimStart().startsWith("{")) throw new UsageError(expected);
	try {
		return JSON.parse(json);
	} catch (error) {
		throw new UsageError(`${expected}: ${reasonOf(error)}`);
	}
}

export function wholeNumber(flag: string, text: string | undefined): number | undefined {
	if (text === undefined) return undefined;
	if (!/^\d+$/.test(text)) throw new UsageError(`--${flag} must be a whole number, not "${text}"`);
	return Number(text);
}
