import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type PruneOptions, prune } from "../core/index.ts";
import { MODES, type Mode } from "../host/command/index.ts";
import { causeOf, type Fields, isRecord } from "../host/fields.ts";
import type { CompactionSettings, PiContext, PiHost } from "./host.ts";
import { warn } from "./screen.ts";

/** Who writes the notes, and how long a fold waits for one. */
export interface NotesSetting {
	/** The model that writes them, as `provider/id`. By default the agent's own, which reads the request from its warm cache. */
	model?: string | undefined;
	/** How many ms a fold waits for a note that is still being written. By default 5,000. */
	waitMs?: number | undefined;
}

/** The settings that are options of `prune`. */
const PRUNE_SETTINGS = ["protect", "limits", "tools", "sections", "transient"] as const;

export interface Settings extends Pick<PruneOptions, (typeof PRUNE_SETTINGS)[number]> {
	preset?: Mode;
	compaction?: "digest" | "model";
	notes?: boolean | NotesSetting;
}

export interface LoadedSettings {
	ours: Settings;
	/** The host's own. */
	compaction: CompactionSettings;
}

/** Gives one notice for all the settings that it ignores. */
export function loadSettings(host: PiHost, ctx: PiContext): LoadedSettings {
	const { secateur = {}, compaction } = readHostSettings(host, ctx);
	const problems = isRecord(secateur) ? [] : [`"secateur" must be an object, not ${JSON.stringify(secateur)}`];
	const ours: Settings = {};
	for (const [name, value] of Object.entries(isRecord(secateur) ? secateur : {})) {
		const problem = problemWith(name, value);
		if (problem) problems.push(problem);
		else Object.assign(ours, { [name]: value });
	}
	if (problems.length > 0) warn(ctx, `using the default in place of a bad setting: ${problems.join("; ")}`);
	return { ours, compaction: isRecord(compaction) ? compaction : {} };
}

function problemWith(name: string, value: unknown): string | undefined {
	const oneOf = (choices: readonly unknown[]) =>
		choices.includes(value) ? undefined : `${name} must be one of ${choices.join(", ")}, not ${JSON.stringify(value)}`;
	if (name === "preset") return oneOf(MODES);
	if (name === "compaction") return oneOf(["digest", "model"]);
	if (name === "notes") return problemWithNotes(value);
	if (!PRUNE_SETTINGS.some((known) => known === name)) {
		return `${JSON.stringify(name)} is not a setting (preset, compaction, notes, ${PRUNE_SETTINGS.join(", ")})`;
	}
	try {
		prune([], { format: "pi", [name]: value });
		return undefined;
	} catch (error) {
		return causeOf(error);
	}
}

export function problemWithNotes(value: unknown): string | undefined {
	if (typeof value === "boolean") return undefined;
	if (!isRecord(value)) return `notes must be true, false or { "model": "provider/id" }, not ${JSON.stringify(value)}`;
	const { model, waitMs, ...others } = value;
	const [unknown] = Object.keys(others);
	if (unknown !== undefined) return `notes.${unknown} is not a setting (model, waitMs)`;
	if (model !== undefined && !(typeof model === "string" && model.includes("/"))) {
		return `notes.model must be given as "provider/id", not ${JSON.stringify(model)}`;
	}
	const isTime = typeof waitMs === "number" && Number.isFinite(waitMs) && waitMs >= 0;
	return waitMs === undefined || isTime ? undefined : `notes.waitMs must be 0 or more, not ${JSON.stringify(waitMs)}`;
}

/** Read anew each time, since the user can change it in a session. */
export function blocksImages(host: PiHost, ctx: PiContext): boolean {
	const { images } = readHostSettings(host, ctx);
	return isRecord(images) && images.blockImages === true;
}

function readHostSettings(host: PiHost, ctx: PiContext): Fields {
	if (host.getSettings) return host.getSettings();
	if (host.pi) return merge(host.pi.settings.getGlobalSettings(), host.pi.settings.getProjectSettings());
	// An older pi shows extensions no settings, so read the files that it reads.
	const agentFolder = process.env.PI_CODING_AGENT_DIR?.replace(/^~(?=$|[/\\])/, homedir());
	const project = ctx.isProjectTrusted?.() === false ? {} : readSettingsIn(join(ctx.cwd, ".pi"));
	return merge(readSettingsIn(agentFolder || join(homedir(), ".pi", "agent")), project);
}

function readSettingsIn(folder: string): Fields {
	try {
		const settings: unknown = JSON.parse(readFileSync(join(folder, "settings.json"), "utf8"));
		return isRecord(settings) ? settings : {};
	} catch {
		// A missing file is usual, and pi reports a broken one itself.
		return {};
	}
}

function merge(base: Fields, over: Fields): Fields {
	const merged = Object.entries(over).map(([name, value]) => {
		const under = base[name];
		return [name, isRecord(under) && isRecord(value) ? merge(under, value) : value];
	});
	return { ...base, ...Object.fromEntries(merged) };
}
