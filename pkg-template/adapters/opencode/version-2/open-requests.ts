import type { Exchange } from "../../../host/exchange.ts";
import { usageOf } from "../history.ts";
import type { PruningContext } from "../options.ts";
import type { HostEvent, RequestKind } from "./host.ts";
import type { JoinedMessage } from "./messages.ts";

type Sent = Exchange<JoinedMessage, PruningContext>;

/** The event that tells of the reply, for each kind of request that has one. */
const ANSWERED: Record<string, RequestKind> = {
	"session.step.ended": "context",
	"session.compaction.ended": "compaction",
};
const ENDS_OF_WORK = ["session.execution.succeeded", "session.execution.failed", "session.execution.interrupted"];

/** Keeps each request, under its session, until it is answered and its tools have run. */
export class OpenRequests {
	/** Oldest first. */
	readonly #open = new Map<string, { kind: RequestKind; sentAt: number; exchange: Sent }[]>();

	add(sessionId: string, kind: RequestKind, exchange: Sent): void {
		this.#open.set(sessionId, [...(this.#open.get(sessionId) ?? []), { kind, sentAt: Date.now(), exchange }]);
	}

	newestOf(sessionId: string): Sent | undefined {
		return this.#open.get(sessionId)?.findLast(({ kind }) => kind === "context")?.exchange;
	}

	/** An event often arrives after the next request has begun, so only its time says which one it is about. */
	hear({ type, created, data }: HostEvent): void {
		const endsWork = ENDS_OF_WORK.includes(type);
		if (!endsWork && !ANSWERED[type]) return;
		const open = this.#open.get(data.sessionID) ?? [];
		const ended = open.filter(({ kind, sentAt }) => sentAt < created && (endsWork || kind === ANSWERED[type]));
		if (data.tokens) ended.at(-1)?.exchange.replied(usageOf(data.tokens));
		const left = open.filter((request) => !ended.includes(request));
		if (left.length > 0) this.#open.set(data.sessionID, left);
		else this.#open.delete(data.sessionID);
	}
}
