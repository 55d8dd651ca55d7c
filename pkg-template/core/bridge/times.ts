// Calls the caller's `timeOf`, which cannot cross into the wasm. Its answers cross in its place.

import { SecateurError } from "../error.ts";
import type { PruneOptions } from "../types.ts";
import type { OnUnreadable } from "./flatten.ts";
import { plainOptions } from "./options.ts";

/** With `onUnreadable`, a `timeOf` that throws ends the times there, and is no error. */
export function optionsWithTimes<M>(
	history: readonly M[],
	options: PruneOptions<M> | undefined,
	onUnreadable?: OnUnreadable,
): PruneOptions | undefined {
	const timeOf = (): unknown[] => {
		const times: unknown[] = [];
		try {
			for (const message of Array.isArray(history) ? history : []) {
				times.push(plainTime(options?.timeOf?.(message, times.length)));
			}
		} catch (cause) {
			const error = new SecateurError("invalid-option", `option \`timeOf\` threw for message ${times.length}`, {
				cause,
			});
			if (!onUnreadable) throw error;
			onUnreadable(times.length, error);
		}
		return times;
	};
	return plainOptions(options, { timeOf }) as PruneOptions | undefined;
}

function plainTime(time: unknown): unknown {
	// A `Date` gives its ISO text.
	const plain = (time as { toJSON?(): unknown } | undefined)?.toJSON?.() ?? time;
	return typeof plain === "number" || typeof plain === "string" ? plain : undefined;
}
