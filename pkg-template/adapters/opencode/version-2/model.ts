import type { MarkerOptions } from "../../../core/request.ts";
import type { HostModel } from "../host.ts";
import { type Figures, figuresBelow, takesOurMarkers } from "../model.ts";
import type { Host, ListedModel, ModelRef } from "./host.ts";

/** opencode's own figures: it keeps this share of the window free, and at least these tokens of any but a tiny one. */
const RESERVED_SHARE = 0.15;
const RESERVED_TOKENS = 16_000;
/** opencode adds the reply and its results to the last request, and may compact before a plugin sees them. */
const REQUEST_SHARE = 0.8;

const UNPRICED = { input: 0, output: 0, cache: { read: 0, write: 0 } };

export async function listedModel(host: Host, { providerID, id }: ModelRef): Promise<ListedModel> {
	const model = (await host.model.list()).data.find((it) => it.providerID === providerID && it.id === id);
	if (!model) throw new Error(`opencode does not list the model ${providerID}/${id}`);
	return model;
}

/** Options that keep requests below the size at which opencode 2 compacts. What the user has `given` wins. */
export function figuresFor(model: ListedModel, given: Figures): Figures {
	const { window, ...figures } = figuresBelow(thresholdOf(model), REQUEST_SHARE, asVersion1(model), given);
	return figures;
}

/** opencode fills what is left of the four from the front, and would have none for the end. So we mark that too. */
export function markersFor(model: ListedModel): MarkerOptions | undefined {
	const ttl = model.settings?.cache?.ttl === "1h" ? "1h" : undefined;
	return takesOurMarkers(asVersion1(model)) ? { provider: "anthropic", marksSystem: true, ttl } : undefined;
}

function asVersion1({ modelID, package: npm = "", cost, limit }: ListedModel): HostModel {
	const tiers = cost.flatMap(({ tier, ...prices }) => (tier ? { ...prices, tier } : []));
	return { api: { id: modelID, npm }, cost: { ...(cost.find(({ tier }) => !tier) ?? UNPRICED), tiers }, limit };
}

/** The tokens at which opencode compacts, or 0 if it does not know the window. */
function thresholdOf({ limit: { context, input } }: ListedModel): number {
	const window = input && context ? Math.min(input, context) : input || context;
	return window - Math.max(Math.floor(window * RESERVED_SHARE), window >= 2 * RESERVED_TOKENS ? RESERVED_TOKENS : 0);
}
