// What is sent while the extension is off: the real history, as far as it fits. pi's stored copy will not do, since a
// commit has shortened it, perhaps for a much smaller model.
import { lastReply, tokensOf, wasPruned } from "./branch.ts";
import { decide } from "./compaction.ts";
import { errorOf, identityOf, isSystem, keyOf, type PiMessage } from "./host.ts";
import { read } from "./ledger.ts";
import type { Session } from "./session.ts";

/** It is chosen once and kept, so that each request extends the last. From there pi compacts as it would alone. */
export interface Shortening {
	/** The model, and the last compaction or change of mode. */
	chosenFor: string;
	/** The last reply that has been taken into account. */
	reply: PiMessage | undefined;
	cut: { firstKept: string; summary: PiMessage } | undefined;
	messages: PiMessage[];
}

export function unpruned(session: Session, history: PiMessage[]): Shortening {
	const { branch, model, shortening } = session;
	const since = branch.findLast((entry) => entry.type === "compaction" || read(entry, "secateur_mode"));
	const [chosenFor, reply] = [`${keyOf(model)} ${since?.id}`, lastReply(branch)];
	const known = shortening?.chosenFor === chosenFor ? shortening : undefined;
	const error = known && reply !== known.reply ? errorOf(reply) : undefined;
	let cut = known?.cut;
	if (wasPruned(branch) && (!known || error)) {
		const { overheadTokens } = session.preview([]);
		const requestTokens = tokensOf(known?.messages ?? []);
		const state = { occasion: "unpruned-request", overheadTokens, requestTokens, error } as const;
		const { action } = decide(session, history, state);
		const first = action.kind === "cut" && history[action.firstKept];
		if (first) {
			const summary = { role: "compactionSummary", summary: action.summary, tokensBefore: 0 };
			cut = { firstKept: identityOf(first), summary: { ...summary, timestamp: first.timestamp ?? 0 } };
		}
	}
	// The history stays whole if another extension has taken out the message at the cut.
	const at = history.findIndex((message) => identityOf(message) === cut?.firstKept);
	const messages =
		cut && at >= 0 ? [...history.slice(0, at).filter(isSystem), cut.summary, ...history.slice(at)] : history;
	return { chosenFor, reply, cut, messages };
}
