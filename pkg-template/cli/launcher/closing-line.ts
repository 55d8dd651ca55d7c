import type { Savings } from "../../core/cost.ts";
import { count, dollars, tokens } from "../../report/figures.ts";

/** The totals of one launch, as `savings` gives them. */
export type Saved = Pick<Savings, "requests" | "tokensNotSent" | "dollars">;

/** What a launch saved. Print it with `complain`, so that the host's standard output stays its own. */
export function closingLine({ requests, tokensNotSent, dollars: saved }: Saved, isShadow: boolean): string {
	if (requests === 0) return "saw no answered request, so nothing was pruned";
	const over = count(requests, "request");
	if (tokensNotSent <= 0) return `${isShadow ? "in shadow, " : ""}nothing saved yet in ${over}`;
	const [amount, money] = [`${tokens(tokensNotSent)} input tokens in ${over}`, dollars(Math.abs(saved), 1)];
	const verb = isShadow ? "in shadow, would have saved" : "saved";
	if (saved >= 0) return `${verb} ${amount}, about ${money} at API prices`;
	return `${verb} ${amount}, but caching anew cost about ${money} more than that so far`;
}
