import { type PruneOptions, type PruneReport, prune, SecateurError } from "../core/index.ts";
import { withBreakpoints } from "./breakpoints.ts";
import { registerCommand } from "./command/index.ts";
import { registerCommits } from "./commit.ts";
import { registerCompaction } from "./compaction.ts";
import { refreshFooter } from "./footer.ts";
import { type Context, type Host, hasBoundaries, isOhMyPi } from "./host.ts";
import { carryChoices } from "./ledger.ts";
import { registerNotes } from "./notes/index.ts";
import { Notices } from "./notices.ts";
import { registerRecall } from "./recall.ts";
import { pruneRequest } from "./request.ts";
import { modelInUse, recallNameIn, type SessionOptions, type Subscribe, sessionsOf } from "./session.ts";
import { type NotesSetting, problemWithNotes } from "./settings.ts";
import { registerLines } from "./transcript.ts";

/** `model` defaults to the one in use and `recall` to `true`. The user's settings override these options. */
export interface ExtensionOptions<M = unknown> extends Omit<PruneOptions<M>, "notes"> {
	/** Has a model write a note for each fold. Off by default, since each is one more request. */
	notes?: boolean | NotesSetting | undefined;
	format?: "pi" | undefined;
	/** Called for each request that is pruned. */
	onReport?: ((report: PruneReport) => void) | undefined;
}

/** Takes pi's `ExtensionAPI`, typed loosely so that these types need no pi installed. */
export type Extension = (pi: object) => void;

/** Makes the extension with options of your own. A bad option throws here; once loaded, nothing throws. */
export function createExtension<M = unknown>(options: ExtensionOptions<M> = {}): Extension {
	const { onReport, notes = false, ...pruneOptions } = options;
	if (onReport !== undefined && typeof onReport !== "function") {
		throw new SecateurError("invalid-option", "onReport must be a function");
	}
	if (options.format !== undefined && options.format !== "pi") {
		throw new SecateurError("invalid-option", 'format must be "pi" or left out');
	}
	const problem = problemWithNotes(notes);
	if (problem) throw new SecateurError("invalid-option", problem);
	prune([], { ...pruneOptions, format: "pi" });
	return (pi) => wire(pi as Host, options as SessionOptions);
}

function wire(host: Host, options: SessionOptions): void {
	const sessionOf = sessionsOf(host, options);
	const on: Subscribe = (name, hook) =>
		host.on(name, (event, ctx) => {
			// The context of a closed session throws on every use.
			const session = new Notices().guard(ctx, "finding the session", () => sessionOf(ctx));
			return session?.notices.guard(ctx, `the ${name} hook`, () => hook(event, ctx, session));
		});

	// Where pi has both, `context` is left alone: a new message from it makes pi rewrite the system prompt.
	on("context_with_system", ({ messages }, ctx, session) => pruneRequest(session, messages, ctx));
	on("context", ({ messages }, ctx, session) =>
		hasBoundaries(ctx) ? undefined : pruneRequest(session, messages, ctx),
	);
	on("before_provider_request", ({ payload }, ctx, session) =>
		modelInUse(ctx)?.api === "anthropic-messages"
			? withBreakpoints(payload, session.lastSent, isOhMyPi(host))
			: undefined,
	);
	registerNotes(on);
	registerRecall(host, recallNameIn(options), sessionOf);
	registerCommits(on);
	registerCompaction(on);
	registerLines(host);

	// Completions are asked for without a context, and only by a terminal, which has one session at a time.
	let terminalContext: Context | undefined;
	registerCommand(host, sessionOf, () => terminalContext);
	on("session_tree", (_event, { sessionManager }, session) => {
		carryChoices(session.host, sessionManager.getBranch(), sessionManager.getEntries());
		session.lastSent = undefined;
	});
	on("model_select", (_event, ctx, session) => refreshFooter(session, ctx));
	for (const name of [
		"session_start",
		"session_switch",
		"session_branch",
		"session_tree",
		"session_compact",
	] as const) {
		on(name, (_event, ctx, session) => {
			if (ctx.hasUI && ctx.mode !== "rpc") terminalContext = ctx;
			session.unpruned.forget();
			refreshFooter(session, ctx);
		});
	}
}

const secateur: Extension = (pi) => wire(pi as Host, {});

export default secateur;
