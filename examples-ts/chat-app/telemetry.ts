// Feeds OpenTelemetry. The listeners have the same shape in every adapter.
import { metrics, trace } from "@opentelemetry/api";
import type { PruningOptions } from "secateur/ai-sdk";

const meter = metrics.getMeter("chat-app");
const spent = meter.createCounter("secateur.cost", { unit: "USD" });
// A request with a batch saves less than nothing, and a plain counter would drop that.
const savings = meter.createUpDownCounter("secateur.saved", { unit: "USD" });
const recalls = meter.createCounter("secateur.recalls");

export const telemetry: Pick<PruningOptions, "onReport" | "onUsage" | "onRecall"> = {
	onUsage({ cost, saved, context }) {
		spent.add(cost, { "gen_ai.request.model": context.model });
		savings.add(saved, { "gen_ai.request.model": context.model });
	},
	onRecall({ found }) {
		recalls.add(1, { found });
	},
	// Conversations are too many to label a metric with, so their ids go on the trace.
	onReport({ edits, tokensBefore, tokensAfter, warnings }, { conversationId }) {
		trace.getActiveSpan()?.addEvent("secateur.request", {
			"gen_ai.conversation.id": conversationId,
			"secateur.tokens_before": tokensBefore,
			"secateur.tokens_after": tokensAfter,
			"secateur.batch_reason": edits.find((edit) => edit.isNew)?.reason,
			"secateur.warnings": warnings.map((warning) => warning.code),
		});
	},
};
