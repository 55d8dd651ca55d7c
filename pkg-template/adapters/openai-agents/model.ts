import {
	type AgentInputItem,
	type AgentOutputItem,
	type Model,
	type ModelRequest,
	OpenAIChatCompletionsModel,
	OpenAIResponsesModel,
} from "@openai/agents";
import type { MarkerOptions } from "../../core/request.ts";
import { fieldsOf } from "../../host/fields.ts";
import { asReports } from "../../host/options.ts";
import { withMismatchesDropped } from "../ai-sdk/providers.ts";
import { overriding } from "../overriding.ts";
import { type RequestFor, writerOf } from "./note.ts";
import { expectRecalls, withImagesShown, withoutNeedlessRecall } from "./recall.ts";
import { type Run, runIn } from "./run.ts";
import { stampReply, stampsIn, withoutStamp } from "./stamps.ts";
import { usageOf } from "./usage.ts";

interface Call {
	request: ModelRequest;
	replied?(response: { output: AgentOutputItem[]; usage: unknown }): void;
}

/** The model behind each of our stand-ins. */
const originals = new WeakMap<Model, Model>();

/** The model for one run. `name` is the one that it was asked for by. */
export function prunedIn(run: Run, model: Model, name?: string): Model {
	return wrap(originals.get(model) ?? model, name, () => run);
}

/** An agent's own model, which prunes only the requests that come from a pruning runner. */
export function prunable(model: Model): Model {
	return originals.has(model) ? model : wrap(model, undefined, (request) => runIn(request.modelSettings));
}

function wrap(model: Model, name: string | undefined, runFor: (request: ModelRequest) => Run | undefined): Model {
	const modelId = name ?? ownName(model);
	const wrapped = overriding(model, {
		async getResponse(original) {
			const { request, replied } = await begin(original, runFor(original), { model, modelId, streams: false });
			const response = await model.getResponse(request);
			replied?.(response);
			return response;
		},
		async *getStreamedResponse(original) {
			const { request, replied } = await begin(original, runFor(original), { model, modelId, streams: true });
			for await (const event of model.getStreamedResponse(request)) {
				if (event.type === "response_done") replied?.(event.response);
				yield event;
			}
		},
	});
	originals.set(wrapped, model);
	return wrapped;
}

async function begin(
	original: ModelRequest,
	run: Run | undefined,
	{ model, modelId: named, streams }: { model: Model; modelId: string | undefined; streams: boolean },
): Promise<Call> {
	const given = original.input;
	const bare = Array.isArray(given) ? { ...original, input: given.map(withoutStamp) } : original;
	if (!run) return { request: bare };
	const { pruner } = run;
	return pruner.guard<Call>({ request: bare }, async () => {
		const request = withoutNeedlessRecall(bare, run);
		// A stored prompt names its own model, which we are not told.
		const isPromptsModel = request.prompt && !request.overridePromptModel && model.supportsPromptModelSelection;
		const modelId = isPromptsModel ? undefined : named;
		const { input, systemInstructions, tools, handoffs } = request;
		const history: AgentInputItem[] = typeof input === "string" ? [{ role: "user", content: input }] : input;
		const exchange = await pruner.begin({
			system: systemInstructions,
			tools: [...tools, ...handoffs],
			messages: history,
			observed: {
				toolNames: tools.map((tool) => tool.name),
				markers: markersFor(model),
				replyTokens: request.modelSettings.maxTokens,
				providerHoldsHistory: Boolean(request.previousResponseId || request.conversationId),
			},
			stamps: { found: stampsIn(typeof given === "string" ? history : given), stampsReply: run.keepsStamps },
			defaults: asReports(run.subagents),
			signal: request.signal,
			isIdShared: !run.hasSession,
			context: { model: modelId, ...(await run.context()) },
		});
		const requestFor: RequestFor = (receiver, { messages, boundReasoning }) => {
			const takesOnlyText = receiver instanceof OpenAIChatCompletionsModel;
			const pruned = { ...request, input: takesOnlyText ? withImagesShown(messages, pruner.recallName) : messages };
			return boundReasoning && isAiSdk(receiver) ? droppingMismatches(pruned) : pruned;
		};
		exchange.writeNote(async () => {
			const chosen = pruner.noteModel;
			const writer = typeof chosen === "string" ? await run.getModel(chosen) : (chosen ?? model);
			const writersId = typeof chosen === "object" ? ownName(chosen) : (chosen ?? modelId);
			return writerOf(writer, writersId, { request, requestFor, streams });
		});
		return {
			request: exchange.pruned ? requestFor(model, exchange.pruned) : request,
			replied({ output, usage: counts }) {
				const [usage, hasProviderRunTool] = [usageOf(counts), output.some(({ type }) => type === "hosted_tool_call")];
				expectRecalls(run, exchange, output);
				exchange.replied(usage);
				stampReply(output, exchange.stamp(hasProviderRunTool ? undefined : usage));
			},
		};
	});
}

/** Of the SDK's models, only that for the Responses API shows its name. */
function ownName(model: Model): string | undefined {
	const { _model: name } = fieldsOf(model);
	return typeof name === "string" ? name : undefined;
}

function markersFor(model: Model): MarkerOptions {
	if (model instanceof OpenAIResponsesModel || model instanceof OpenAIChatCompletionsModel) {
		return { provider: "openai" };
	}
	// `aisdk()` hands a marker to the provider's package, which reads its vendor's options and ignores the others.
	return isAiSdk(model) ? {} : { provider: "other" };
}

const isAiSdk = (model: Model): boolean => model.constructor?.name === "AiSdkModel";

/** `aisdk()` spreads `providerData` into the AI SDK's call. It hides its provider, so Anthropic's own is assumed. */
function droppingMismatches(request: ModelRequest): ModelRequest {
	const providerData = withMismatchesDropped({ ...request.modelSettings.providerData }, "anthropic");
	return { ...request, modelSettings: { ...request.modelSettings, providerData } };
}
