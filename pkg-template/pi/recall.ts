import { type RecallResult, recall, recallTool } from "../core/index.ts";
import { messagesOf, originals } from "./branch.ts";
import type { Context } from "./host.ts";
import type { Session } from "./session.ts";

/** Registered from the start: adding a tool later would break the whole cache. */
export function registerRecall(session: Session): void {
	const name = session.recallName;
	if (name === false) return;
	session.host.registerTool({
		...recallTool({ format: "pi", name }),
		label: "Recall",
		// Without this oh-my-pi does not declare the tool to the model.
		loadMode: "essential",
		// The host turns a rejection into a failed tool result, which is what the model should see.
		async execute(_callId: string, args: unknown, _signal: unknown, _onUpdate: unknown, ctx: Context) {
			const result = lookUp(session, args, ctx);
			const { found, page, pages } = result;
			return { content: toContent(result), details: { found, page, pages } };
		},
	});
}

function lookUp(session: Session, args: unknown, ctx: Context): RecallResult {
	const options = { format: "pi", maxTokens: session.lastSent?.recallTokens } as const;
	const result = recall(messagesOf(originals(ctx.sessionManager.getBranch())), args, options);
	if (result.found || !session.lastSent) return result;
	// An id is a hash of what we were given, and an earlier extension's hook may have changed that.
	return recall(session.lastSent.history, args, options);
}

function toContent({ text, note, images }: RecallResult): object[] {
	return [
		...[text, note].filter(Boolean).map((part) => ({ type: "text", text: part })),
		...images.map(({ data, mimeType, url }) =>
			data ? { type: "image", data, mimeType } : { type: "text", text: url },
		),
	];
}
