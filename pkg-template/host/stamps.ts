// Most SDKs' messages have no time and no usage, but each SDK stores some data with a reply and hands it back later.
// So each reply is stamped with both. A stamp lives in its conversation's own messages, and never changes.

import type { PruneOptions, ReportedUsage } from "../core/types.ts";
import { fieldsOf } from "./fields.ts";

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
const replyStarts = (found: StampsFound): number[] => [...found.keys()].filter((at) => found[at] && !found[at - 1]);

export function newStamp(found: StampsFound, model: string | undefined): Stamp {
	return { sentAt: Date.now(), ...(model && { model }), replies: replyStarts(found).length };
}

/** `next` is the stamp for the reply that is about to be asked for, if it will get one. */
export function optionsFromStamps<M>(
	found: StampsFound,
	next: Stamp | undefined,
	model: string | undefined,
	{ timeOf }: PruneOptions<M> = {},
): Pick<PruneOptions<M>, "timeOf" | "usageOf"> {
	// Each message gets the stamp of the first reply from it on.
	const stamps: (Stamp | undefined)[] = [];
	for (let index = found.length - 1, stamp = next; index >= 0; index--) {
		const own = found[index]?.filter(isStamp);
		const endsReply = own && index + 1 < found.length && !found[index + 1];
		stamp = own?.find(hasUsage) ?? own?.[0] ?? (endsReply ? undefined : stamp);
		stamps[index] = stamp;
	}
	const usage = new Map<number, ReportedUsage>();
	for (const [repliesBefore, index] of replyStarts(found).entries()) {
		const stamp = stamps[index];
		// Another model counts differently. And once earlier turns have been cut, the usage is that of a longer request.
		const applies = stamp && hasUsage(stamp) && stamp.model === model && stamp.replies <= repliesBefore;
		if (stamp) usage.set(index, applies ? stamp : NO_USAGE);
	}
	return {
		// All the input of a request has that request's time, and so the same day in every later digest.
		timeOf: (message, index) => (found[index] ? undefined : stamps[index]?.sentAt) ?? timeOf?.(message, index),
		usageOf: (_, index) => usage.get(index),
	};
}

/** It also hides the usage that a message has of its own. */
const NO_USAGE: ReportedUsage = { input: 0, output: 0 };

// Stored messages may have been through a browser, so anything can stand in a stamp's place.
const isCount = (value: unknown): boolean => Number.isFinite(value) && Number(value) >= 0;
const isStamp = (value: unknown): value is Stamp => isCount(fieldsOf(value).sentAt);
const hasUsage = (stamp: Stamp): stamp is Required<Stamp> => isCount(stamp.input) && isCount(stamp.output);
