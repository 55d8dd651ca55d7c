// The setting that has Claude drop thinking whose prefix has changed, instead of refusing the request.

import { type Fields, fieldsOf } from "../host/fields.ts";

const BINDING_BETA = "thinking-binding-controls-2026-08-01";

/** The API wants a `type`. The models that bind their thinking think adaptively unless told otherwise. */
export const DEFAULT_THINKING = { type: "adaptive" };

/** The API's `thinking` with the setting. There is none if the caller has made it, or has a type that refuses it. */
export function droppingMismatches(chosen: unknown): Fields | undefined {
	const thinking = fieldsOf(chosen ?? DEFAULT_THINKING);
	if (thinking.block_binding || (thinking.type !== "adaptive" && thinking.type !== "enabled")) return undefined;
	return { ...thinking, block_binding: { prefix_mismatch_behavior: "drop_block" } };
}

export const withBindingBeta = (betas: unknown): unknown[] => [...new Set([betas ?? [], BINDING_BETA].flat())];
