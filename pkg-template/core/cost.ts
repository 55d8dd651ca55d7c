// The cost model, for the hosts that we wire ourselves. `src/cost/` has the logic.

import type { Answered, Effect, Savings, Usage } from "generated:types";
import { plainOptions } from "./bridge/options.ts";
import { run } from "./engine.ts";
import type { ModelProfile } from "./types.ts";

export type { Answered, Effect, Savings };

/** The profile with Anthropic's long-lived cache, whose writes cost more. */
export function withLongCache(profile: ModelProfile, ttlSeconds: number): ModelProfile {
	return run((wasm) => wasm.withLongCache(profile, ttlSeconds));
}

/** What these requests cost, and what pruning saved on them, estimated on the low side. */
export function savings(requests: Answered[]): Savings {
	const plain = requests.map((request) => plainOptions({ ...request, usage: plainUsage(request.usage ?? {}) }));
	return run((wasm) => wasm.savings(plain));
}

/** How many tokens the provider counted for each of ours, in a request that we counted as `tokens`. */
export function tokenScale(usage: Usage, tokens: number): number {
	return run((wasm) => wasm.tokenScale(plainUsage(usage), tokens));
}

/** Hosts keep more than these counts in their usage. */
function plainUsage({ input, output, cacheRead, cacheWrite }: Usage): Usage {
	return { input, output, cacheRead, cacheWrite };
}
