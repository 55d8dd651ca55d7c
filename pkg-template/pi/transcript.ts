// The quiet lines that a batch and a commit leave in the transcript. The model never sees them.
import type { Component, Context, Host, Theme } from "./host.ts";
import { type Batch, read } from "./ledger.ts";
import { show } from "./notices.ts";
import { amount, counted } from "./words.ts";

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
export function registerLines(host: Host): void {
	host.registerEntryRenderer?.("secateur_batch", (entry, _options, theme) => {
		const batch = read(entry, "secateur_batch");
		const line = batch && batchLine(batch);
		return line ? dimText(line, theme) : undefined;
	});
	host.registerEntryRenderer?.("secateur_commit", (_entry, _options, theme) => dimText(COMMIT_LINE, theme));
}

/** Elsewhere a line is a notice. A run without a UI stays silent. */
export function announce(host: Host, ctx: Context, line: string | undefined): void {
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
