// The settings that Codex will run with, as far as they bear on its requests.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { stoppingOnSignal } from "../cli/launcher/index.ts";
import { reasonOf } from "../cli/terminal.ts";
import { fieldsOf, isRecord } from "../host/fields.ts";
import { AppServer } from "./app-server.ts";
import type { CodexArguments } from "./arguments.ts";
import { variablesIn } from "./dotenv.ts";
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
	/** That file's text. What it adds can depend on the variables that Codex is started with. */
	dotenvText: string;
	hasChatGptLogin: boolean;
	/** Whether a file that Codex may come to use has a list of the variables that commands get, or do not. */
	mayListVariables: boolean;
}

interface Layer {
	name: { type: string };
	config: Table;
	disabledReason?: string | null;
}

/** The layers that win over a profile, from the weakest. */
const OVER_PROFILE = /^(project|sessionFlags|legacyManaged)/;

const SYSTEM_FOLDER = "/etc/codex";
const PATIENCE_SECONDS = 8;

/** Asks Codex, which alone knows all the layers, and so where the requests would go. */
export async function askForSettings(args: CodexArguments): Promise<Settings> {
	const [{ codexHome }, read, { requirements }, { authMethod }] = await answersFor(args).catch((cause) => {
		throw new Error(`${reasonOf(cause)}. To prune all the same, name your provider with --upstream URL`, { cause });
	});
	const home = String(codexHome);
	const isUsed = ({ name, disabledReason }: Layer) =>
		!disabledReason && !(args.ignoresUserConfig && name.type === "user");
	// Codex lists the strongest first.
	const layers = (read.layers as Layer[]).filter(isUsed).reverse();
	const configsOf = (isWanted: (type: string) => boolean) =>
		layers.filter(({ name }) => isWanted(name.type)).map(({ config }) => config);
	const [under, over] = [configsOf((type) => !OVER_PROFILE.test(type)), configsOf((type) => OVER_PROFILE.test(type))];
	const usesKey = args.isHeadless && Boolean(process.env.CODEX_API_KEY);
	return {
		...settingsWith(args, home, under, over),
		enforced: configsOf((type) => type.startsWith("legacyManaged")).reduce(merged, {}),
		requirements: fieldsOf(requirements),
		hasChatGptLogin: !usesKey && ![null, undefined, "apikey"].includes(authMethod as string),
	};
}

/** Reads only the user's config.toml, the profile and `-c`. That is enough once the user has named the upstream. */
export function readSettings(args: CodexArguments): Settings {
	const home = process.env.CODEX_HOME || join(homedir(), ".codex");
	const user = args.ignoresUserConfig ? {} : tableIn(join(home, "config.toml"));
	return settingsWith(args, home, [user], args.overrides.map(tableOfFlag));
}

/** The server has ended by the time of the answers. */
function answersFor({ overrides, folder = "." }: CodexArguments) {
	let server: AppServer;
	function ask() {
		const flags = overrides.flatMap((override) => ["-c", override]);
		server = new AppServer(flags, PATIENCE_SECONDS);
		return Promise.all([
			server.initialized,
			server.ask("config/read", { cwd: resolve(folder), includeLayers: true }),
			server.ask("configRequirements/read"),
			server.ask("getAuthStatus", { includeToken: false, refreshToken: false }),
		]).finally(() => server.close());
	}
	return stoppingOnSignal(ask, () => server.close());
}

/** `under` and `over` are the layers on each side of the profile, which Codex's server does not take. */
function settingsWith(args: CodexArguments, home: string, under: Table[], over: Table[]): Settings {
	const hasProfile = args.profile !== undefined && !args.ignoresUserConfig;
	const profile = hasProfile ? tableIn(join(home, `${args.profile}.config.toml`)) : {};
	const config = [...under, profile, ...over].reduce(merged, {});
	const dotenvText = textOf(join(home, ".env"));
	const projects = [resolve(args.folder ?? "."), ...Object.keys(fieldsOf(config.projects))].flatMap(withParents);
	const folders = new Set([SYSTEM_FOLDER, home, ...projects.map((folder) => join(folder, ".codex"))]);
	return {
		config,
		enforced: {},
		requirements: {},
		dotenv: variablesIn(dotenvText, process.env),
		dotenvText,
		hasChatGptLogin: false,
		mayListVariables: [...folders].some(listsVariables),
	};
}

function withParents(folder: string): string[] {
	return dirname(folder) === folder ? [folder] : [folder, ...withParents(dirname(folder))];
}

function listsVariables(folder: string): boolean {
	try {
		const files = readdirSync(folder).filter((name) => name.endsWith("config.toml"));
		return files.some((name) => /\b(exclude|include_only)["']?\s*=|["']include["']/.test(textOf(join(folder, name))));
	} catch {
		// What we cannot read, Codex cannot either.
		return false;
	}
}

const textOf = (path: string): string => (existsSync(path) ? readFileSync(path, "utf8") : "");

function tableIn(path: string): Table {
	try {
		return parseToml(textOf(path), { integersAsBigInt: "asNeeded" });
	} catch (cause) {
		// The parser's own message quotes the file, which may hold a key.
		const { line } = cause as { line?: number };
		throw new Error(line ? `${path} is not TOML at line ${line}` : `${path}: ${reasonOf(cause)}`, { cause });
	}
}

function tableOfFlag(flag: string): Table {
	const [key = "", text = ""] = flag.split(/=(.*)/s).map((part) => part.trim());
	return key.split(".").reduceRight((value, name) => ({ [name]: value }), valueOfFlag(text)) as Table;
}

/** Codex takes a value that is not TOML as text. */
function valueOfFlag(text: string): unknown {
	try {
		return parseToml(`value = ${text}`).value;
	} catch {
		return text.replace(/^["']+|["']+$/g, "");
	}
}

function merged(under: Table, over: Table): Table {
	const joined = Object.entries(over).map(([key, value]) => {
		const old = under[key];
		return [key, isRecord(old) && isRecord(value) ? merged(old, value) : value];
	});
	return { ...under, ...Object.fromEntries(joined) };
}
