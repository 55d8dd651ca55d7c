import { expectString, plainOptions } from "../bridge/options.ts";
import { materialise } from "../bridge/patch.ts";
import { keysFor, messageTape, wholeTape } from "../bridge/tape.ts";
import { run } from "../engine.ts";
import { SecateurError } from "../error.ts";
import type { FormatOptions } from "../types.ts";

/**
 * Tells the model of a change without a cache miss: it appends a message with the description in a `<context_update>`
 * tag. It changes the array in place, and returns it.
 */
export function applyChangeCacheSafely<M>(history: M[], description: string, options?: FormatOptions): M[] {
	expectString(description, "description");
	const plain = plainOptions(options);
	const notice = run((wasm) =>
		wasm.contextUpdate(messageTape(history, keysFor(wasm, "message")), wholeTape(description), plain),
	);
	if (!Object.isExtensible(history))
		throw new SecateurError("invalid-message", "the history is frozen, so nothing can be appended");
	const replacesLast = typeof notice === "object" && "joined" in notice;
	history.splice(replacesLast ? -1 : history.length, 1, materialise(notice, history));
	return history;
}
