import type { PruneReport } from "../core/index.ts";
import type { Context } from "./host.ts";
import type { Session } from "./session.ts";
import { percent } from "./words.ts";

/** The share of the history that the request leaves out. No report means that pruning is off. */
export function showFooter(ctx: Context, report: PruneReport | undefined): void {
	const share = report && percent(report.tokensBefore - report.tokensAfter, report.tokensBefore);
	ctx.ui.setStatus("secateur", `secateur ${share === undefined ? "off" : share > 0 ? `-${share}%` : "0%"}`);
}

export function refreshFooter(session: Session, ctx: Context): void {
	showFooter(ctx, session.mode(ctx) === "off" ? undefined : session.view(ctx).report);
}
