// What the page draws. src/replay/detail/ writes it. Requests and pieces are named by their index.

import type { Preset } from "../core/types.ts";
import type { Policy, SessionReplay, Skipped } from "./types.ts";

/** A part of a message, or a text that stands in for some. The history's own parts come first, in their order. */
export interface Piece {
	label: string;
	tokens: number;
	text: string;
	/** How many characters the page had no room for. */
	cut?: number;
	/** What the model would ask for to get it back. Only the history's own parts have one. */
	id?: string;
	/** For a result, its call. */
	call?: number;
	/** For a stub, the piece in whose place it stands. */
	standsFor?: number;
}

/** Pieces in a row. The end is not among them. */
export type Range = [start: number, end: number];

export interface Chapter {
	piece: number;
	/** The first request that held it. */
	request: number;
	/** Whether older chapters shrank into it. */
	mergesChapters: boolean;
	replaces: Range[];
}

/** A reply that quoted lines which had been set aside. */
export interface Miss {
	request: number;
	/** How many lines it missed. `lines` may hold only the first of them. */
	count: number;
	lines: MissedLine[];
}

export interface MissedLine {
	text: string;
	/** The piece that quotes it. */
	call: number;
	/** The last piece that showed it. */
	source: number;
	/** The line and its neighbours, as they stood there. */
	around: string;
	/** The first request that no longer held it. */
	setAsideAt: number;
}

/** One policy's requests. Only the presets and "none" have `views`, and what is worked out from them. */
export interface PolicyRun {
	/** Tokens, for each request. */
	cached: number[];
	written: number[];
	/** The share of `written` that was not new. */
	rewritten: number[];
	/** Dollars so far, for each request. */
	bill: number[];
	/** The requests that were batches. */
	batches: number[];
	/** The requests before which the host compacted the history. */
	summaries: number[];
	/** Mean tokens in a request, by label. */
	contents: [label: string, tokens: number][];
	/** How many pieces a request shares with the one before, then the pieces after those. */
	views: number[][];
	chapters: Chapter[];
	misses: Miss[];
}

export interface Detail {
	times: (number | null)[];
	/** The pieces of the reply to each request. */
	replies: Range[];
	/** The small requests that did not hold the history. Each has the view of the request before it. */
	sideRequests: number[];
	pieces: Piece[];
	runs: Record<Policy, PolicyRun>;
}

export type PageSession = SessionReplay & { detail?: Detail };

export interface PageData {
	sessions: PageSession[];
	skipped: Skipped[];
	preset: Preset | undefined;
}
