// A request as the bytes of its body, for a host that stands between a client and its provider.

import type { Observed, PreparedBody, PruneOptions, RecallOptions, RecallResult } from "generated:types";
import { plainOptions } from "./bridge/options.ts";
import { wholeTape } from "./bridge/tape.ts";
import { run } from "./engine.ts";

/** Weighs, prunes and marks a JSON body. What it has read of a conversation is remembered for the next request. */
export function prepareBody(bytes: Uint8Array, options: PruneOptions = {}, observed: Observed = {}): PreparedBody {
	const [plain, plainObserved] = [plainOptions(options), plainOptions(observed)];
	return run((wasm) => wasm.prepareBody(bytes, plain, plainObserved), bytes.length);
}

/** Answers a call of the recall tool from the messages of these bodies, which are one history in this order. */
export function recallFromBodies(bodies: Uint8Array[], args: unknown, options?: RecallOptions): RecallResult {
	const [tape, plain] = [wholeTape(args), plainOptions(options)];
	const bytes = bodies.reduce((sum, { length }) => sum + length, 0);
	return run((wasm) => wasm.recallFromBodies(bodies, tape, plain), bytes);
}
