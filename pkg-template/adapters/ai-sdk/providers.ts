// What the providers' own options mean for pruning.

import type { MarkerOptions, Observed, Provider } from "../../core/request.ts";
import { fieldsOf } from "../../host/fields.ts";
import { DEFAULT_THINKING, droppingMismatches, withBindingBeta } from "../thinking.ts";
import type { Params } from "./prompt.ts";

type ProviderOptions = Params["providerOptions"];
/** The settings of a call that decide how Claude thinks. */
type Thinking = Pick<Params, "providerOptions" | "reasoning">;

/** The room to leave for the gateway's automatic caching: one marker on the system prompt and one on the messages. */
const GATEWAY_MARKERS = 2;

export function observe(params: Params, model: { provider: string }): Observed {
	const { tools = [], providerOptions = {}, maxOutputTokens } = params;
	const allOptions = Object.values(providerOptions).map(fieldsOf);
	// Claude's packages add the budget for thinking to the cap.
	const budget = allOptions.map((it) => fieldsOf(it.thinking ?? it.reasoningConfig).budgetTokens).find(Boolean);
	return {
		toolNames: tools.map((tool) => tool.name),
		markers: markersFor(params, model),
		replyTokens: (maxOutputTokens ?? 0) + Number(budget ?? 0),
		providerHoldsHistory: allOptions.some((it) => it.previousResponseId || it.conversation || it.thread),
	};
}

function markersFor({ providerOptions = {} }: Params, model: { provider: string }): MarkerOptions {
	const provider = providerOf(model.provider);
	if (provider === "openrouter") {
		const { settings } = fieldsOf(model);
		const places = [providerOptions.openrouter, fieldsOf(settings).extraBody, settings];
		return { provider, onRequest: places.map(markerIn).find(Boolean) };
	}
	// Only Anthropic's own API has a marker on the request.
	if (provider === "converse" || provider === "openai" || provider === "azure") return { provider };
	const addedLater = provider === "gateway" && providerOptions.gateway?.caching === "auto" ? GATEWAY_MARKERS : 0;
	return { provider, onRequest: markerIn(anthropicOptions(providerOptions, model.provider)), addedLater };
}

/** Has Claude drop thinking whose prefix has changed. The gateway hands Anthropic its own options. */
export function withMismatchesDropped<P extends Thinking>(params: P, provider: string): P {
	const api = providerOf(provider);
	if (api === "converse") return droppingOnBedrock(params);
	if (api !== "anthropic" && api !== "gateway") return params;
	const { providerOptions = {}, reasoning = "provider-default" } = params;
	const options = anthropicOptions(providerOptions, provider);
	// The provider derives `thinking` from `reasoning` only when given none, so ours must say what it would have.
	const derives = reasoning !== "provider-default" && options.effort == null;
	const derived = reasoning === "none" ? { type: "disabled" } : { type: "adaptive", display: "summarized" };
	const thinking = fieldsOf(options.thinking ?? (derives ? derived : DEFAULT_THINKING));
	// Only adaptive thinking takes the setting.
	if (thinking.blockBinding || thinking.type !== "adaptive") return params;

	const own = ownKey(providerOptions, provider);
	const key = providerOptions[own]?.thinking ? own : "anthropic";
	const bound = { ...thinking, blockBinding: { prefixMismatchBehavior: "drop_block" } };
	return { ...params, providerOptions: { ...providerOptions, [key]: { ...providerOptions[key], thinking: bound } } };
}

/** Bedrock's package has no such option, and would write over our `thinking`. So the caller's settings move into ours. */
function droppingOnBedrock<P extends Thinking>(params: P): P {
	const { providerOptions = {}, reasoning = "provider-default" } = params;
	const key = providerOptions.amazonBedrock ? "amazonBedrock" : "bedrock";
	const options = fieldsOf(providerOptions[key]);
	const { type, display, maxReasoningEffort } = fieldsOf(options.reasoningConfig);
	const fields = fieldsOf(options.additionalModelRequestFields);
	const isSetByPackage = type !== undefined || reasoning !== "provider-default";
	const thinking = droppingMismatches(isSetByPackage ? { ...DEFAULT_THINKING, display } : fields.thinking);
	if (!thinking || reasoning === "none" || (type ?? "adaptive") !== "adaptive") return params;

	const effort = reasoning === "provider-default" ? undefined : reasoning === "minimal" ? "low" : reasoning;
	const bound = {
		...options,
		reasoningConfig: { maxReasoningEffort: maxReasoningEffort ?? effort },
		anthropicBeta: withBindingBeta(options.anthropicBeta ?? fields.anthropic_beta),
		additionalModelRequestFields: { ...fields, thinking },
	};
	return { ...params, reasoning: undefined, providerOptions: { ...providerOptions, [key]: bound } as ProviderOptions };
}

/**
 * A provider that its user has renamed cannot be told. It gets the options of the model's vendor, which is safe: a
 * package sends only the options under the names that it knows.
 */
function providerOf(name: string): Provider | undefined {
	if (name === "openrouter") return "openrouter";
	if (name === "gateway") return "gateway";
	if (name === "amazon-bedrock") return "converse";
	if (name.endsWith(".responses")) return name.includes("azure") ? "azure" : "openai";
	if (name.endsWith(".chat") || name.endsWith(".completion")) return "openai";
	return name.split(".").includes("anthropic") || name.endsWith(".messages") ? "anthropic" : undefined;
}

function markerIn(options: unknown): unknown {
	const { cacheControl, cache_control } = fieldsOf(options);
	return cacheControl ?? cache_control;
}

/** Claude on Vertex or Bedrock also reads options under the platform's own key, and those win. */
function anthropicOptions(options: ProviderOptions, provider: string) {
	return { ...options?.anthropic, ...options?.[ownKey(options, provider)] };
}

function ownKey(options: ProviderOptions, provider: string): string {
	const key = provider.replace(/\..*/, "");
	// Vertex's package still reads its former key.
	return key === "googleVertex" && !options?.googleVertex ? "vertex" : key;
}
