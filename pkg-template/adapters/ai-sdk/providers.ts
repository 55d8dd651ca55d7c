// What the providers' own options mean for pruning.

import type { MarkerOptions } from "../../core/request.ts";
import { fieldsOf } from "../fields.ts";
import type { Params } from "./prompt.ts";

type ProviderOptions = Params["providerOptions"];

/** Whether the provider holds the history, so that the prompt is not what the model will see. */
export function continuesOnServer({ providerOptions = {} }: Params): boolean {
	return Object.values(providerOptions).some(
		(options) => options?.previousResponseId || options?.conversation || options?.thread,
	);
}

export function markersFor({ providerOptions }: Params, provider: string): MarkerOptions {
	const { cacheControl, cache_control } = anthropicOptions(providerOptions, provider);
	// Through Anthropic's own API, a Bedrock id takes Anthropic's markers too.
	return { onRequest: cacheControl ?? cache_control, style: speaksAnthropic(provider) ? "anthropic" : undefined };
}

/** Has Anthropic drop thinking whose prefix has changed, instead of refusing the request. */
export function withMismatchesDropped(params: Params, provider: string): Params {
	if (!speaksAnthropic(provider)) return params;
	const { providerOptions = {}, reasoning = "provider-default" } = params;
	const options = anthropicOptions(providerOptions, provider);
	// The provider derives `thinking` from `reasoning` only when given none, so ours must say what it would have.
	const derives = reasoning !== "provider-default" && options.effort == null;
	const derived = reasoning === "none" ? { type: "disabled" } : { type: "adaptive", display: "summarized" };
	const thinking = fieldsOf(options.thinking ?? (derives ? derived : {}));
	// Only adaptive and default thinking take the setting.
	if (thinking.blockBinding || (thinking.type ?? "adaptive") !== "adaptive") return params;

	const key = providerOptions[ownKey(provider)]?.thinking ? ownKey(provider) : "anthropic";
	const bound = { ...thinking, blockBinding: { prefixMismatchBehavior: "drop_block" } };
	return { ...params, providerOptions: { ...providerOptions, [key]: { ...providerOptions[key], thinking: bound } } };
}

/** Claude on Vertex or Bedrock also reads options under the platform's own key, and those win. */
function anthropicOptions(options: ProviderOptions, provider: string) {
	return { ...options?.anthropic, ...options?.[ownKey(provider)] };
}

function speaksAnthropic(provider: string): boolean {
	return provider.split(".").includes("anthropic");
}

function ownKey(provider: string): string {
	return provider.replace(/\..*/, "");
}
