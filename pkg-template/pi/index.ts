import { type PruneOptions, type PruneReport, prune, SecateurError } from "../core/index.ts";
import { causeOf } from "../host/fields.ts";
import { expectType, recallName, refuse } from "../host/options.ts";
import { registerCommand } from "./command/index.ts";
import { registerCompaction } from "./compaction.ts";
import { hasBoundaries, type PiContext, type PiHost, type PiMessage } from "./host.ts";
import { carryChoices } from "./ledger.ts";
import { registerNotes } from "./notes/index.ts";
import { registerRecall } from "./recall.ts";
import { pruneRequest, withBreakpoints } from "./request.ts";
import { registerLines, showFooter, warn } from "./screen.ts";
import { type Session, type Subscribe, sessionsOf } from "./session.ts";
import { type NotesSetting, problemWithNotes } from "./settings.ts";

/** After one of these the footer is out of date. */
const VIEW_CHANGES = [
	"session_start",
	"session_switch",
	"session_branch",
	"session_tree",
	"session_compact",
	"model_select",
] as const;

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
	expectType("onReport", onReport, "function");
	if (options.format !== undefined && options.format !== "pi") refuse("format", 'must be "pi" or left out');
	const problem = problemWithNotes(notes);
	if (problem) throw new SecateurError("invalid-option", problem);
	prune([], { ...pruneOptions, format: "pi" });
	return (pi) => wire(pi as PiHost, options as ExtensionOptions<PiMessage>);
}

function wire(host: PiHost, options: ExtensionOptions<PiMessage>): void {
	const sessionOf = sessionsOf(host, options);
	const on: Subscribe = (name, hook) =>
		host.on(name, async (event, ctx) => {
			let session: Session | undefined;
			try {
				session = sessionOf(ctx);
				return await hook(event, session);
			} catch (error) {
				if (session) session.pruner.listeners.log(`the ${name} hook failed and was skipped`, error);
				else warn(ctx, causeOf(error));
				return undefined;
			}
		});

	// Where pi has both, `context` is left alone: a new message from it makes pi rewrite the system prompt.
	on("context_with_system", ({ messages }, session) => pruneRequest(session, messages));
	on("context", ({ messages }, session) => (hasBoundaries(session.ctx) ? undefined : pruneRequest(session, messages)));
	on("before_provider_request", ({ payload }, session) => withBreakpoints(session, payload));
	registerNotes(on);
	registerRecall(host, recallName(options.recall), sessionOf);
	registerCompaction(on);
	registerLines(host);

	// Completions are asked for without a context, and only by a terminal, which has one session at a time.
	let terminalContext: PiContext | undefined;
	registerCommand(host, sessionOf, () => terminalContext);
	on("session_tree", (_event, session) => {
		carryChoices(session.host, session.branch, session.ctx.sessionManager.getEntries());
		session.last = session.shortening = session.compaction.reply = undefined;
	});
	on("session_shutdown", (_event, { closing }) => closing.abort());
	for (const name of VIEW_CHANGES) {
		on(name, (_event, session) => {
			if (session.ctx.hasUI && session.ctx.mode !== "rpc") terminalContext = session.ctx;
			showFooter(session);
		});
	}
}

const secateur: Extension = (pi) => wire(pi as PiHost, {});

export default secateur;
