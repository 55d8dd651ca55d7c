// `secateur claude`: runs the user's Claude Code with our mod.

import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { closingLine, expectHost, type HostProgram, launchFlags, runHost } from "../cli/launcher/index.ts";
import { complain } from "../cli/terminal.ts";
import { savings } from "../core/cost.ts";
import { counted } from "../host/command/words.ts";
import { addSavings, type Totals } from "./meter.ts";

const CLAUDE_CODE: HostProgram = {
	title: "Claude Code",
	command: "claude",
	leastVersion: "2.1.358",
	install: "npm install --global @anthropic-ai/claude-code@latest",
};

/** With one of these, Claude Code does a chore and runs no session. */
const CHORES = [
	"--help -h --version -v accept-program agents attach auth auto-mode doctor gateway import install kill logs mcp",
	"plugin plugins purge respawn rm setup-token stop ultrareview update upgrade",
].flatMap((words) => words.split(" "));

export async function claudeCommand(args: string[]): Promise<number> {
	const { preset, shadow, hostArgs } = launchFlags(args);
	await expectHost(CLAUDE_CODE);
	const plugin = fileURLToPath(new URL("claude-code", import.meta.url));
	const folder = mkdtempSync(join(tmpdir(), "secateur-"));
	try {
		const env = { SECATEUR_TOTALS: folder, SECATEUR_PRESET: preset, SECATEUR_SHADOW: shadow ? "1" : undefined };
		// The host's hint on how to resume repeats its flags but not its environment. So in shadow the mod comes by the
		// environment too, and no process has the one without the other.
		const plugins = [process.env.CLAUDE_CODE_PLUGIN_DIRS, plugin].filter(Boolean).join(delimiter);
		const code = await (shadow
			? runHost(CLAUDE_CODE, hostArgs, { ...env, CLAUDE_CODE_PLUGIN_DIRS: plugins })
			: runHost(CLAUDE_CODE, [`--plugin-dir=${plugin}`, ...hostArgs], env));
		const totals = totalsIn(folder);
		for (const warning of new Set(totals.warnings)) complain(warning);
		const wasChore = totals.saved.requests === 0 && hostArgs.some((word) => CHORES.includes(word));
		if (!wasChore) complain(lastLine(totals, shadow));
		return code;
	} finally {
		rmSync(folder, { recursive: true, force: true });
	}
}

function lastLine({ saved, batches }: Totals, isShadow: boolean): string {
	if (batches === 0 || saved.requests === 0 || saved.inputTokens > 0) return closingLine(saved, isShadow);
	const made = `${isShadow ? "in shadow, would have made" : "made"} ${counted(batches, "batch", "batches")}`;
	return `${made} in ${counted(saved.requests, "request")}. No usage was reported, so the saving is not known`;
}

/** The mod writes a file each time that it is loaded. A host that was killed may have left one unfinished. */
function totalsIn(folder: string): Totals {
	const read = (name: string): Totals[] => {
		try {
			return [JSON.parse(readFileSync(join(folder, name), "utf8"))];
		} catch {
			return [];
		}
	};
	const all = readdirSync(folder).flatMap(read);
	return {
		saved: all.map(({ saved }) => saved).reduce(addSavings, savings([])),
		batches: all.reduce((sum, { batches }) => sum + batches, 0),
		warnings: all.flatMap(({ warnings }) => warnings),
	};
}
