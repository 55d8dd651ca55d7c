// Gathers what `/secateur` shows.
import { countMessage } from "../../core/index.ts";
import { describeSetAside, describeStatus, KINDS, type Size } from "../../host/command/status.ts";
import { amount } from "../../host/command/words.ts";
import { tokensOf } from "../branch.ts";
import type { PiMessage } from "../host.ts";
import { notesIn, pinsOn } from "../ledger.ts";
import { notesSetting } from "../notes/index.ts";
import { savingsOf } from "../savings.ts";
import type { Session } from "../session.ts";
import { unpruned } from "../unpruned.ts";
import { isChapter } from "./digest.ts";
import { describePin } from "./pin.ts";

export function statusOf(session: Session): string {
	const { branch, mode, history } = session;
	const preview = session.preview(history);
	const isOff = mode === "off";
	const sent = isOff ? unpruned(session, history).messages : preview.messages;
	const sizes = sent.map((message): Size => [kindOf(message), countMessage(message, { format: "pi" })]);
	const notes = Object.values(notesIn(branch));
	return describeStatus({
		mode,
		isShadow: session.pruner.isShadow,
		sizes: [[KINDS.system, session.preview([]).overheadTokens], ...sizes],
		window: session.profile.contextWindow,
		limit: isOff ? undefined : session.limits.tokens,
		scale: preview.effect.scale,
		setAside: isOff ? describeUnsent(history, sent) : describeSetAside(preview.report),
		pins: pinsOn(branch).map(describePin),
		notes: notes.length > 0 || notesSetting(session) ? notes : undefined,
		saved: savingsOf(session),
	});
}

function describeUnsent(history: PiMessage[], sent: PiMessage[]): string {
	const unsent = tokensOf(history) - tokensOf(sent);
	return unsent > 0 ? `${amount(unsent)} tokens, which do not fit the window` : "nothing";
}

function kindOf(message: PiMessage): string {
	switch (message.role) {
		case "system":
			return KINDS.system;
		case "user":
			return isChapter(message) ? KINDS.digest : KINDS.user;
		case "assistant":
			return KINDS.reply;
		case "toolResult":
			return KINDS.resultsOf(String(message.toolName));
		case "bashExecution":
			return KINDS.shell;
		case "compactionSummary":
		case "branchSummary":
			return KINDS.summary;
		default:
			return KINDS.other;
	}
}
