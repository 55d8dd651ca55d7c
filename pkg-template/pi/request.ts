import { promptFirst, stored, undoCommit, wasPruned } from "./branch.ts";
import { showFooter } from "./footer.ts";
import type { Context, Message } from "./host.ts";
import { record, recordBatch, recordDrops } from "./ledger.ts";
import { causeOf } from "./notices.ts";
import { changesOn, newChanges } from "./reading.ts";
import type { Session } from "./session.ts";
import { announce, batchLine } from "./transcript.ts";
import { type View, viewOf } from "./view.ts";

const NO_USAGE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0 };

type Outgoing = { messages: Message[] };

/** The messages to send in place of the hook's, or undefined to leave them. */
export function pruneRequest(
	session: Session,
	messages: Message[],
	ctx: Context,
): Outgoing | Promise<Outgoing> | undefined {
	const branch = ctx.sessionManager.getBranch();
	const changes = newChanges(stored(branch), messages, changesOn(branch));
	record(session.host, "secateur_request", changes.size > 0 ? { changed: Object.fromEntries(changes) } : {});
	// A command may have measured the history before any hook had seen it.
	if (!session.lastRead) session.unpruned.forget();
	const history = promptFirst(undoCommit(messages, ctx.sessionManager.getBranch()));
	session.lastRead = history;
	if (session.mode(ctx) === "off") {
		session.lastSent = undefined;
		return wasPruned(branch) ? { messages: detach(session.unpruned.messages(history, ctx), messages) } : undefined;
	}
	const notes = session.notes.setting(ctx);
	const send = (view: View) => sendView(session, view, messages, ctx);
	if (notes) return session.notes.view(ctx, history, notes).then(send);
	return send(viewOf(history, session.prepare(ctx, history, session.pruneOptions(ctx), false)));
}

/** Records what the view sets aside, and tells the user and the caller. */
function sendView(session: Session, view: View, messages: Message[], ctx: Context): Outgoing {
	const { notices, host } = session;
	const { history, report } = view;
	const branch = ctx.sessionManager.getBranch();
	session.lastSent = view;

	const failure = report.warnings.find(({ code }) => code === "prune-failed");
	if (failure) notices.warn(ctx, "pruning", `could not prune, so ${failure.message}`);
	const recorded = notices.guard(ctx, "writing the ledger", () => {
		const dropped = report.edits.flatMap(({ kind, start, end }) => (kind === "drop" ? history.slice(start, end) : []));
		recordDrops(host, branch, "send", dropped);
		return recordBatch(host, branch, report);
	});
	if (recorded) announce(host, ctx, batchLine(recorded));
	if (!report.fits) notices.warn(ctx, "fit", "this request is over a limit even with everything possible set aside");
	notices.guard(ctx, "updating the footer", () => showFooter(ctx, report));
	const onReportFailed = (error: unknown) => notices.warn(ctx, "onReport", `onReport failed: ${causeOf(error)}`);
	new Promise((resolve) => resolve(session.options.onReport?.(report))).catch(onReportFailed);

	const outgoing = detach(view.messages, messages);
	const shrank = recorded || report.edits.some((edit) => edit.isNew && edit.kind !== "drop");
	return { messages: shrank ? outgoing.map(withoutUsage) : outgoing };
}

/** Later hooks may edit in place, so they get copies of what came from the session's own entries. */
function detach(outgoing: Message[], fromHook: Message[]): Message[] {
	const copies = new Set(fromHook);
	return outgoing.map((message) =>
		copies.has(message) || !message.content ? message : { ...message, content: structuredClone(message.content) },
	);
}

/** pi sizes `max_tokens` by the last reported usage, which after a batch describes a longer prompt than this one. */
function withoutUsage(message: Message): Message {
	return message.role === "assistant" && message.usage
		? { ...message, usage: { ...message.usage, ...NO_USAGE } }
		: message;
}
