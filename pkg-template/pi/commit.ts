// Pruning leaves the host's own history to grow, and pi alone cannot recover one that is several windows long.
// A commit stores a digest in place of its older part. `undoCommit` hides that from the wire, so it costs no cache.
import { messagesOf, stored } from "./branch.ts";
import { digestBefore, findCut, isReadBefore } from "./digested.ts";
import { blocksOf, hasBoundaries, hasFailed } from "./host.ts";
import { COMMIT_MARK, compactionKind, record } from "./ledger.ts";
import type { Session, Subscribe } from "./session.ts";
import { storedRoom, tokensOf } from "./sizes.ts";
import { announce, COMMIT_LINE } from "./transcript.ts";

/** A share of the room that the stored history has. A commit comes early, since providers count more tokens than we do. */
const COMMIT_AT = 0.7;

/** Commits at the end of a turn, in hosts that allow it. */
export function registerCommits(on: Subscribe): void {
	const armed = new WeakSet<Session>();
	on("message_end", ({ message }, ctx, session) => {
		if (armed.has(session) || message.role !== "assistant" || hasFailed(message) || !hasBoundaries(ctx)) return;
		const { hostCompaction, ours } = session.settings(ctx);
		if (session.mode(ctx) === "off" || hostCompaction.enabled === false) return;
		const window = session.profile(ctx).contextWindow;
		const room = storedRoom(session, ctx);
		// A commit waits until the window is full on a run's last turn, where it stops pi's idle cache refresh,
		// and where the user would rather have the model's summary.
		const runGoesOn = blocksOf(message).some(({ type }) => type === "toolCall");
		const dueAt = runGoesOn && ours.compaction !== "model" ? room * COMMIT_AT : window;
		if (tokensOf(messagesOf(stored(ctx.sessionManager.getBranch()))) < dueAt || !findCut(ctx, room)) return;

		// A standing `turn_end` handler would stop that refresh for good, so this one removes itself.
		armed.add(session);
		const disarm = on("turn_end", ({ entries }, ctx, ending) => {
			if (ending !== session) return undefined;
			disarm?.();
			armed.delete(session);
			const cut = findCut(ctx, room);
			// Another extension's edits are not on the branch yet, so a digest would miss them.
			const isEdited = entries.some(({ type }) => type === "compaction" || type === "context_edit");
			if (!cut || isEdited || !isReadBefore(cut, ctx)) return undefined;
			const commit = { type: "compaction", ...digestBefore(session, ctx, cut, room, "commit") };
			announce(session.host, ctx, COMMIT_LINE);
			return { entries: [...entries, commit, COMMIT_MARK] };
		});
	});
	on("session_compact", ({ compactionEntry }, ctx, session) => {
		if (compactionKind(compactionEntry) !== "commit") return;
		if (session.host.registerEntryRenderer) record(session.host, "secateur_commit", {});
		// The host clears its screen after this hook.
		setTimeout(() => session.notices.guard(ctx, "a notice", () => announce(session.host, ctx, COMMIT_LINE)));
	});
}
