import { causeOf } from "../host/fields.ts";
import { recallName } from "../host/options.ts";
import { registerCommand } from "./command/index.ts";
import { registerCompaction } from "./compaction.ts";
import { hasBoundaries, type PiContext, type PiHost, type PiMessage } from "./host.ts";
import { carryChoices } from "./ledger.ts";
import { registerNotes } from "./notes/index.ts";
import { checkExtensionOptions, type ExtensionOptions } from "./options.ts";
import { registerRecall } from "./recall.ts";
import { billReply, pruneRequest, withBreakpoints } from "./request.ts";
import { registerLines, showFooter, warn, warnOfCopies } from "./screen.ts";
import { type Session, type Subscribe, sessionsOf } from "./session.ts";

export type { Context, RecallEvent, Usage, UsageEvent } from "../host/events.ts";
export type { ExtensionOptions } from "./options.ts";
export type { NotesSetting } from "./settings.ts";

/** After one of these the footer is out of date. */
const VIEW_CHANGES = [
	"session_start",
	"session_switch",
	"session_branch",
	"session_tree",
	"session_compact",
	"model_select",
] as const;

/** A pi extension, to be a file's default export. It takes pi's `ExtensionAPI`, typed loosely so that no pi need be installed. */
export type Extension = (pi: object) => void;

/**
 * Makes the pi extension with options of your own. Load the file that exports it in place of the package's own
 * extension. With no options it is the same as that. A bad option throws a `SecateurError` here; once loaded, nothing throws.
 *
 * @example
 * import { appendFileSync } from "node:fs";
 * import { createExtension } from "secateur/pi";
 *
 * export default createExtension({
 * 	tools: { load_spec: { keep: "always" }, screenshot: { keep: "briefly" } },
 * 	sections: { release: "We ship from the branch `stable`." },
 * 	onUsage: ({ cost, saved }) => appendFileSync("bill.csv", `${cost},${saved}\n`),
 * });
 */
export function createExtension<M = unknown>(options: ExtensionOptions<M> = {}): Extension {
	checkExtensionOptions(options);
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
	on("message_end", ({ message }, session) => billReply(session, message));
	registerNotes(on);
	if (!options.shadow) registerRecall(host, recallName(options.recall), sessionOf);
	registerCompaction(on);
	registerLines(host);

	// Completions are asked for without a context, and only by a terminal, which has one session at a time.
	let terminalContext: PiContext | undefined;
	registerCommand(host, sessionOf, () => terminalContext);
	on("session_start", (_event, session) => warnOfCopies(session));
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

/**
 * The extension with the default options, which is what `pi install` loads. It prunes each request when that pays, and
 * adds the `recall_history` tool and the `/secateur` command. With pi's SDK, list it in `extensionFactories`.
 */
const secateur: Extension = (pi) => wire(pi as PiHost, {});

export default secateur;
