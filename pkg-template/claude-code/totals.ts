// What one run of the host has saved.

import type { Savings } from "../core/cost.ts";

export function addSavings(total: Savings, more: Savings): Savings {
	const sum = { ...total, isPastWindow: total.isPastWindow || more.isPastWindow };
	for (const name of ["requests", "inputTokens", "cachedTokens", "tokensNotSent", "dollars", "cost"] as const) {
		sum[name] += more[name];
	}
	return sum;
}
