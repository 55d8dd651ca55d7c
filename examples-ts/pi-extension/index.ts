// A pi extension with a pruning policy of its own. With secateur installed beside it:
//   pi --extension ./index.ts
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { type DigestOptions, digest, prune, recall, recallTool, type ToolResult } from "secateur";

/** The line that stands for a test log: the names of the tests that failed. `undefined` leaves the line to secateur. */
function failedTests({ text }: ToolResult): string | undefined {
	const names = text.match(/(?<=^not ok \d+ - ).+/gm);
	return names ? `still failing: ${names.join(", ")}` : undefined;
}

// Put in the names of your own tools. `prune` and `digest` share the policy, so it also holds through a compaction.
const policy = {
	format: "pi",
	recall: true,
	tools: {
		load_spec: { keep: "always" },
		screenshot: { keep: "briefly" },
		bash: { outcome: failedTests },
	},
	sections: { release: "We ship from the branch `stable`, and never on a Friday." },
} satisfies DigestOptions;

export default function (pi: ExtensionAPI) {
	// This changes only the request. The session keeps every original.
	pi.on("context_with_system", ({ messages }, ctx) => {
		return { messages: prune(messages, { ...policy, model: ctx.model }).messages };
	});

	// A digest takes the place of pi's summary, with no model call. It carries the last one on.
	pi.on("session_before_compact", ({ preparation }) => {
		const { previousSummary, messagesToSummarize, turnPrefixMessages, firstKeptEntryId, tokensBefore } = preparation;
		const earlier = previousSummary ? [{ role: "compactionSummary", summary: previousSummary }] : [];
		const summary = digest([...earlier, ...messagesToSummarize, ...turnPrefixMessages], policy);
		return { compaction: { summary, firstKeptEntryId, tokensBefore } };
	});

	pi.registerTool({
		...recallTool(),
		label: "Recall",
		async execute(_callId, args, _signal, _onUpdate, ctx) {
			// The branch has what was compacted too. If another extension masks secrets, mask them here as well.
			const originals = ctx.sessionManager
				.getBranch()
				.flatMap((entry) => (entry.type === "message" ? entry.message : []));
			const { text, note, images } = recall(originals, args, { format: "pi" });
			const page = { type: "text", text: [text, note].filter(Boolean).join("\n\n") } as const;
			const shown = images.flatMap(({ data, mimeType }) => (data ? ({ type: "image", data, mimeType } as const) : []));
			return { content: [page, ...shown], details: undefined };
		},
	});
}
