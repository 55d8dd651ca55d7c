import { plainModel, plainOptions } from "./bridge/options.ts";
import { run } from "./engine.ts";
import type { Model, ModelOverrides, ModelProfile } from "./types.ts";

/**
 * Gives the prices, window and cache that a model resolves to, with your `overrides` on top. An id that is not in the
 * built-in table gets a guess, and `unknownId` says so.
 *
 * @example
 * import { modelProfile, prune } from "secateur";
 *
 * const model = modelProfile("claude-opus-4-5", { cache: { ttlSeconds: 3600 }, cost: { cacheWrite: 10 } });
 * prune(history, { model });
 */
export function modelProfile(model?: Model, overrides?: ModelOverrides): ModelProfile {
	const plain = [plainModel(model), plainOptions(overrides)] as const;
	return run((wasm) => wasm.modelProfile(...plain));
}
