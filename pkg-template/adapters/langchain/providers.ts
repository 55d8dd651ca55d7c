// What LangChain's provider packages mean for pruning. They are not our dependencies, so they are read by shape.

import type { ModelRequest } from "langchain";
import type { MarkerOptions, Provider } from "../../core/request.ts";
import { type Fields, fieldsOf } from "../../host/fields.ts";

const BINDING_BETA = "thinking-binding-controls-2026-08-01";
/** What `AzureChatOpenAI` calls its model when it was given only a deployment. */
const AZURE_PLACEHOLDER = "gpt-3.5-turbo";

/** By a model's `_llmType()`, or the name that `initChatModel` has for it. */
const PROVIDERS = new Map<string, Provider>([
	["anthropic", "anthropic"],
	["chat_bedrock_converse", "converse"],
	["bedrock", "converse"],
	["aws", "converse"],
	["openai", "openai"],
	["azure_openai", "azure"],
	["openrouter", "openrouter"],
]);

export interface ModelInUse {
	id: string | undefined;
	provider: string;
	/** The options that it will be called with. */
	callOptions: Fields;
	/** What it adds to the body of every request. */
	extraBody: Fields;
}

/** `withConfig` and its like wrap the model. Gives the model itself, and the options that its wrappers add. */
export function unwrapped(wrapped: unknown): { model: Fields; options: Fields } {
	let model = fieldsOf(wrapped);
	let options: Fields = {};
	for (; model.bound; model = fieldsOf(model.bound)) {
		options = { ...fieldsOf(model.config), ...fieldsOf(model.kwargs), ...options };
	}
	return { model, options };
}

export function modelInUse(request: ModelRequest): ModelInUse {
	const { model, options } = unwrapped(request.model);
	const callOptions = { ...options, ...request.modelSettings };
	// A model given as a string is made by `initChatModel`, which keeps only its settings.
	const settings = fieldsOf(model._defaultConfig ?? model);
	const deployment = settings.azureOpenAIApiDeploymentName;
	const names = [settings.model, settings.modelName, settings.modelId, deployment];
	const id = (deployment && settings.model === AZURE_PLACEHOLDER ? [deployment] : names).find(
		(name) => typeof name === "string",
	);
	const inferred = id?.startsWith("claude") ? "anthropic" : id?.startsWith("gpt-") ? "openai" : "";
	const type = typeof model._llmType === "function" ? model._llmType() : "";
	const provider = String(model._defaultConfig ? (settings.modelProvider ?? inferred) : type);
	return { id, provider, callOptions, extraBody: fieldsOf(settings.invocationKwargs ?? settings.modelKwargs) };
}

export function continuesOnServer({ callOptions }: ModelInUse): boolean {
	return Boolean(callOptions.previous_response_id || callOptions.conversation);
}

/** LangChain hands a content block's fields to any provider, so only those known to take markers get them. */
export function markersFor({ provider: name, callOptions, extraBody }: ModelInUse): MarkerOptions {
	const provider = PROVIDERS.get(name) ?? "other";
	const markers = { provider, marksSystem: true };
	switch (provider) {
		case "anthropic":
			// A tool message cannot carry a marker that Anthropic accepts, so the end is marked on the request.
			return { ...markers, onRequest: extraBody.cache_control ?? callOptions.cache_control, endsOnRequest: true };
		case "converse":
			// Given this option, the package marks the tools and the system prompt as well as the end.
			return callOptions.cache_control ? { provider, onRequest: callOptions.cache_control, addedLater: 2 } : markers;
		case "openrouter":
			return { ...markers, onRequest: extraBody.cache_control };
		default:
			return markers;
	}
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
	const chosen = extra.thinking ?? (settings.thinkingExplicitlySet === false ? undefined : settings.thinking);
	// The API wants a `type`. The models that bind their thinking think adaptively unless told otherwise.
	const thinking = fieldsOf(chosen ?? { type: "adaptive" });
	if (thinking.block_binding || (thinking.type !== "adaptive" && thinking.type !== "enabled")) return undefined;

	const invocationKwargs = {
		...extra,
		thinking: { ...thinking, block_binding: { prefix_mismatch_behavior: "drop_block" } },
	};
	return view(model._defaultConfig ? { _defaultConfig: { ...settings, invocationKwargs } } : { invocationKwargs });
}
