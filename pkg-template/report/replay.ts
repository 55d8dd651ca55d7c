import { plainOptions } from "../core/bridge/options.ts";
import { run } from "../core/engine.ts";
import { SecateurError } from "../core/error.ts";
import { type SessionFile, wholeUtf8Of } from "./bytes.ts";
import type { ReplayOptions, SessionReplay } from "./types.ts";

export const NO_REPLY = "holds no reply from a model; expected a pi, Claude Code or Codex session, or JSON messages";

/** Whether `replay` refused a file only because it holds no conversation. Hosts leave many such files in their folders. */
export function isUnused(error: unknown): boolean {
	return error instanceof SecateurError && error.message === NO_REPLY;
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
	} finally {
		try {
			reader.free();
		} catch {
			// The instance trapped, and its memory goes with it.
		}
	}
}
