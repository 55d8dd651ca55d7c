import type { PruneResult } from "../core/index.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { Message } from "./host.ts";

/** A history and what is sent for it. */
export interface View extends PruneResult<Message> {
	history: Message[];
	/** Our count of the whole request, system prompt and tools included. */
	tokens: number;
	/** The share of that which pruning does not see. */
	overheadTokens: number;
	/** The largest page of a recall that the next request can hold whole. */
	recallTokens: number;
}

export function viewOf(history: Message[], prepared: PreparedRequest<Message>): View {
	const { messages, report, overheadTokens, recallTokens } = prepared;
	return { history, messages, report, tokens: report.tokensAfter + overheadTokens, overheadTokens, recallTokens };
}
