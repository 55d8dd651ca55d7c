// Reads from the ledger what each request of a session left out and what its notes used, for the cost model to price.
import { type Answered, type Savings, savings } from "../core/cost.ts";
import type { ModelProfile } from "../core/index.ts";
import { type Context, type Entry, findModel, isCacheRefresh, isRecord, type Message, usageOf } from "./host.ts";
import { isSummary, read } from "./ledger.ts";
import type { Session } from "./session.ts";
import { tokensOf } from "./sizes.ts";

/** Gives the profile of a model that is named as provider/id. */
type ProfileOf = (model: string) => ModelProfile;

export type SessionSavings = Savings;

/** Each request is priced by the model that answered it, so a change of model leaves the past as it was. */
export function savingsOf(session: Session, ctx: Context): SessionSavings {
	const profiles = new Map<string, ModelProfile>();
	const profileOf: ProfileOf = (name) => {
		const profile = profiles.get(name) ?? session.profileOf(findModel(ctx, name) ?? name);
		profiles.set(name, profile);
		return profile;
	};
	const branch = ctx.sessionManager.getBranch();
	const current = session.profile(ctx);
	const agents = agentRequests(branch, session.options.model === undefined ? profileOf : () => current);
	return savings([...agents, ...noteRequests(branch, profileOf)]);
}

function agentRequests(branch: Entry[], profileOf: ProfileOf): Answered[] {
	const requests: Answered[] = [];
	let setAside = 0;
	let isOff = false;
	let hasBatch = false;
	let cache: { model: string; usedAt: number } | undefined;
	let sinceLastRequest: Message[] = [];
	for (const entry of branch) {
		const batch = read(entry, "secateur_batch");
		const mode = read(entry, "secateur_mode")?.mode;
		if (batch) {
			setAside = Math.max(0, (batch.tokensBefore ?? 0) - (batch.tokensAfter ?? 0));
			hasBatch = true;
		}
		if (mode) isOff = mode === "off";
		if (isSummary(entry)) setAside = 0;
		if (cache && isCacheRefresh(entry)) cache.usedAt = Date.parse(entry.timestamp);

		const { message } = entry;
		const usage = usageOf(message);
		if (message && usage) {
			const model = `${message.provider}/${message.model}`;
			const profile = profileOf(model);
			const sentAt = message.timestamp ?? Date.parse(entry.timestamp);
			requests.push({
				usage,
				model: profile,
				effect: {
					tokensSetAside: isOff ? 0 : setAside,
					unchangedTokens: hasBatch ? 0 : undefined,
					isCold: cache?.model !== model || sentAt - cache.usedAt > profile.cache.ttlSeconds * 1000,
					// It matters only once something has been set aside.
					newTokens: hasBatch || setAside > 0 ? tokensOf(sinceLastRequest) : 0,
				},
			});
			cache = { model, usedAt: sentAt };
			hasBatch = false;
			sinceLastRequest = [];
		}
		if (message) sinceLastRequest.push(message);
	}
	return requests;
}

function noteRequests(branch: Entry[], profileOf: ProfileOf): Answered[] {
	return branch.flatMap((entry) => {
		const { model, usage } = read(entry, "secateur_note_usage") ?? {};
		if (typeof model !== "string" || !usage || !isRecord(usage)) return [];
		return [{ usage, model: profileOf(model) }];
	});
}
