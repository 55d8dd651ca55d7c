// Pruning leaves the host's own history to grow, and pi alone cannot recover one that is several windows long.
// A commit stores a digest in place of its older part. `undoCommit` hides that from the wire, so it costs no cache.
import { countMessage, digest, dropFailedErrorOnlyTurns } from "../core/index.ts";
import { commitCut } from "../core/request.ts";
import { type Item, messagesOf, promptFirst, sinceForeignSummary, stored, uncommitted } from "./branch.ts";
import { blocksOf, type Context, hasBoundaries, type Message, type Subscribe } from "./host.ts";
import { type CompactionKind, compactionDetails, recordDrops } from "./ledger.ts";
import { modelKey, type Session } from "./session.ts";
import { thresholdOf } from "./settings.ts";

// Shares of the room that the stored history has. A commit comes early because providers count more tokens than we do.
const COMMIT_AT = 0.7;
const KEPT_SHARE = 0.3;
const DIGEST_SHARE = 0.15;
/** More than pi keeps by default: with less, it would refuse a `/compact` as having nothing to do. */
const MAX_KEPT_TOKENS = 32_000;
const MAX_DIGEST_TOKENS = 28_000;

export interface Digested {
	summary: string;
	firstKeptEntryId: string;
	details: object;
}

const counted = new WeakMap<Message, number>();

/** For the session's own messages, which stay the same objects from one request to the next. */
export function tokensOf(messages: Message[]): number {
	let total = 0;
	for (const message of messages) {
		const tokens = counted.get(message) ?? countMessage(message, { format: "pi" });
		counted.set(message, tokens);
		total += tokens;
	}
	return total;
}

/** On a small window pi's fixed reserve leaves a threshold near or under zero, which no history could meet. */
export const roomUnder = (threshold: number, window: number): number =>
	Math.max(threshold, Math.min(window / 2, 8_000));

/** The entry at which to cut so that the newest steps stay, or undefined if too little would go. */
export function findCut(ctx: Context, room: number): string | undefined {
	const items = stored(ctx.sessionManager.getBranch());
	const cut = commitCut(messagesOf(items), Math.min(room * KEPT_SHARE, MAX_KEPT_TOKENS));
	return cut === undefined ? undefined : items[cut]?.entry.id;
}

const isCompleteReply = ({ role, stopReason }: Message): boolean =>
	role === "assistant" && stopReason !== "error" && stopReason !== "aborted";

/** A compaction that needs no model. An earlier summary stays whole; the digest covers what came after it. */
export function digestBefore(
	session: Session,
	ctx: Context,
	cutId: string,
	room: number,
	kind: CompactionKind,
): Digested {
	const branch = ctx.sessionManager.getBranch();
	const items = sinceForeignSummary(branch).filter(({ message }) => message.role !== "system");
	const going = new Set(
		branch.slice(
			0,
			branch.findIndex(({ id }) => id === cutId),
		),
	);
	const isGoing = ({ entry }: Item) => entry.type !== "compaction" && going.has(entry);
	const span = messagesOf(items.filter(isGoing));
	const { messages, dropped } = dropFailedErrorOnlyTurns(span);
	const failed = dropped.flatMap(({ messageIndex }) => span[messageIndex] ?? []);
	recordDrops(session.host, branch, "compaction", failed);

	const maxTokens = Math.round(Math.min(room * DIGEST_SHARE, MAX_DIGEST_TOKENS));
	const request = items.findLast(({ message }) => message.role === "user");
	const { recall, tools, protect: given } = session.pruneOptions(ctx);
	// The caller's function knows a message by its index in the whole history, of which this is a part.
	const history = promptFirst(messagesOf(uncommitted(branch)));
	const pinned = new Set(history.filter((message, index) => given?.messages?.(message, index)));
	const protect = { messages: (message: Message) => pinned.has(message) };
	const parts = [
		items.find(({ entry }) => entry.type === "compaction")?.message.summary,
		// A commit is read only once the extension is off or gone, when its tool may be gone too.
		digest(messages, { format: "pi", maxTokens, tools, protect, recall: kind === "cut" && recall }),
		request && isGoing(request) && tokensOf([request.message]) <= maxTokens ? quoteRequest(request.message) : undefined,
	];
	return { summary: parts.filter(Boolean).join("\n\n"), firstKeptEntryId: cutId, details: compactionDetails(kind) };
}

function quoteRequest(request: Message): string {
	const text = blocksOf(request).flatMap((block) => block.text ?? []);
	return ["The steps after this summary continue the work on this request from the user:", ...text].join("\n");
}

/** Commits at the end of a turn, in hosts that allow it. */
export function registerCommits(session: Session, on: Subscribe): void {
	let disarm: (() => void) | undefined;
	on("message_end", ({ message }, ctx) => {
		if (disarm || !isCompleteReply(message) || !hasBoundaries(ctx)) return;
		const { hostCompaction, ours } = session.settings(ctx);
		if (session.mode(ctx) === "off" || hostCompaction.enabled === false) return;
		const window = session.profile(ctx).contextWindow;
		const room = roomUnder(thresholdOf(hostCompaction, window, modelKey(ctx)), window);
		// A commit waits until the window is full on a run's last turn, where it stops pi's idle cache refresh,
		// and where the user would rather have the model's summary.
		const runGoesOn = blocksOf(message).some(({ type }) => type === "toolCall");
		const dueAt = runGoesOn && ours.compaction !== "model" ? room * COMMIT_AT : window;
		if (tokensOf(messagesOf(stored(ctx.sessionManager.getBranch()))) < dueAt || !findCut(ctx, room)) return;

		// A standing `turn_end` handler would stop that refresh for good, so this one removes itself.
		disarm = on("turn_end", ({ entries }, ctx) => {
			disarm?.();
			disarm = undefined;
			const cut = findCut(ctx, room);
			if (!cut || entries.some(({ type }) => type === "compaction")) return undefined;
			return { entries: [...entries, { type: "compaction", ...digestBefore(session, ctx, cut, room, "commit") }] };
		});
	});
}
