// How large a history is, and how large the host lets it grow.
import { countMessage } from "../core/index.ts";
import type { CompactionSettings, Context, Message } from "./host.ts";
import { modelKey, type Session } from "./session.ts";

const PI_RESERVE_TOKENS = 16_384;
const LEAST_ROOM_TOKENS = 8_000;

const counts = new WeakMap<Message, number>();

/** For the session's own messages, which stay the same objects from one request to the next. */
export function tokensOf(messages: Message[]): number {
	let total = 0;
	for (const message of messages) {
		const tokens = counts.get(message) ?? countMessage(message, { format: "pi" });
		counts.set(message, tokens);
		total += tokens;
	}
	return total;
}

/** The size past which the host compacts. */
export function thresholdOf(session: Session, ctx: Context, settings: CompactionSettings): number {
	const reserve = settings.modelOverrides?.[modelKey(ctx)]?.reserveTokens ?? settings.reserveTokens;
	return session.profile(ctx).contextWindow - (reserve ?? PI_RESERVE_TOKENS);
}

/** The threshold, unless pi's fixed reserve leaves a small window one that no history could meet. */
export function storedRoom(session: Session, ctx: Context, settings = session.settings(ctx).hostCompaction): number {
	const least = Math.min(session.profile(ctx).contextWindow / 2, LEAST_ROOM_TOKENS);
	return Math.max(thresholdOf(session, ctx, settings), least);
}
