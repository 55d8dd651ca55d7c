// What LangChain's provider packages mean for pruning. They are not our dependencies, so they are read by shape.

import type { ModelRequest } from "langchain";
import type { MarkerOptions } from "../../core/request.ts";
import { type Fields, fieldsOf } from "../fields.ts";

const BINDING_BETA = "thinking-binding-controls-2026-08-01";

export interface ModelInUse {
	id: string | undefined;
	provider: string;
	/** The options that it will be called with. */
	callOptions: Fields;
}

export function modelInUse(request: ModelRequest): ModelInUse {
	let model = fieldsOf(request.model);
	let callOptions = request.modelSettings ?? {};
	// `withConfig` and its like wrap the model.
	for (; model.bound; model = fieldsOf(model.bound)) {
		callOptions = { ...fieldsOf(model.config), ...fieldsOf(model.kwargs), ...callOptions };
	}
	// A model given as a string is made by `initChatModel`, which keeps only its settings.
	const settings = fieldsOf(model._defaultConfig ?? model);
	const id = [settings.model, settings.modelName, settings.modelId].find((name) => typeof name === "string");
	const inferred = id?.startsWith("claude") ? "anthropic" : id?.startsWith("gpt-") ? "openai" : "";
	const type = typeof model._llmType === "function" ? model._llmType() : "";
	return { id, provider: String(model._defaultConfig ? (settings.modelProvider ?? inferred) : type), callOptions };
}

export function continuesOnServer({ callOptions }: ModelInUse): boolean {
	return Boolean(callOptions.previous_response_id || callOptions.conversation);
}

/** LangChain hands a content block's fields to any provider, so only those known to take markers get them. */
export function markersFor({ id, provider, callOptions }: ModelInUse): MarkerOptions | undefined {
	if (provider === "openai" && id?.startsWith("gpt-")) return {};
	// A tool message cannot carry a marker that Anthropic accepts, so the end is marked on the request.
	return provider === "anthropic" ? { onRequest: callOptions.cache_control, endsOnRequest: true } : undefined;
}

/** Has Anthropic drop thinking whose prefix has changed, instead of refusing the request. */
export function withMismatchesDropped<R extends ModelRequest>(request: R, { provider, callOptions }: ModelInUse): R {
	const model = provider === "anthropic" ? dropping(fieldsOf(request.model)) : undefined;
	if (!model) return request;
	const betas = [callOptions.betas ?? [], BINDING_BETA].flat();
	return { ...request, model, modelSettings: { ...request.modelSettings, betas } };
}

/** Thinking cannot be set for one call, so this makes a view of the model with other settings. */
function dropping(model: Fields): Fields | undefined {
	const view = (changes: Fields): Fields => Object.assign(Object.create(model), changes);
	if (model.bound) {
		const bound = dropping(fieldsOf(model.bound));
		return bound && view({ bound });
	}
	const settings = fieldsOf(model._defaultConfig ?? model);
	const extra = fieldsOf(settings.invocationKwargs);
	// `thinking` reads "disabled" when it was never set, though the model's default is then what applies.
	const thinking = fieldsOf(extra.thinking ?? (settings.thinkingExplicitlySet === false ? {} : settings.thinking));
	if (thinking.block_binding || thinking.type === "disabled" || thinking.type === "between_tools") return undefined;

	const invocationKwargs = {
		...extra,
		thinking: { ...thinking, block_binding: { prefix_mismatch_behavior: "drop_block" } },
	};
	return view(model._defaultConfig ? { _defaultConfig: { ...settings, invocationKwargs } } : { invocationKwargs });
}
