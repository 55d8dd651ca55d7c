// The cost model, for the hosts that we wire ourselves. `src/cost/` has the logic.

import type { Answered, AskedFold, Effect, FoldPrice, Savings } from "generated:types";
import { plainOptions } from "./bridge/options.ts";
import { run } from "./engine.ts";

export type { Answered, Effect, Savings };

/** What these requests cost, and what pruning saved on them, estimated on the low side. */
export function savings(requests: Answered[]): Savings {
	const plain = requests.map((request) => plainOptions({ ...request, usage: request.usage ?? {} }));
	return run((wasm) => wasm.savings(plain));
}

/** What a fold that the user asks for frees, and what it costs. */
export function foldPrice(fold: AskedFold): FoldPrice {
	const plain = plainOptions(fold);
	return run((wasm) => wasm.foldPrice(plain));
}
