import { type PruneOptions, type PruneReport, prune, SecateurError } from "../core/index.ts";
import { withBreakpoints } from "./breakpoints.ts";
import { registerCommits } from "./commit.ts";
import { Compaction } from "./compaction.ts";
import { type Host, hasBoundaries, isOhMyPi, type Subscribe } from "./host.ts";
import { registerRecall } from "./recall.ts";
import { pruneRequest } from "./request.ts";
import { modelInUse, Session, type SessionOptions } from "./session.ts";
import { refreshFooter, registerCommand } from "./status.ts";

/** `model` defaults to the one in use and `recall` to `true`. The user's settings override these options. */
export interface ExtensionOptions<M = unknown> extends PruneOptions<M> {
	format?: "pi" | undefined;
	/** Called for each request that is pruned. */
	onReport?: ((report: PruneReport) => void) | undefined;
}

/** Takes pi's `ExtensionAPI`, typed loosely so that these types need no pi installed. */
export type Extension = (pi: object) => void;

/** Makes the extension with options of your own. A bad option throws here; once loaded, nothing throws. */
export function createExtension<M = unknown>(options: ExtensionOptions<M> = {}): Extension {
	const { onReport, ...pruneOptions } = options;
	if (onReport !== undefined && typeof onReport !== "function") {
		throw new SecateurError("invalid-option", "onReport must be a function");
	}
	if (options.format !== undefined && options.format !== "pi") {
		throw new SecateurError("invalid-option", 'format must be "pi" or left out');
	}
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
	registerRecall(session);
	registerCommits(session, on);
	new Compaction(session).register(on);
	registerCommand(session);
	for (const name of ["session_start", "session_switch", "session_tree", "session_compact"] as const) {
		on(name, (_event, ctx) => {
			if (name !== "session_compact") session.lastSent = undefined;
			refreshFooter(session, ctx);
		});
	}
}

const secateur: Extension = (pi) => wire(pi as Host, {});

export default secateur;
