// Tells the user through opencode's log and its terminal UI. A notice that cannot be given is dropped.

import { isMainThread } from "node:worker_threads";
import type { PruneReport } from "../../core/types.ts";
import type { Client } from "./host.ts";

export function warn(client: Client, text: string): void {
	// Under the terminal UI a plugin runs in a worker, and what it prints would land in the middle of the screen.
	if (isMainThread) console.warn(`secateur: ${text}`);
	tell(client, text, "warn", "warning");
}

/** Says nothing unless the request has a new batch. */
export function announce(client: Client, { edits, tokensBefore, tokensAfter }: PruneReport, isShadow: boolean): void {
	if (!edits.some(({ isNew, kind }) => isNew && kind !== "drop")) return;
	const sizes = `${tokensAfter.toLocaleString("en")} of ${tokensBefore.toLocaleString("en")} tokens`;
	tell(client, isShadow ? `In shadow: would send ${sizes}` : `Sending ${sizes}`, "info", "info");
}

function tell(client: Client, message: string, level: string, variant: string): void {
	void Promise.allSettled([
		client.app.log({ body: { service: "secateur", level, message: `secateur: ${message}` } }),
		client.tui.showToast({ body: { title: "Secateur", message, variant } }),
	]);
}
