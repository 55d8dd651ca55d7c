import { type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import type { Context } from "../../host/events.ts";
import type { Exchange } from "../../host/exchange.ts";
import { type Fields, fieldsOf } from "../../host/fields.ts";
import { type AdapterOptions, expectObject, expectType, refuse } from "../../host/options.ts";
import { Pruner } from "../../host/pruner.ts";
import { writerOf } from "./note.ts";
import type { Params, PromptMessage } from "./prompt.ts";
import { beginCall, usageOf, watcher } from "./request.ts";
import { stamped, timesOfRequests, withoutStamps } from "./times.ts";
import { answered } from "./tools.ts";

/** The AI SDK knows of no conversation. So this also has all that the call gave as `providerOptions.secateur`. */
export interface PruningContext extends Context, Fields {
	model: string;
	provider: string;
}

/** A string would need the gateway, which would then be in every bundle. */
type NoteModel = Exclude<LanguageModel, string>;

export interface PruningOptions extends AdapterOptions<PromptMessage, PruningContext, NoteModel> {
	/** Stamps each reply's `providerMetadata` with its time, so that a later request can tell that the cache is cold. */
	stampTimes?: boolean | undefined;
}

interface InFlight {
	exchange: Exchange<PromptMessage, PruningContext>;
	sentAt: number;
}

/** Middleware for `wrapLanguageModel` that prunes each request. The messages that you store stay whole. */
export function pruningMiddleware(options: PruningOptions = {}): LanguageModelMiddleware {
	const { stampTimes, ...common } = expectObject(options);
	const pruner = new Pruner("ai-sdk", common);
	expectType("stampTimes", stampTimes, "boolean");
	checkNoteModel(pruner.noteModel);

	/** By the params that are sent. */
	const inFlight = new WeakMap<object, InFlight>();
	const passOn = <Part extends { type: string }>(part: Part, params: Params, { exchange, sentAt }: InFlight): Part =>
		answered(stampTimes ? stamped(part, sentAt) : part, params, (args) => exchange.recall(args));
	return {
		specificationVersion: "v4",
		transformParams: ({ params, model, type }) =>
			pruner.guard(params, async () => {
				const sentAt = Date.now();
				const bare = withoutOurOwn(params);
				const times = stampTimes ? timesOfRequests(params.prompt, sentAt) : undefined;
				const { sent, exchange } = await beginCall(pruner, {
					params: bare,
					model,
					context: { ...params.providerOptions?.secateur, model: model.modelId, provider: model.provider },
					defaults: times && { timeOf: (_, index) => times[index] },
					writerFor(paramsFor) {
						// Wrapping brings a model of an older specification up to date.
						const writer = pruner.noteModel ? wrapLanguageModel({ model: pruner.noteModel, middleware: [] }) : model;
						return writerOf(writer, { params: bare, paramsFor, streams: type === "stream" });
					},
				});
				inFlight.set(sent, { exchange, sentAt });
				return sent;
			}),
		wrapGenerate: async ({ doGenerate, params }) => {
			const [result, call] = [await doGenerate(), inFlight.get(params)];
			if (!call) return result;
			call.exchange.replied(usageOf(result.usage));
			return { ...result, content: result.content.map((part) => passOn(part, params, call)) };
		},
		wrapStream: async ({ doStream, params }) => {
			const [result, call] = [await doStream(), inFlight.get(params)];
			if (!call) return result;
			const stream = result.stream.pipeThrough(watcher(call.exchange, (part) => passOn(part, params, call)));
			return { ...result, stream };
		},
	};
}

/** The stamps and the context are for us alone, and a gateway would be sent them. */
function withoutOurOwn(params: Params): Params {
	const { secateur, ...providerOptions } = params.providerOptions ?? {};
	const prompt = withoutStamps(params.prompt);
	const hasStamps = prompt.some((message, index) => message !== params.prompt[index]);
	return secateur || hasStamps ? { ...params, prompt, ...(secateur && { providerOptions }) } : params;
}

function checkNoteModel(model: unknown): void {
	if (model === undefined || typeof fieldsOf(model).doGenerate === "function") return;
	refuse("notes.model", 'must be a language model; for a gateway\'s id, pass `gateway(id)` from "ai"');
}
