import { plainOptions } from "../core/bridge/options.ts";
import { run } from "../core/engine.ts";
import { SecateurError } from "../core/error.ts";
import { type SessionFile, wholeUtf8Of } from "./bytes.ts";
import type { ReplayOptions, SessionReplay } from "./types.ts";

const NO_REPLY = "holds no reply from a model";
export const WHAT_WE_READ =
	"a pi, Claude Code, Codex or opencode session, the AI SDK's UIMessage[], or JSON messages in a format that prune takes";
/** Errors that may only mean that the file is of another kind. */
const REFUSALS: readonly string[] = ["unreadable-session", "invalid-message", "mixed-formats", "unsupported-format"];

/** Whether `replay` refused a file only because it holds no conversation. Hosts leave many such files in their folders. */
export function isUnused(error: unknown): boolean {
	return error instanceof SecateurError && error.message.startsWith(NO_REPLY);
}

/** Replays one session file under every policy. It computes for seconds on a large file: in a page, use a worker. */
export async function replay(file: SessionFile, options: ReplayOptions = {}): Promise<SessionReplay> {
	const { name = "session", onProgress = () => {}, counted = new Set<string>(), ...rest } = options ?? {};
	if (typeof name !== "string") throw new SecateurError("invalid-option", "option `name` must be a string");
	if (typeof onProgress !== "function") {
		throw new SecateurError("invalid-option", "option `onProgress` must be a function");
	}
	if (!(counted instanceof Set)) throw new SecateurError("invalid-option", "option `counted` must be a Set");
	const settings = plainOptions(rest);
	// Each piece is let go once the wasm has read it.
	const pieces = (await wholeUtf8Of(file)).reverse();
	const reader = run((wasm) => new wasm.SessionReader());
	try {
		while (pieces.length > 0) run(() => reader.push(pieces.pop() as Uint8Array));
		const replayed = run(() => reader.replay(settings, counted, onProgress));
		if (replayed === undefined) throw new SecateurError("unreadable-session", NO_REPLY);
		return { name, ...replayed };
	} catch (error) {
		if (error instanceof SecateurError && REFUSALS.includes(error.code)) error.message += `; expected ${WHAT_WE_READ}`;
		throw error;
	} finally {
		try {
			reader.free();
		} catch {
			// The instance trapped, and its memory goes with it.
		}
	}
}
