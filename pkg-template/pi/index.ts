import { type PruneOptions, type PruneReport, prune, SecateurError } from "../core/index.ts";
import { withBreakpoints } from "./breakpoints.ts";
import { registerCommand } from "./command/index.ts";
import { registerCommits } from "./commit.ts";
import { Compaction } from "./compaction.ts";
import { refreshFooter } from "./footer.ts";
import { BRANCH_CHANGES, type Context, type Host, hasBoundaries, isOhMyPi, type Subscribe } from "./host.ts";
import { carryChoices } from "./ledger.ts";
import { registerRecall } from "./recall.ts";
import { pruneRequest } from "./request.ts";
import { modelInUse, Session, type SessionOptions } from "./session.ts";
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
	const session = new Session(host, options);
	const on: Subscribe = (name, handler) =>
		host.on(name, (event, ctx) => session.notices.guard(ctx, `the ${name} hook`, () => handler(event, ctx)));

	// Where pi has both, `context` is left alone: a new message from it makes pi rewrite the system prompt.
	on("context_with_system", ({ messages }, ctx) => pruneRequest(session, messages, ctx));
	on("context", ({ messages }, ctx) => (hasBoundaries(ctx) ? undefined : pruneRequest(session, messages, ctx)));
	on("before_provider_request", ({ payload }, ctx) =>
		modelInUse(ctx)?.api === "anthropic-messages"
			? withBreakpoints(payload, session.lastSent, isOhMyPi(host))
			: undefined,
	);
	session.notes.register(on);
	registerRecall(session);
	registerCommits(session, on);
	new Compaction(session).register(on);
	registerLines(host);

	// Completions are asked for without a context.
	let latestContext: Context | undefined;
	registerCommand(session, () => latestContext);
	on("session_tree", (_event, { sessionManager }) =>
		carryChoices(host, sessionManager.getBranch(), sessionManager.getEntries()),
	);
	on("model_select", (_event, ctx) => refreshFooter(session, ctx));
	for (const name of [...BRANCH_CHANGES, "session_compact"] as const) {
		on(name, (_event, ctx) => {
			latestContext = ctx;
			if (name !== "session_compact") session.lastSent = undefined;
			session.unpruned.forget();
			refreshFooter(session, ctx);
		});
	}
}

const secateur: Extension = (pi) => wire(pi as Host, {});

export default secateur;
