// What one run of the host has saved. Only what the host really sent counts, which can be more than was planned.

import { type Answered, type Savings, savings } from "../core/cost.ts";
import type { PreparedRequest } from "../core/request.ts";
import { hasNewBatch } from "../host/command/status.ts";
import type { Usage } from "../host/events.ts";
import { RESERVED_TOKENS } from "./window.ts";

type Plan = Pick<PreparedRequest<unknown>, "effect" | "profile" | "report">;

/** What the mod leaves for `secateur claude` to print. Under `claude -p` nothing else shows its warnings. */
export interface Totals {
	saved: Savings;
	batches: number;
	/** A session had something set aside, in this run or an earlier one. */
	needsRecall: boolean;
	warnings: string[];
}

export class Meter {
	saved = savings([]);
	batches = 0;
	#tokensSetAside = 0;
	#hasBatch = false;
	#onItsWay: Omit<Answered, "usage"> | undefined;

	/** The host has gone to another session, or has summarised this one. */
	restart(): void {
		[this.#tokensSetAside, this.#hasBatch] = [0, false];
	}

	batched(): void {
		this.#hasBatch = true;
	}

	/** `addedTokens` is what the host sends beyond the plan. It is left out if the host does not hold the plan's rows. */
	sending({ effect, profile }: Plan, addedTokens: number | undefined): void {
		const { tokens = 0, tokensSetAside: planned = 0 } = effect;
		if (addedTokens !== undefined) this.#tokensSetAside = planned - addedTokens;
		const tokensSetAside = this.#tokensSetAside;
		// The host sets no breakpoint in the digest, so after a batch all the messages are cached anew.
		const unchangedTokens = this.#hasBatch ? 0 : undefined;
		const sent = { ...effect, tokens: tokens + planned - tokensSetAside, tokensSetAside, unchangedTokens };
		// Alone, the host would have summarised at this size.
		const contextWindow = Math.max(profile.contextWindow - RESERVED_TOKENS, 1);
		this.#onItsWay = { model: { ...profile, contextWindow }, effect: sent };
		if (this.#hasBatch) this.batches++;
		this.#hasBatch = false;
	}

	sendingInShadow({ effect, profile, report }: Plan): void {
		this.#onItsWay = { model: profile, effect, isShadow: true };
		if (hasNewBatch(report)) this.batches++;
	}

	replied(usage: Usage): void {
		if (this.#onItsWay) this.saved = addSavings(this.saved, savings([{ ...this.#onItsWay, usage }]));
		this.#onItsWay = undefined;
	}
}

export function addSavings(total: Savings, more: Savings): Savings {
	const sum = { ...total, isPastWindow: total.isPastWindow || more.isPastWindow };
	for (const name of ["requests", "inputTokens", "cachedTokens", "tokensNotSent", "dollars", "cost"] as const) {
		sum[name] += more[name];
	}
	return sum;
}
