// Turns opencode's description of a model into options for the planner.

import { modelProfile } from "../../core/index.ts";
import type { Model, PruneOptions } from "../../core/types.ts";
import { fieldsOf } from "../../host/fields.ts";
import type { Config, HostModel, Message } from "./host.ts";

/** opencode's own figures: the most that it lets a model write, and the room that it keeps below an input limit. */
const MOST_OUTPUT_TOKENS = 32_000;
const RESERVED_TOKENS = 20_000;
/** opencode counts a request and its reply together, so the request must stay this far below its threshold. */
const REQUEST_SHARE = 0.9;
/**
 * About what opencode's system prompt and tools take. A plugin is shown them only after the messages, and a figure that
 * came late would change past decisions. The reported usage holds requests to the limit, whatever they really take.
 */
const OVERHEAD_TOKENS = 9000;

/** The APIs that cache only at markers, by the package that opencode uses for them and by pi's name for them. */
const MARKED_APIS: Record<string, string> = {
	"@ai-sdk/anthropic": "anthropic-messages",
	"@ai-sdk/google-vertex/anthropic": "anthropic-messages",
	"@ai-sdk/amazon-bedrock": "bedrock-converse-stream",
	"@opencode/ai/providers/anthropic": "anthropic-messages",
	"@opencode/ai/providers/google-vertex/messages": "anthropic-messages",
	"@opencode/ai/providers/amazon-bedrock/mantle/messages": "anthropic-messages",
	"@opencode/ai/providers/amazon-bedrock": "bedrock-converse-stream",
};

export type Figures = Pick<PruneOptions<Message>, "model" | "limits" | "overhead">;

/** Options that keep requests below the size at which opencode 1 compacts. What the user has `given` wins. */
export function optionsFor(model: HostModel, config: Config, given: Figures): PruneOptions<Message> {
	const { window, ...figures } = figuresBelow(thresholdOf(model, config), REQUEST_SHARE, model, given);
	const guess = window > 0 ? { tokens: Math.min(OVERHEAD_TOKENS, Math.floor(window / 4)) } : undefined;
	return { ...figures, overhead: given.overhead ?? guess };
}

/** Holds requests to a `share` of the window, which is the `threshold` unless the user gave one. */
export function figuresBelow(threshold: number, share: number, model: HostModel, given: Figures) {
	const window = Number(fieldsOf(given.model).contextWindow ?? threshold);
	if (window <= 0) return { window, model: given.model ?? described(model, undefined) };
	const changesFigures = typeof given.model === "object" && !("id" in given.model);
	const own = changesFigures ? { contextWindow: window, ...fieldsOf(given.model) } : given.model;
	const limits = { ...given.limits, tokens: given.limits?.tokens ?? Math.floor(window * share) };
	return { window, model: own ?? described(model, window), limits };
}

/** Elsewhere opencode's own markers are left to do the work. */
export const takesOurMarkers = ({ api }: HostModel): boolean =>
	MARKED_APIS[api.npm] === "anthropic-messages" && modelProfile(api.id).unknownId === undefined;

/** The most tokens that the model takes in a request, or 0 if opencode does not know. */
export const windowOf = ({ limit }: Pick<HostModel, "limit">): number => limit.input || limit.context;

/** The tokens at which opencode compacts, or 0 if it does not know the window. */
function thresholdOf({ limit }: HostModel, config: Config): number {
	if (limit.context === 0) return 0;
	const mostOutput = Number(process.env.OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX) || MOST_OUTPUT_TOKENS;
	const output = Math.min(limit.output, mostOutput) || mostOutput;
	if (!limit.input) return limit.context - output;
	return limit.input - (config.compaction?.reserved ?? Math.min(RESERVED_TOKENS, output));
}

/** In the shape of pi's model, which the core lays over its own table. */
function described({ api, cost }: HostModel, contextWindow: number | undefined): Model {
	const prices = ({ input, output, cache }: HostModel["cost"]) => ({
		input,
		output,
		cacheRead: cache.read,
		cacheWrite: cache.write,
	});
	const over200k = cost.experimentalOver200K && [{ ...cost.experimentalOver200K, tier: { size: 200_000 } }];
	const tiers = (cost.tiers ?? over200k)?.map((it) => ({ ...prices(it), inputTokensAbove: it.tier.size }));
	// opencode gives 0 for a price that it does not know, and under a subscription. Batches are then timed by list prices.
	const priced = cost.input > 0 && { cost: { ...prices(cost), tiers } };
	return { id: api.id, api: MARKED_APIS[api.npm] ?? "other", contextWindow, ...priced } as Model;
}
