import { type BeforeCompact, type Message, usageOf } from "./host.ts";

const TOO_LONG =
	/too (long|large)|too many tokens|context.(length|window|size)|token (limit|count)|maximum prompt|\b413\b/i;
const THROTTLED = /rate.?limit|too many requests|throttl|quota/i;
/** pi retries an overflow only once, so with nothing to go by the cut has to be deep. */
const UNKNOWN_SHARE = 0.6;
const MIN_SHARE = 0.1;

export function isRefusedAsTooLong(reply: Message | undefined): boolean {
	const error = reply?.stopReason === "error" ? (reply.errorMessage ?? "") : "";
	return TOO_LONG.test(error) && !THROTTLED.test(error);
}

/** pi 0.74 does not say why it compacts. */
export function inferReason(event: BeforeCompact, reply: Message | undefined, threshold: number): string {
	if (event.customInstructions !== undefined) return "manual";
	if (isRefusedAsTooLong(reply)) return "overflow";
	return event.preparation.tokensBefore > threshold ? "threshold" : "manual";
}

/** The size that the provider would have taken, given that a request of `tokens` overflowed. */
export function acceptedTokens(reply: Message | undefined, tokens: number, window: number): number {
	// pi also counts a reply that was cut short as an overflow. That is no sign of a smaller window.
	if (usageOf(reply)) return window;
	// Most refusals name both sizes.
	const sizes = reply?.errorMessage?.match(/(?<![\w.-])(\d{1,3}(,\d{3})+|\d{4,8})(?![\w-])/g) ?? [];
	const [first, second] = sizes.map((size) => Number(size.replaceAll(",", "")));
	if (!first || !second) return tokens * UNKNOWN_SHARE;
	return tokens * Math.max(MIN_SHARE, Math.min(first, second) / Math.max(first, second));
}
