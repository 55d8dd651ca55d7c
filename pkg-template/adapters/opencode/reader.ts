// Version 1's messages, as `/secateur` reads them.

import { countMessage } from "../../core/index.ts";
import { isChapterText } from "../../host/command/digest.ts";
import { NEXT_ASK } from "../../host/command/fold.ts";
import { KINDS } from "../../host/command/status.ts";
import type { Message, Part } from "./host.ts";
import type { MessageReader, Piece } from "./steering.ts";

const format = "opencode";

export const VERSION_1: MessageReader<Message> = {
	format,
	replyTimeOf: ({ info }) => (info.role === "assistant" && !info.error ? info.time.created : undefined),
	// A call's result is a part of its reply.
	isResult: () => false,
	piecesOf,
	askAfter: ({ info: { sessionID, agent } }) => ({
		info: { id: "next", sessionID, agent, role: "user", time: { created: Date.now() } },
		parts: [{ type: "text", text: NEXT_ASK }],
	}),
};

function piecesOf({ info, parts }: Message): Piece[] {
	const tokensOf = (some: Part[]) => countMessage({ info, parts: some }, { format });
	const calls = parts.filter(({ type }) => type === "tool");
	const text = parts.flatMap((part) => (part.type === "text" ? (part.text ?? []) : [])).join("\n");
	const replyKind = info.summary === true ? KINDS.summary : KINDS.reply;
	const kind = info.role === "assistant" ? replyKind : isChapterText(text) ? KINDS.digest : KINDS.user;
	const results = calls.map((call) => ({
		kind: KINDS.resultsOf(call.tool ?? ""),
		text: call.state?.output ?? call.state?.error ?? "",
		// The arguments count as part of the reply.
		tokens: tokensOf([{ ...call, state: { ...call.state, input: {} } }]),
		callId: call.callID,
	}));
	const tokens = results.reduce((left, result) => left - result.tokens, tokensOf(parts));
	return [{ kind, text, tokens }, ...results];
}
