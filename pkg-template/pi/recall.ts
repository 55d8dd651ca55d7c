import { type RecallResult, recallTool } from "../core/index.ts";
import { NO_HISTORY } from "../host/recalled.ts";
import { behindSummary, messagesOf } from "./branch.ts";
import { isSystem, type PiContext, type PiHost } from "./host.ts";
import type { SessionOf } from "./session.ts";

/** Registered from the start: adding a tool later would break the whole cache. */
export function registerRecall(host: PiHost, name: string | undefined, sessionOf: SessionOf): void {
	if (name === undefined) return;
	host.registerTool({
		...recallTool({ format: "pi", name }),
		label: "Recall",
		// Without this oh-my-pi does not declare the tool to the model.
		loadMode: "essential",
		async execute(_callId: string, args: unknown, _signal: unknown, _onUpdate: unknown, ctx: PiContext) {
			const { last, branch } = sessionOf(ctx);
			const earlier = messagesOf(behindSummary(branch)).filter((message) => !isSystem(message));
			const result = last?.exchange.recall(args, earlier) ?? NO_HISTORY;
			const { found, page, pages } = result;
			return { content: toContent(result), details: { found, page, pages } };
		},
	});
}

function toContent({ text, note, images }: RecallResult): object[] {
	return [
		...[text, note].filter(Boolean).map((part) => ({ type: "text", text: part })),
		...images.map(({ data, mimeType, url }) =>
			data ? { type: "image", data, mimeType } : { type: "text", text: url },
		),
	];
}
