// Opens a history in the wasm, which remembers what it worked out last time and fetches only the messages it needs.
// Hosts hand over deep copies and callers edit in place, so identity proves nothing: all the content is hashed.

import { type Bindings, isTrap, run } from "../engine.ts";
import { sendFingerprints } from "./fingerprints.ts";
import { flattenMessages, type OnUnreadable, startOf } from "./flatten.ts";
import { keysFor } from "./tape.ts";
import { Encoder } from "./tape-writer.ts";

export type History = InstanceType<Bindings["History"]>;

/** A history is remembered apart for each. */
const PURPOSES = { prune: 0, read: 1, mark: 2 };
export type Purpose = keyof typeof PURPOSES;

export function withHistory<T>(
	messages: readonly unknown[],
	purpose: Purpose,
	work: (history: History) => T,
	onUnreadable?: OnUnreadable,
): T {
	// Flattening runs the caller's getters, so it comes before anything that they could find half done.
	const keys = run((wasm) => keysFor(wasm, "message"));
	const flat = flattenMessages(messages, keys, onUnreadable);
	const encoder = new Encoder();
	const tapeOf = (index: number): Uint8Array =>
		encoder.encode(flat.tape, startOf(flat, index), startOf(flat, index + 1));
	return run((wasm) => {
		sendFingerprints(wasm, flat);
		const history = new wasm.History(PURPOSES[purpose], tapeOf);
		let result: T;
		try {
			result = work(history);
		} catch (error) {
			if (!isTrap(error)) history.close();
			throw error;
		}
		history.close();
		return result;
	}, flat.tape.weight);
}
