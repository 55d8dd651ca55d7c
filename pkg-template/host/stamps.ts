// Most SDKs' messages have no time and no usage, but each SDK stores some data with a reply and hands it back later.
// So each reply is stamped with both. A stamp lives in its conversation's own messages, and never changes.

import type { PruneOptions, ReportedUsage } from "../core/types.ts";

export type Stamp = {
	/** When the request that the reply answers was sent, in ms. */
	sentAt: number;
	model?: string;
	/** How many replies that request held. */
	replies: number;
	/** As for `usageOf`. They are left out unless they measure the request that was planned. */
	input?: number;
	output?: number;
};

/** For each message of a request: what stands in its places for a stamp, or `undefined` if it is no reply. */
export type StampsFound = (unknown[] | undefined)[];

/** A reply can be several messages in a row. */
const startsReply = (found: StampsFound, index: number): boolean =>
	found[index] !== undefined && (index === 0 || found[index - 1] === undefined);

export function newStamp(found: StampsFound, model: string | undefined): Stamp {
	const replies = found.filter((_, index) => startsReply(found, index)).length;
	return { sentAt: Date.now(), ...(model && { model }), replies };
}

/** `next` is the stamp for the reply that is about to be asked for, if it will get one. */
export function optionsFromStamps<M>(
	found: StampsFound,
	next: Stamp | undefined,
	model: string | undefined,
	{ timeOf }: PruneOptions<M> = {},
): Pick<PruneOptions<M>, "timeOf" | "usageOf"> {
	// Each message gets the stamp of the first reply from it on.
	const stamps = new Array<Stamp | undefined>(found.length);
	for (let index = found.length - 1, stamp = next; index >= 0; index--) {
		const own = found[index];
		const endsReply = own && index + 1 < found.length && !found[index + 1];
		stamp = own?.find(hasUsage) ?? own?.find(isStamp) ?? (endsReply ? undefined : stamp);
		stamps[index] = stamp;
	}
	let replies = 0;
	const usage = stamps.map((stamp, index) => {
		if (!startsReply(found, index)) return undefined;
		const repliesBefore = replies++;
		// Another model counts differently. And once earlier turns have been cut, the usage is that of a longer request.
		if (hasUsage(stamp) && stamp.model === model && stamp.replies <= repliesBefore) return stamp;
		return stamp && NO_USAGE;
	});
	return {
		// All the input of a request has that request's time, and so the same day in every later digest.
		timeOf: (message, index) => (found[index] ? undefined : stamps[index]?.sentAt) ?? timeOf?.(message, index),
		usageOf: (_, index) => usage[index],
	};
}

/** It also hides the usage that a message has of its own. */
const NO_USAGE: ReportedUsage = { input: 0, output: 0 };

// Stored messages may have been through a browser, so anything can stand in a stamp's place.
const isCount = (value: unknown): boolean => Number.isFinite(value) && Number(value) >= 0;
const isStamp = (value: unknown): value is Stamp => isCount((value as Stamp | null | undefined)?.sentAt);
const hasUsage = (value: unknown): value is Required<Stamp> =>
	isStamp(value) && isCount(value.input) && isCount(value.output);
