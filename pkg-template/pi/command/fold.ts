// `/secateur fold`: looks ahead to the next request, and stores the fold if it frees anything.
import { describeFold, NO_FOLD_IN_SHADOW, NO_FOLD_WHILE_OFF, NOTHING_TO_FOLD } from "../../host/command/fold.ts";
import { isCompleteReply } from "../host.ts";
import { record } from "../ledger.ts";
import type { Session } from "../session.ts";

export function fold(session: Session): string {
	if (session.mode === "off") return NO_FOLD_WHILE_OFF;
	if (session.pruner.isShadow) return NO_FOLD_IN_SHADOW;
	const { history, foldedAfter } = session;
	const reply = history.findLast(isCompleteReply);
	const outcome = reply && describeFold(session.preview(history), session.preview(history, [...foldedAfter, reply]));
	if (outcome) record(session.host, "secateur_fold", {});
	return outcome ?? NOTHING_TO_FOLD;
}
