import { type RecallResult, recall, recallTool } from "../core/index.ts";
import { behindSummary, messagesOf } from "./branch.ts";
import { type Context, type Host, isSystem } from "./host.ts";
import type { SessionOf } from "./session.ts";

/** Registered from the start: adding a tool later would break the whole cache. */
export function registerRecall(host: Host, name: string | false, sessionOf: SessionOf): void {
	if (name === false) return;
	host.registerTool({
		...recallTool({ format: "pi", name }),
		label: "Recall",
		// Without this oh-my-pi does not declare the tool to the model.
		loadMode: "essential",
		// The host turns a rejection into a failed tool result, which is what the model should see.
		async execute(_callId: string, args: unknown, _signal: unknown, _onUpdate: unknown, ctx: Context) {
			const { lastRead = [], lastSent } = sessionOf(ctx);
			const earlier = messagesOf(behindSummary(ctx.sessionManager.getBranch())).filter((it) => !isSystem(it));
			const result = recall([...earlier, ...lastRead], args, { format: "pi", maxTokens: lastSent?.recallTokens });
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
