// Reads one request out of a run.

import type { Detail, PolicyRun, ShownChapter } from "generated:types";

/** One part of the history, and what is sent for it: itself, a stub, or nothing. */
export interface SentPart {
	original: number;
	sent: number | undefined;
	/** Whether this request is the first to send it so. */
	isNewEdit: boolean;
	/** The host or the provider left it out without pruning too, so it is no loss of the preset's. */
	isGoneAnyway: boolean;
}

export function sizeAt({ cached, written }: PolicyRun, request: number): number {
	return (cached[request] ?? 0) + (written[request] ?? 0);
}

export function sentAt({ views }: PolicyRun, request: number): number[] {
	const sent: number[] = [];
	for (const [shared = 0, ...added] of views.slice(0, request + 1)) {
		sent.length = shared;
		for (const piece of added) sent.push(piece);
	}
	return sent;
}

export function piecesIn(ranges: [start: number, end: number][]): number[] {
	return ranges.flatMap(([start, end]) => Array.from({ length: end - start }, (_, index) => start + index));
}

export function chaptersAt(run: PolicyRun, request: number): ShownChapter[] {
	const written = new Map(run.chapters.filter((it) => it.request <= request).map((it) => [it.piece, it]));
	return sentAt(run, request).flatMap((piece) => written.get(piece) ?? []);
}

/** The history up to this request, in its order, but for what the chapters stand for. */
export function entriesAt({ pieces, replies, runs }: Detail, run: PolicyRun, request: number): SentPart[] {
	const byOriginal = (sent: number[]) => new Map(sent.map((piece) => [pieces[piece]?.standsFor ?? piece, piece]));
	const [now, before] = [byOriginal(sentAt(run, request)), byOriginal(sentAt(run, request - 1))];
	const folded = new Set(piecesIn(chaptersAt(run, request).flatMap(({ replaces }) => replaces)));
	const unpruned = new Set(sentAt(runs.none, request));
	const [end = 0] = replies[request] ?? [];
	const [previousEnd = 0] = replies[request - 1] ?? [];
	const originals = piecesIn([[0, end]]).filter((original) => !folded.has(original));
	return originals.map((original) => {
		const sent = now.get(original);
		const isGoneAnyway = sent === undefined && !unpruned.has(original);
		const isNew = original >= previousEnd || sent !== before.get(original);
		return { original, sent, isNewEdit: sent !== original && isNew && !isGoneAnyway, isGoneAnyway };
	});
}
