// The settings that Codex will run with, as far as they bear on its requests.

import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import util from "node:util";
import { fieldsOf, isRecord } from "../host/fields.ts";
import { askCodex } from "./app-server.ts";
import type { CodexArguments } from "./arguments.ts";
import { parseToml } from "./libraries.ts";

export type Table = Record<string, unknown>;

export interface Settings {
	/** All the layers of config.toml as one. */
	config: Table;
	/** What an administrator has set in a way that no flag overrides. */
	enforced: Table;
	requirements: Table;
	/** What Codex adds to its own environment, from the `.env` in its home. */
	dotenv: NodeJS.ProcessEnv;
	hasChatGptLogin: boolean;
}

interface Layer {
	name: { type: string };
	config: Table;
	disabledReason?: string | null;
}

/** The layers that win over a profile, from the weakest. */
const OVER_PROFILE = /^(project|sessionFlags|legacyManaged)/;

export async function readSettings(args: CodexArguments): Promise<Settings> {
	const answers = await askCodex(
		args.overrides.flatMap((override) => ["-c", override]),
		{
			"config/read": { cwd: resolve(args.folder ?? "."), includeLayers: true },
			"configRequirements/read": {},
			getAuthStatus: { includeToken: false, refreshToken: false },
		},
	);
	const home = String(answers.initialize.codexHome);
	const isUsed = ({ name, disabledReason }: Layer) =>
		!disabledReason && !(args.ignoresUserConfig && name.type === "user");
	// Codex lists the strongest first.
	const layers = (answers["config/read"].layers as Layer[]).filter(isUsed).reverse();
	const configsOf = (isWanted: (type: string) => boolean) =>
		layers.filter(({ name }) => isWanted(name.type)).map(({ config }) => config);
	// The server takes no profile, so that layer is read here.
	const hasProfile = args.profile !== undefined && !args.ignoresUserConfig;
	const profile = hasProfile ? parseToml(textOf(join(home, `${args.profile}.config.toml`))) : {};
	const [under, over] = [configsOf((type) => !OVER_PROFILE.test(type)), configsOf((type) => OVER_PROFILE.test(type))];
	const dotenv = textOf(join(home, ".env"));
	const usesKey = args.isHeadless && Boolean(process.env.CODEX_API_KEY);
	return {
		config: [...under, profile, ...over].reduce(merged, {}),
		enforced: configsOf((type) => type.startsWith("legacyManaged")).reduce(merged, {}),
		requirements: fieldsOf(answers["configRequirements/read"].requirements),
		dotenv: dotenv ? withoutCodexVariables(util.parseEnv(dotenv)) : {},
		hasChatGptLogin: !usesKey && ![null, undefined, "apikey"].includes(answers.getAuthStatus.authMethod as string),
	};
}

const textOf = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

/** Codex takes none of its own variables from that file. */
function withoutCodexVariables(variables: object): NodeJS.ProcessEnv {
	return Object.fromEntries(Object.entries(variables).filter(([name]) => !/^CODEX_/i.test(name)));
}

function merged(under: Table, over: Table): Table {
	const joined = Object.entries(over).map(([key, value]) => {
		const old = under[key];
		return [key, isRecord(old) && isRecord(value) ? merged(old, value) : value];
	});
	return { ...under, ...Object.fromEntries(joined) };
}
