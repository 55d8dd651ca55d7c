// What the user sees beside the commands: notices, the footer, and the quiet lines that a batch and a commit leave.
import type { PruneReport } from "../core/index.ts";
import { amount, counted, percent, printable } from "../host/command/words.ts";
import type { Component, PiContext, PiHost, Theme } from "./host.ts";
import { type Batch, read } from "./ledger.ts";
import type { Session } from "./session.ts";

export function show(ctx: PiContext, text: string, level: "info" | "warning" = "info"): void {
	try {
		if (ctx.hasUI) ctx.ui.notify(text, level);
		else process.stderr.write(`${text}\n`);
	} catch {
		// The context of a closed session throws on every use, and there is no one left to tell.
	}
}

export const warn = (ctx: PiContext, text: string): void => show(ctx, `secateur: ${printable(text)}`, "warning");

/** pi refuses two recall tools itself. But a copy in shadow has none, and would pass unnoticed beside one that prunes. */
export function warnOfCopies({ host, ctx }: Session): void {
	// pi numbers the commands that share a name.
	const copies = host
		.getCommands()
		.filter(({ name, source }) => source === "extension" && /^secateur(:\d+)?$/.test(name));
	if (copies.length > 1)
		warn(ctx, "it is loaded twice. Keep your own file or the installed package (see `pi config`).");
}

/** The share of the history that a request leaves out, by default the next. */
export function showFooter(session: Session, report?: PruneReport): void {
	const shown = report ?? (session.mode === "off" ? undefined : session.preview().report);
	const share = shown && percent(shown.tokensBefore - shown.tokensAfter, shown.tokensBefore);
	const figure = share === undefined ? "off" : share > 0 ? `-${share}%` : "0%";
	session.ctx.ui.setStatus("secateur", `secateur ${figure}${shown && session.pruner.isShadow ? " in shadow" : ""}`);
}

/** pi calls a commit a compaction, and its users know those to be lossy. */
export const COMMIT_LINE =
	"secateur: this compaction loses nothing. It shortens only pi's working copy, not what the model is sent. " +
	"/tree still has the older messages.";

export function batchLine({ messages, tokensBefore = 0, tokensAfter = 0 }: Partial<Batch>): string | undefined {
	const { fold = 0, evict = 0, clip = 0 } = messages ?? {};
	const sizes = `${amount(tokensBefore)} → ${amount(tokensAfter)} tokens`;
	if (fold > 0) return `secateur: ${counted(fold, "message")} folded, ${sizes}. See /secateur digest`;
	if (evict + clip > 0) return `secateur: ${counted(evict + clip, "result")} shortened, ${sizes}`;
	return undefined;
}

/** Where pi can draw ledger entries, the lines are still there after a resume. */
export function registerLines(host: PiHost): void {
	host.registerEntryRenderer?.("secateur_batch", (entry, _options, theme) => {
		const batch = read(entry, "secateur_batch");
		const line = batch && batchLine(batch);
		return line ? dimText(line, theme) : undefined;
	});
	host.registerEntryRenderer?.("secateur_commit", (_entry, _options, theme) => dimText(COMMIT_LINE, theme));
}

/** Elsewhere a line is a notice. A run without a UI stays silent. */
export function announce({ host, ctx }: Session, line: string | undefined): void {
	const isDrawn = host.registerEntryRenderer !== undefined && ctx.mode === "tui";
	if (line && ctx.hasUI && !isDrawn) show(ctx, line);
}

/** pi stops with an error on a line that is wider than the terminal. Each character of our lines takes one column. */
function dimText(text: string, theme: Theme): Component {
	return {
		render(width) {
			const columns = Math.max(1, width - 2);
			const lines = text.match(new RegExp(`\\S.{0,${columns - 1}}(?= |$)|\\S{1,${columns}}`, "g")) ?? [];
			return lines.map((line) => ` ${theme.fg("dim", line)}`);
		},
		invalidate() {},
	};
}
