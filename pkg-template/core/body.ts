// A request as the bytes of its body, for a host that stands between a client and its provider.

import type { Observed, PreparedBody, PruneOptions } from "generated:types";
import { plainOptions } from "./bridge/options.ts";
import { run } from "./engine.ts";

/** Weighs, prunes and marks a JSON body. What it has read of a conversation is remembered for the next request. */
export function prepareBody(bytes: Uint8Array, options: PruneOptions = {}, observed: Observed = {}): PreparedBody {
	const [plain, plainObserved] = [plainOptions(options), plainOptions(observed)];
	return run((wasm) => wasm.prepareBody(bytes, plain, plainObserved), bytes.length);
}
