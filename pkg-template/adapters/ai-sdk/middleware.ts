import { type LanguageModel, type LanguageModelMiddleware, wrapLanguageModel } from "ai";
import type { Context } from "../../host/events.ts";
import type { Exchange } from "../../host/exchange.ts";
import { type Fields, fieldsOf } from "../../host/fields.ts";
import type { AdapterOptions } from "../../host/options.ts";
import { Pruner } from "../../host/pruner.ts";
import type { PromptMessage } from "./prompt.ts";
import { beginCall, isRunByProvider, watcher } from "./request.ts";
import { stamped } from "./stamps.ts";
import { answered } from "./tools.ts";
import { usageOf } from "./usage.ts";

/**
 * Which model and conversation a request was for. The AI SDK knows of no conversation, so give a call
 * `providerOptions: { secateur: { conversationId } }`. All else that you put there arrives here too.
 */
export interface PruningContext extends Context, Fields {
	/** The id of the model in use. */
	model: string;
	/** The API that it is reached by, such as `"anthropic.messages"`. */
	provider: string;
}

/** A model object. For a string, pass `gateway(string)`: importing that here would put it in every bundle. */
type NoteModel = Exclude<LanguageModel, string>;

/** The options of `pruningMiddleware`. Functions among them get the messages of the prompt that middleware sees. */
export type PruningOptions = AdapterOptions<PromptMessage, PruningContext, NoteModel>;

/**
 * Middleware for `wrapLanguageModel` that prunes each request and marks the cache. The messages that you store stay
 * whole. Put it last in a list of middleware, after any that masks or edits the prompt.
 *
 * @example
 * import { generateText, stepCountIs, wrapLanguageModel } from "ai";
 * import { pruningMiddleware, recallTools } from "secateur/ai-sdk";
 *
 * await generateText({
 *   model: wrapLanguageModel({ model, middleware: pruningMiddleware() }),
 *   tools: { ...recallTools() },
 *   prompt: "Fix the failing test.",
 *   stopWhen: stepCountIs(200),
 * });
 */
export function pruningMiddleware(options: PruningOptions = {}): LanguageModelMiddleware {
	const pruner = new Pruner("ai-sdk", options);
	const expected = 'a language model; for a gateway\'s id, pass `gateway(id)` from "ai"';
	pruner.expectNoteModel((model) => typeof fieldsOf(model).doGenerate === "function", expected);

	/** By the params that are sent. */
	const exchanges = new WeakMap<object, Exchange<PromptMessage, PruningContext>>();
	return {
		specificationVersion: "v4",
		async transformParams({ params, model, type }) {
			const { sent, exchange } = await beginCall(pruner, params, () => ({
				model,
				context: { ...params.providerOptions?.secateur, model: model.modelId, provider: model.provider },
				// Wrapping brings a model of an older specification up to date.
				writer: () => (pruner.noteModel ? wrapLanguageModel({ model: pruner.noteModel, middleware: [] }) : model),
				streams: type === "stream",
			}));
			if (exchange) exchanges.set(sent, exchange);
			return sent;
		},
		wrapGenerate: async ({ doGenerate, params }) => {
			const [result, exchange] = [await doGenerate(), exchanges.get(params)];
			if (!exchange) return result;
			const usage = usageOf(result.usage);
			exchange.replied(usage);
			const stamp = exchange.stamp(result.content.some(isRunByProvider) ? undefined : usage);
			return { ...result, content: result.content.map((part) => answered(stamped(part, stamp), params, exchange)) };
		},
		wrapStream: async ({ doStream, params }) => {
			const [result, exchange] = [await doStream(), exchanges.get(params)];
			if (!exchange) return result;
			const stream = result.stream.pipeThrough(watcher(exchange, (part) => answered(part, params, exchange)));
			return { ...result, stream };
		},
	};
}
