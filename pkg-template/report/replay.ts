import { plainOptions } from "../core/bridge/options.ts";
import { run } from "../core/engine.ts";
import { SecateurError } from "../core/error.ts";
import { type SessionFile, wholeUtf8Of } from "./bytes.ts";
import type { Overview, ReplayOptions, SessionReplay } from "./types.ts";

const NO_REPLY = "holds no reply from a model";
export const WHAT_WE_READ =
	"a pi, Claude Code, Codex or opencode session, the AI SDK's UIMessage[], or JSON messages in a format that prune takes";
/** Errors that may only mean that the file is of another kind. */
const REFUSALS: readonly string[] = ["unreadable-session", "invalid-message", "mixed-formats", "unsupported-format"];

/** Whether `replay` refused a file only because it holds no conversation. Hosts leave many such files in their folders. */
export function isUnused(error: unknown): boolean {
	return error instanceof SecateurError && error.message.startsWith(NO_REPLY);
}

/**
 * Works out what a recorded session would have cost without pruning, under each preset and under three simple policies.
 * It reads a session of pi, Claude Code, Codex or opencode, or messages as JSON. It prices the recorded replies, and
 * calls no model. It computes for seconds on a large file: in a page, use a worker.
 *
 * @example
 * import { replay } from "secateur/replay";
 *
 * const { outcomes } = await replay(file, { name: file.name });
 * console.log(`$${outcomes.balanced.bill} in place of $${outcomes.none.bill}`);
 */
export async function replay(file: SessionFile, options: ReplayOptions = {}): Promise<SessionReplay> {
	const [session] = await replayFile(file, options, false);
	return session as SessionReplay;
}

/** Like `replay`, but also takes a `stream-json` log of several runs. They are named `NAME#1`, `NAME#2` and so on. */
export function replayAll(file: SessionFile, options: ReplayOptions = {}): Promise<SessionReplay[]> {
	return replayFile(file, options, true);
}

/** The total of some sessions, which preset to use for them, and what to know before relying on either. */
export function overviewOf(sessions: readonly SessionReplay[]): Overview {
	if (!Array.isArray(sessions) || !sessions.every((session) => session?.outcomes)) {
		throw new SecateurError("invalid-option", "`sessions` must be an array of results of `replay`");
	}
	const figures = plainOptions(sessions.map((session) => ({ ...session, detail: undefined })));
	return run((wasm) => wasm.overviewOf(figures));
}

/** Gives at least one session. */
async function replayFile(file: SessionFile, options: ReplayOptions, allowsSeveral: boolean): Promise<SessionReplay[]> {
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
		const count = run(() => reader.end());
		if (count > 1 && !allowsSeveral) {
			throw new SecateurError("unreadable-session", `holds ${count} conversations, which only \`replayAll\` takes`);
		}
		const sessions: SessionReplay[] = [];
		for (let index = 0; index < count; index++) {
			const replayed = run(() => reader.replay(settings, counted, (share) => onProgress((index + share) / count)));
			if (replayed) sessions.push({ name: count > 1 ? `${name}#${index + 1}` : name, ...replayed });
		}
		if (sessions.length === 0) throw new SecateurError("unreadable-session", NO_REPLY);
		return sessions;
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
