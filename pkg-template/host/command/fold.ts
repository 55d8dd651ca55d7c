// `/secateur fold`. A host stores which reply was the last, and from then on `foldBefore` names the message after it.

import { foldPrice } from "../../core/cost.ts";
import type { PreparedRequest } from "../../core/request.ts";
import { amount, counted, money } from "./words.ts";

export const NOTHING_TO_FOLD =
	"secateur: there is nothing to fold. A digest would not be shorter than what is sent now.";
export const NO_FOLD_WHILE_OFF = "secateur is off, so nothing was folded. Turn it on with /secateur balanced.";
export const NO_FOLD_IN_SHADOW = "secateur is in shadow and changes no request, so nothing was folded.";

/** A fold happens only once a message follows it. To look ahead, this text stands in for the user's next ask. */
export const NEXT_ASK = "Next.";

/**
 * The indexes for `foldBefore`: that of the message after each of these replies and its results. The history's length
 * is among them while a fold still waits for its message.
 */
export function foldPoints<M>(
	history: readonly M[],
	isLastBeforeFold: (message: M) => boolean,
	isResult: (message: M) => boolean,
): Set<number> {
	const points = new Set<number>();
	let isDue = false;
	for (const [index, message] of history.entries()) {
		if (isResult(message)) continue;
		if (isDue) points.add(index);
		isDue = isLastBeforeFold(message);
	}
	return isDue ? points.add(history.length) : points;
}

type Planned = Pick<PreparedRequest<unknown>, "effect" | "profile">;

/** From the next request without the fold and with it. Undefined if it frees nothing, and so should not be stored. */
export function describeFold(before: Planned, after: Planned): string | undefined {
	const price = foldPrice({ before: before.effect, after: after.effect, model: after.profile });
	const { freedTokens, recachedTokens, dollars, requestsToPay } = price;
	if (freedTokens === 0) return undefined;
	const sizes = [before, after].map(({ effect }) => amount(effect.tokens ?? 0)).join(" → ");
	const worth = dollars > 0 ? `: ${money(dollars)}, earned back in ${counted(requestsToPay, "request")}` : "";
	return [
		`secateur: folded, ${sizes} tokens. That frees ${amount(freedTokens)}. See /secateur digest`,
		recachedTokens > 0
			? `It costs caching ${amount(recachedTokens)} tokens anew with the next request${worth}.`
			: "It costs nothing, since no cache is lost.",
	].join("\n");
}
