// Reads each answered request out of the session, for the cost model to price.

import { type Answered, type Effect, type Savings, savings } from "../core/cost.ts";
import type { ModelProfile } from "../core/index.ts";
import { isRecord } from "../host/fields.ts";
import { findModel, usageOf } from "./host.ts";
import { isSummary, read } from "./ledger.ts";
import type { Session } from "./session.ts";

/**
 * Each request is priced by the model that answered it, so a change of model leaves the past as it was. In shadow,
 * what would have been saved counts too.
 */
export function savingsOf(session: Session): Savings & { batches: number } {
	const profiles = new Map<string, ModelProfile>();
	const pricesOf = (name: string): ModelProfile => {
		const profile = profiles.get(name) ?? session.pricesOf(findModel(session.ctx, name) ?? name);
		profiles.set(name, profile);
		return profile;
	};
	const requests: Answered[] = [];
	let effect: Effect = {};
	let shadowEffect: Effect | undefined;
	let [lastModel, hasBatch, batches] = ["", false, 0];
	for (const entry of session.branch) {
		const note = read(entry, "secateur_note_usage");
		if (typeof note?.model === "string" && isRecord(note.usage)) {
			requests.push({ usage: note.usage, model: pricesOf(note.model) });
		}
		if (isSummary(entry) || read(entry, "secateur_mode")?.mode === "off") effect = {};
		const request = read(entry, "secateur_request");
		effect = request?.effect ?? effect;
		if (request && session.pruner.isShadow) shadowEffect = request.shadowEffect;
		const batch = read(entry, "secateur_batch");
		if (batch || (request && shadowEffect?.unchangedTokens !== undefined)) batches++;
		// Version 0.1.0 recorded only its batches.
		if (batch) effect = { ...effect, tokensSetAside: (batch.tokensBefore ?? 0) - (batch.tokensAfter ?? 0) };
		hasBatch ||= batch !== undefined;

		const usage = usageOf(entry.message);
		if (!usage) continue;
		const name = `${entry.message?.provider}/${entry.message?.model}`;
		const model = session.options.model ? session.profile : pricesOf(name);
		// The planner knows nothing of a change of model or of options, and each of those misses the cache.
		const isCold = effect.isCold === true || name !== lastModel;
		const real = { ...effect, isCold, unchangedTokens: hasBatch ? 0 : undefined };
		requests.push({ usage, model, effect: shadowEffect ?? real, isShadow: shadowEffect !== undefined });
		[lastModel, hasBatch] = [name, false];
	}
	return { ...savings(requests), batches };
}
