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

const ASKS_ABOUT_HOST = ["--help", "-h", "--version", "-v"];
/** The host's own hint on how to resume names neither us nor the mod. */
const HOW_TO_RESUME = '. To keep recall, resume with "secateur claude --resume", or install the plugin';

export async function claudeCommand(args: string[]): Promise<number> {
	const { preset, shadow, hostArgs } = launchFlags(args);
	await expectHost(CLAUDE_CODE);
	const plugin = fileURLToPath(new URL("claude-code", import.meta.url));
	const folder = mkdtempSync(join(tmpdir(), "secateur-"));
	try {
		// The mod comes by the environment. After a flag of ours, the host would take some subcommands for a prompt.
		const code = await runHost(CLAUDE_CODE, hostArgs, {
			CLAUDE_CODE_PLUGIN_DIRS: [process.env.CLAUDE_CODE_PLUGIN_DIRS, plugin].filter(Boolean).join(delimiter),
			SECATEUR_TOTALS: folder,
			SECATEUR_PRESET: preset,
			SECATEUR_SHADOW: shadow ? "1" : undefined,
		});
		const totals = totalsIn(folder);
		for (const warning of new Set(totals.warnings)) complain(warning);
		const wasChore = totals.saved.requests === 0 && looksLikeChore(hostArgs);
		if (!wasChore) complain(lastLine(totals, shadow) + (totals.needsRecall ? HOW_TO_RESUME : ""));
		return code;
	} finally {
		rmSync(folder, { recursive: true, force: true });
	}
}

/** A chore runs no session, so it gets no closing line. Any plain word may be a subcommand. */
function looksLikeChore(hostArgs: string[]): boolean {
	return /^[a-z][a-z-]*$/.test(hostArgs[0] ?? "") || hostArgs.some((word) => ASKS_ABOUT_HOST.includes(word));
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
		needsRecall: all.some(({ needsRecall }) => needsRecall),
		warnings: all.flatMap(({ warnings }) => warnings),
	};
}
