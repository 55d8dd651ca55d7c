import type { SessionReplay as UnnamedReplay } from "generated:types";
import type { Format, Model } from "../core/types.ts";

export type { BillParts, Explanation, Outcome } from "generated:types";

/** No pruning, three simple policies in common use, and our presets. */
export type Policy = keyof UnnamedReplay["outcomes"];

export interface ReplayOptions {
	/** What the report calls the session. */
	name?: string | undefined;
	/** Default: the model that the file recorded. */
	model?: Model | undefined;
	/** For bare messages. Default: detected. */
	format?: Format | undefined;
	/** Whether to keep what `reportHtml` draws. Default `true`. */
	detail?: boolean | undefined;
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
