import type { PreparedRequest } from "../../core/request.ts";
import { fieldsOf } from "../../host/fields.ts";
import type { HostWriter, NoteAnswer } from "../../notes/writer.ts";
import type { Params, PromptMessage, ProviderModel } from "./prompt.ts";
import { usageOf } from "./usage.ts";

/** The params that send a request of the exchange's: the pruned one, or the one that asks for a note. */
export type ParamsFor = (request: PreparedRequest<PromptMessage>) => Params;

/** Asks for a note as the agent's own request is made, streamed or not, since some providers take only one way. */
export function writerOf(
	model: ProviderModel,
	{ params, paramsFor, streams }: { params: Params; paramsFor: ParamsFor; streams: boolean },
): HostWriter<PromptMessage> {
	const { tools, toolChoice, maxOutputTokens, responseFormat, providerOptions } = params;
	// OpenRouter's models have settings of their own.
	const options = [providerOptions, fieldsOf(model).settings];
	const hasSchema = responseFormat?.type === "json";
	return {
		settings: { modelId: model.modelId, tools, toolChoice, maxOutputTokens, hasSchema, providerOptions: options },
		write(request, { toolChoice: type, maxOutputTokens }, abortSignal) {
			const { responseFormat, stopSequences, ...same } = paramsFor(request);
			return askForNote(
				model,
				{ ...same, ...(type && { toolChoice: { type } }), maxOutputTokens, abortSignal } as Params,
				streams,
			);
		},
	};
}

async function askForNote(model: ProviderModel, params: Params, streams: boolean): Promise<NoteAnswer> {
	const note: NoteAnswer = { text: "", calledTool: false, stopReason: "incomplete", usage: undefined };
	for await (const part of streams ? streamedParts(model, params) : generatedParts(model, params)) {
		const { type, text, delta, finishReason, usage, providerMetadata, error } = fieldsOf(part);
		if (type === "text" || type === "text-delta") note.text += String(text ?? delta ?? "");
		if (type === "tool-call") note.calledTool = true;
		if (type === "finish") Object.assign(note, { stopReason: finishReason, usage: usageOf(usage, providerMetadata) });
		if (type === "error") throw error;
	}
	return note;
}

async function* generatedParts(model: ProviderModel, params: Params): AsyncGenerator<unknown> {
	const { content, ...end } = await model.doGenerate(params);
	yield* [...content, { ...end, type: "finish" }];
}

/** Not every runtime can iterate over a stream itself. */
async function* streamedParts(model: ProviderModel, params: Params): AsyncGenerator<unknown> {
	const reader = (await model.doStream(params)).stream.getReader();
	try {
		for (let next = await reader.read(); !next.done; next = await reader.read()) {
			params.abortSignal?.throwIfAborted();
			yield next.value;
		}
	} finally {
		reader.cancel().catch(() => {});
	}
}
