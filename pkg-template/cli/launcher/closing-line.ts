import type { Savings } from "../../core/cost.ts";
import { count, dollars, roundedDollars, tokens } from "../../report/figures.ts";

/** The totals of one launch, as `savings` gives them. */
export type Saved = Pick<Savings, "requests" | "tokensNotSent" | "dollars">;

/** What a launch saved. Print it with `complain`, so that the host's standard output stays its own. */
export function closingLine({ requests, tokensNotSent, dollars: saved }: Saved, isShadow: boolean): string {
	if (requests === 0) return "saw no answered request, so nothing was pruned";
	const over = count(requests, "request");
	const [start, would] = isShadow ? ["in shadow, ", "would have "] : ["", ""];
	const isEven = Math.round(tokensNotSent) === 0 && roundedDollars(Math.abs(saved)) === 0;
	if (isEven) return `${start}nothing saved yet in ${over}`;
	const amount = tokens(Math.abs(tokensNotSent));
	// Only an amount below a cent gets more decimals.
	const money = `about ${dollars(Math.abs(saved), Math.abs(saved) * 100)} at API prices`;
	const isFewer = tokensNotSent > 0;
	const change = `${start}${would}${isFewer ? `saved ${amount}` : `sent ${amount} more`} input tokens in ${over}`;
	// The totals do not tell what recalls cost from what caching anew did, so a loss names no cause.
	if (saved < 0) return `${change}, ${isFewer ? "but " : ""}at a net loss so far of ${money}`;
	return `${change}, ${isFewer ? "" : "but saved "}${money}`;
}
