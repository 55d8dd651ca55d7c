import { plainModel, plainOptions } from "./bridge/options.ts";
import { run } from "./engine.ts";
import type { Model, ModelOverrides, ModelProfile } from "./types.ts";

/** The prices, window and cache of a model id or of pi's model object. An unknown id gets cautious defaults. */
export function modelProfile(model?: Model, overrides?: ModelOverrides): ModelProfile {
	const plain = [plainModel(model), plainOptions(overrides)] as const;
	return run((wasm) => wasm.modelProfile(...plain));
}
