// What is sent while the extension is off: the real history, as far as it fits. pi's stored copy will not do, since a
// commit has shortened it, perhaps for a much smaller model.
import { commitCut } from "../core/request.ts";
import { lastReply, messagesOf, uncommitted, wasPruned } from "./branch.ts";
import { digestTokensIn, summaryBefore } from "./digested.ts";
import { type Context, identityOf, type Message } from "./host.ts";
import { acceptedTokens, isRefusedAsTooLong } from "./overflow.ts";
import { modelKey, type Session } from "./session.ts";
import { storedRoom, tokensOf } from "./sizes.ts";

/** A history that has to be shortened fills this share of the room, so that pi does not compact at once. */
const FILLED_SHARE = 0.9;
/** Until a reply says otherwise, the provider is taken to count this many tokens for each of ours. */
const CAUTIOUS_SCALE = 1.25;

interface Shortening {
	firstKept: string;
	summary: Message;
}

export class Unpruned {
	readonly #session: Session;
	/** It is chosen once and kept, so that each request extends the last. From there pi compacts as it would alone. */
	#chosen: { model: string; shortening: Shortening | undefined; reply: Message | undefined } | undefined;
	#lastSent: Message[] = [];

	constructor(session: Session) {
		this.#session = session;
	}

	/** For when the history is no longer the one that was measured. */
	forget(): void {
		this.#chosen = undefined;
	}

	/** What to send for a history with its commits undone. */
	messages(history: Message[], ctx: Context): Message[] {
		const branch = ctx.sessionManager.getBranch();
		if (!wasPruned(branch)) return history;
		const [model, reply] = [modelKey(ctx), lastReply(branch)];
		const wasRefused = this.#chosen?.model === model && reply !== this.#chosen.reply && isRefusedAsTooLong(reply);
		if (this.#chosen?.model !== model || wasRefused) {
			const accepted = wasRefused ? acceptedTokens(reply, tokensOf(this.#lastSent), Infinity) : Infinity;
			this.#chosen = { model, reply, shortening: this.#shorten(ctx, accepted) };
		}

		const { shortening } = this.#chosen;
		this.#lastSent = shortening ? shortened(history, shortening) : history;
		return this.#lastSent;
	}

	/** Undefined if all of the history fits. */
	#shorten(ctx: Context, mostTokens: number): Shortening | undefined {
		const session = this.#session;
		const room = Math.min(storedRoom(session, ctx) / (session.scale ?? CAUTIOUS_SCALE), mostTokens);
		const all = uncommitted(ctx.sessionManager.getBranch());
		const total = tokensOf(messagesOf(all)) + session.overheadTokens(ctx);
		if (total <= room) return undefined;

		const steps = all.filter(({ message }) => message.role !== "system" && message.role !== "compactionSummary");
		const free = room * FILLED_SHARE - (total - tokensOf(messagesOf(steps)));
		const leaving = (digestTokens: number): Shortening | undefined => {
			const cut = commitCut(messagesOf(steps), Math.max(0, free - digestTokens), 0);
			const first = cut ? steps[cut] : undefined;
			if (!first) return undefined;
			const summary = summaryBefore(session, ctx, first.entry.id, room, "cut");
			const timestamp = Date.parse(first.entry.timestamp);
			return {
				firstKept: identityOf(first.message),
				summary: { role: "compactionSummary", summary, tokensBefore: total, timestamp },
			};
		};
		// A digest is mostly far under its bound. The first try tells its size, and the second gives the rest to steps.
		const tried = leaving(digestTokensIn(room));
		return tried && leaving(tokensOf([tried.summary]));
	}
}

/** The history stays whole if another extension has taken out the message at the cut. */
function shortened(history: Message[], { firstKept, summary }: Shortening): Message[] {
	const cut = history.findIndex((message) => identityOf(message) === firstKept);
	if (cut < 0) return history;
	return [...history.slice(0, cut).filter(({ role }) => role === "system"), summary, ...history.slice(cut)];
}
