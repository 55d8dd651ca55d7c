// The size of a request at which Codex compacts. Pruning stays below it, and the saving is measured against it.

import type { PruneOptions } from "../core/index.ts";
import type { Table } from "./settings.ts";

/** Codex compacts at this share of the window at the latest. */
const WINDOW_SHARE = 0.9;
/** Codex counts a request together with its reply and their results, so the request must leave room for a step. */
const REQUEST_SHARE = 0.8;
/** About what Codex's instructions and tools take. A measured figure would come late, and change past decisions. */
const PREFIX_TOKENS = 10_000;

/** The user's own limit, on the whole request. Infinity if there is none. */
export function compactionLimitIn(config: Table): number {
	const limit = Number(config.model_auto_compact_token_limit);
	const uncounted = config.model_auto_compact_token_limit_scope === "body_after_prefix" ? PREFIX_TOKENS : 0;
	return limit > 0 ? limit + uncounted : Infinity;
}

export const compactedAt = (window: number, limit: number): number =>
	Math.min(Math.round(window * WINDOW_SHARE), limit);

/** A limit that the window overrules is left out, since the core would take it for the true window. */
export function limitsFor(window: number, limit: number): PruneOptions["limits"] {
	return limit < window * WINDOW_SHARE ? { tokens: Math.ceil(limit * REQUEST_SHARE) } : undefined;
}
