// The cost model, for the hosts that we wire ourselves. `src/cost/` has the logic.

import type { Answered, Effect, Savings, Usage } from "generated:types";
import { plainOptions } from "./bridge/options.ts";
import { run } from "./engine.ts";

export type { Answered, Effect, Savings };

/** What these requests cost, and what pruning saved on them, estimated on the low side. */
export function savings(requests: Answered[]): Savings {
	const plain = requests.map((request) => plainOptions({ ...request, usage: plainUsage(request.usage ?? {}) }));
	return run((wasm) => wasm.savings(plain));
}

/** Hosts keep more than these counts in their usage. */
function plainUsage({ input, output, cacheRead, cacheWrite }: Usage): Usage {
	return { input, output, cacheRead, cacheWrite };
}
