// `secateur claude`: runs the user's Claude Code with our mod.

import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { closingLine, expectHost, type HostProgram, launchFlags, runHost } from "../cli/launcher/index.ts";
import { complain } from "../cli/terminal.ts";
import { type Savings, savings } from "../core/cost.ts";
import { addSavings } from "./meter.ts";

const CLAUDE_CODE: HostProgram = {
	title: "Claude Code",
	command: "claude",
	leastVersion: "2.1.358",
	install: "npm install --global @anthropic-ai/claude-code@latest",
};

export async function claudeCommand(args: string[]): Promise<number> {
	const { preset, shadow, hostArgs } = launchFlags(args);
	await expectHost(CLAUDE_CODE);
	const plugin = fileURLToPath(new URL("claude-code", import.meta.url));
	const totals = mkdtempSync(join(tmpdir(), "secateur-"));
	try {
		const env = { SECATEUR_TOTALS: totals, SECATEUR_PRESET: preset, SECATEUR_SHADOW: shadow ? "1" : undefined };
		const code = await runHost(CLAUDE_CODE, [`--plugin-dir=${plugin}`, ...hostArgs], env);
		complain(closingLine(totalsIn(totals), shadow));
		return code;
	} finally {
		rmSync(totals, { recursive: true, force: true });
	}
}

/** The mod writes a file each time that it is loaded. A host that was killed may have left one unfinished. */
function totalsIn(folder: string): Savings {
	const read = (name: string): Savings[] => {
		try {
			return [JSON.parse(readFileSync(join(folder, name), "utf8"))];
		} catch {
			return [];
		}
	};
	return readdirSync(folder).flatMap(read).reduce(addSavings, savings([]));
}
