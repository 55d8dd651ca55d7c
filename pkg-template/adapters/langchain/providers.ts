// What LangChain's provider packages mean for pruning. They are not our dependencies, so they are read by shape.

import type { ModelRequest } from "langchain";
import type { MarkerOptions, Observed, Provider } from "../../core/request.ts";
import { type Fields, fieldsOf } from "../../host/fields.ts";
import { droppingMismatches, withBindingBeta } from "../thinking.ts";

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
	/** Its cap on the reply. */
	maxTokens: number | undefined;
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
	const caps = [callOptions, settings].flatMap((it) => [it.maxTokens, it.maxCompletionTokens, it.maxOutputTokens]);
	const maxTokens = caps.find((cap) => typeof cap === "number");
	return {
		id,
		provider,
		callOptions,
		maxTokens,
		extraBody: fieldsOf(settings.invocationKwargs ?? settings.modelKwargs),
	};
}

export function observe({ tools }: ModelRequest, model: ModelInUse): Observed {
	return {
		toolNames: tools.map((tool) => String(fieldsOf(tool).name)),
		markers: markersFor(model),
		replyTokens: model.maxTokens,
		providerHoldsHistory: Boolean(model.callOptions.previous_response_id || model.callOptions.conversation),
	};
}

/** LangChain hands a content block's fields to any provider, so only those known to take markers get them. */
function markersFor({ provider: name, callOptions, extraBody }: ModelInUse): MarkerOptions {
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

/** Has Claude drop thinking whose prefix has changed. */
export function withMismatchesDropped<R extends ModelRequest>(request: R, { provider, callOptions }: ModelInUse): R {
	const api = PROVIDERS.get(provider);
	const model = withSettings(fieldsOf(request.model), (settings) => {
		if (api === "converse") {
			const fields = fieldsOf(settings.additionalModelRequestFields ?? callOptions.additionalModelRequestFields);
			const [thinking, anthropic_beta] = [droppingMismatches(fields.thinking), withBindingBeta(fields.anthropic_beta)];
			return thinking && { additionalModelRequestFields: { ...fields, thinking, anthropic_beta } };
		}
		const extra = fieldsOf(settings.invocationKwargs);
		// `thinking` reads "disabled" when it was never set, though the model's default is then what applies.
		const chosen = extra.thinking ?? (settings.thinkingExplicitlySet === false ? undefined : settings.thinking);
		const thinking = api === "anthropic" ? droppingMismatches(chosen) : undefined;
		return thinking && { invocationKwargs: { ...extra, thinking } };
	});
	if (!model) return request;
	const betas = api === "anthropic" && { betas: withBindingBeta(callOptions.betas) };
	return { ...request, model, modelSettings: { ...request.modelSettings, ...betas } };
}

/** Thinking cannot be set for one call, so this makes a view of the model with other settings, if any change. */
function withSettings(model: Fields, changesTo: (settings: Fields) => Fields | undefined): Fields | undefined {
	const view = (changes: Fields): Fields => Object.assign(Object.create(model), changes);
	if (model.bound) {
		const bound = withSettings(fieldsOf(model.bound), changesTo);
		return bound && view({ bound });
	}
	const settings = fieldsOf(model._defaultConfig ?? model);
	const changes = changesTo(settings);
	return changes && view(model._defaultConfig ? { _defaultConfig: { ...settings, ...changes } } : changes);
}
