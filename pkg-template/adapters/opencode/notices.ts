// Tells the user through opencode's log and its terminal UI. A notice that cannot be given is dropped.

import { isMainThread } from "node:worker_threads";
import type { PruneReport } from "../../core/types.ts";
import { hasNewBatch } from "../../host/command/status.ts";
import type { Client } from "./host.ts";

export function warn(client: Client, text: string): void {
	// Under the terminal UI a plugin runs in a worker, and what it prints would land in the middle of the screen.
	if (isMainThread) console.warn(`secateur: ${text}`);
	tell(client, text, "warn", "warning");
}

/** Says nothing unless the request has a new batch. */
export function announce(client: Client, report: PruneReport, isShadow: boolean): void {
	if (!hasNewBatch(report)) return;
	const { tokensBefore, tokensAfter } = report;
	const sizes = `${tokensAfter.toLocaleString("en")} of ${tokensBefore.toLocaleString("en")} tokens`;
	tell(client, isShadow ? `In shadow: would send ${sizes}` : `Sending ${sizes}`, "info", "info");
}

export function showToast(client: Client, message: string, variant: string, duration?: number): Promise<unknown> {
	return client.tui.showToast({ body: { title: "Secateur", message, variant, duration } });
}

function tell(client: Client, message: string, level: string, variant: string): void {
	void Promise.allSettled([
		client.app.log({ body: { service: "secateur", level, message: `secateur: ${message}` } }),
		showToast(client, message, variant),
	]);
}
