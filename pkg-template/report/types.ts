import type { Detail, Overview, Preset, ReplaySettings, SessionReplay as UnnamedReplay } from "generated:types";

export type { Advice, BillParts, Explanation, KeptShares, Outcome, Overview, ReplayTotal } from "generated:types";

/** What a session is replayed under: no pruning (`"none"`), three simple policies in common use, and the presets. */
export type Policy = keyof UnnamedReplay["outcomes"];

/** How `replay` reads and prices a session. An option of `prune` that is not among these is refused. */
export interface ReplayOptions extends ReplaySettings {
	/** What the report calls the session. By default `"session"`. */
	name?: string | undefined;
	/**
	 * For several files: pass one empty set to them all. A request that an earlier file held, as a fork holds its
	 * parent's, is then not billed again. By default each file is billed in full.
	 */
	counted?: Set<string> | undefined;
	/** Called as the policies are replayed, with a share from 0 to 1. By default there is none. */
	onProgress?: ((share: number) => void) | undefined;
}

/** What one session would have cost under each policy. */
export interface SessionReplay extends UnnamedReplay {
	/** The `name` that you gave. */
	name: string;
}

/** A file that could not be replayed. */
export interface Skipped {
	/** The file's path or name, as the report is to show it. */
	path: string;
	/** Why it could not be replayed. */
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
