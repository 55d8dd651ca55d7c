import type { SessionReplay } from "./types.ts";

/** About the most characters of detail in one page. A browser still opens that in a few seconds. */
const PAGE_BUDGET = 50_000_000;

const sizes = new WeakMap<SessionReplay, number>();

/**
 * Takes the `detail` from the sessions with the smallest bills, until the rest fits in one page. Those sessions keep
 * their figures. Call it after each `replay` of a long run, so that memory stays bounded too.
 */
export function limitDetail(sessions: readonly SessionReplay[]): void {
	const largestFirst = sessions
		.filter(({ detail }) => detail)
		.sort((a, b) => b.outcomes.none.bill - a.outcomes.none.bill);
	let used = 0;
	for (const session of largestFirst) {
		const size = sizes.get(session) ?? JSON.stringify(session.detail).length;
		sizes.set(session, size);
		if (used > 0 && used + size > PAGE_BUDGET) session.detail = undefined;
		else used += size;
	}
}
