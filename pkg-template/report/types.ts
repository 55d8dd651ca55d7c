import type { Detail, Overview, Preset, ReplaySettings, SessionReplay as UnnamedReplay } from "generated:types";

export type { Advice, BillParts, Explanation, KeptShares, Outcome, Overview, ReplayTotal } from "generated:types";

/** No pruning, three simple policies in common use, and our presets. */
export type Policy = keyof UnnamedReplay["outcomes"];

export interface ReplayOptions extends ReplaySettings {
	/** What the report calls the session. */
	name?: string | undefined;
	/**
	 * For several files: pass one empty set to them all. A request that an earlier file held, as a fork holds its
	 * parent's, is then not billed again.
	 */
	counted?: Set<string> | undefined;
	/** Called as the policies are replayed, with a share from 0 to 1. */
	onProgress?: ((share: number) => void) | undefined;
}

/** What one session would have cost under each policy. */
export interface SessionReplay extends UnnamedReplay {
	name: string;
}

/** A file that could not be replayed. */
export interface Skipped {
	path: string;
	reason: string;
}

/** What the page is handed of a session. */
export type PageSession = SessionReplay & Omit<Overview, "total" | "advice"> & { detail?: Detail };

export interface PageData {
	sessions: PageSession[];
	overview: Overview;
	skipped: Skipped[];
	preset: Preset | undefined;
}
