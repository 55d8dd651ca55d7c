// A pi extension of your own, on the founding rules alone. With secateur installed beside it:
//   pi --extension ./index.ts
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import {
	CompactionGovernor,
	countMessage,
	dropFailedErrorOnlyTurns,
	evictStaleToolResults,
	pruneCompactionPreparation,
} from "secateur";

export default function (pi: ExtensionAPI) {
	// pi hands over a fresh copy of the history each time. What was evicted once must stay so, or the cache breaks.
	const evicted = new Map<string, object>();

	pi.on("context_with_system", (event) => {
		const { messages } = dropFailedErrorOnlyTurns(event.messages);
		const results = messages.filter((message) => message.role === "toolResult");
		for (const result of results) Object.assign(result, evicted.get(result.toolCallId));
		evictStaleToolResults(messages);
		for (const result of results) if ("prunedAt" in result) evicted.set(result.toolCallId, result);
		return { messages };
	});

	const governor = new CompactionGovernor();
	pi.on("before_agent_start", () => governor.reset());

	pi.on("session_before_compact", ({ preparation, reason }) => {
		// pi has already checked its threshold; the governor adds the breaker and the regrowth floor.
		const forced = reason !== "threshold";
		if (!governor.check({ tokens: preparation.tokensBefore, threshold: 0, forced }).compact) return { cancel: true };
		pruneCompactionPreparation(preparation);
		return undefined;
	});

	pi.on("session_compact", ({ compactionEntry: { tokensBefore } }, ctx) => {
		const left = ctx.sessionManager.buildSessionProjection().messages;
		const tokensAfter = left.reduce((sum, message) => sum + countMessage(message, { format: "pi" }), 0);
		governor.recordSuccess({ tokensBefore, freed: Math.max(0, tokensBefore - tokensAfter) });
	});

	pi.on("session_compact_failed", ({ aborted }) => {
		if (!aborted) governor.recordFailure();
	});
}
