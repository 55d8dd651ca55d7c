// Version 2's messages, as `/secateur` reads them.

import { countMessage } from "../../../core/index.ts";
import { isChapterText } from "../../../host/command/digest.ts";
import { NEXT_ASK } from "../../../host/command/fold.ts";
import { KINDS } from "../../../host/command/status.ts";
import type { MessageReader, Piece } from "../steering.ts";
import { type JoinedMessage, outputOf } from "./messages.ts";

const format = "opencode-2";

export const VERSION_2: MessageReader<JoinedMessage> = {
	format,
	replyTimeOf: ({ role, stored }) => (role === "assistant" ? stored.time?.created : undefined),
	isResult: ({ role }) => role === "tool",
	piecesOf,
	askAfter: () => ({
		role: "user",
		content: [{ type: "text", text: NEXT_ASK }],
		stored: { type: "user", time: { created: Date.now() } },
	}),
};

function piecesOf(message: JoinedMessage): Piece[] {
	const { role, content } = message;
	if (role === "tool") {
		return content.map((part) => ({
			kind: KINDS.resultsOf(part.name ?? ""),
			text: outputOf(part),
			tokens: countMessage({ ...message, content: [part] }, { format }),
			callId: part.id,
		}));
	}
	const text = content.flatMap((part) => part.text ?? []).join("\n");
	return [{ kind: kindOf(message, text), text, tokens: countMessage(message, { format }) }];
}

function kindOf({ role, stored }: JoinedMessage, text: string): string {
	if (role === "assistant") return KINDS.reply;
	if (role === "system") return KINDS.system;
	if (isChapterText(text)) return KINDS.digest;
	if (stored?.type === "compaction") return KINDS.summary;
	if (stored?.type === "shell") return KINDS.shell;
	return stored?.type === "user" ? KINDS.user : KINDS.other;
}
