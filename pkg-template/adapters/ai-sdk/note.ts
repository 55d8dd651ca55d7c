import { fieldsOf } from "../../host/fields.ts";
import { type HostWriter, noteOutputTokens, type WrittenNote } from "../../notes/writer.ts";
import type { Params, PromptMessage, ProviderModel } from "./prompt.ts";
import { type ParamsFor, usageOf } from "./request.ts";

/** Asks for a note as the agent's own request is made, streamed or not, since some providers take only one way. */
export function writerOf(
	model: ProviderModel,
	{ params, paramsFor, streams }: { params: Params; paramsFor: ParamsFor; streams: boolean },
): HostWriter<PromptMessage> {
	return {
		modelId: model.modelId,
		dropsSchema: params.responseFormat?.type === "json",
		write: (request, signal) => askForNote(model, paramsFor(request), { signal, streams }),
	};
}

async function askForNote(
	model: ProviderModel,
	agentsParams: Params,
	{ signal, streams }: { signal: AbortSignal; streams: boolean },
): Promise<WrittenNote> {
	const { responseFormat, stopSequences, toolChoice, maxOutputTokens, ...others } = agentsParams;
	// A forced call or a schema would leave no way to answer in words.
	const isForced = toolChoice?.type === "required" || toolChoice?.type === "tool";
	const params: Params = {
		...others,
		...(toolChoice && { toolChoice: isForced ? { type: "auto" } : toolChoice }),
		maxOutputTokens: noteOutputTokens(maxOutputTokens),
		abortSignal: signal,
	};
	const note: WrittenNote = { text: "", calledTool: false, usage: undefined };
	for await (const part of streams ? streamedParts(model, params) : generatedParts(model, params)) {
		const { type, text, delta, usage, providerMetadata, error } = fieldsOf(part);
		if (type === "text" || type === "text-delta") note.text += String(text ?? delta ?? "");
		if (type === "tool-call") note.calledTool = true;
		if (type === "finish") note.usage = usageOf(usage, providerMetadata);
		if (type === "error") throw error;
	}
	return note;
}

async function* generatedParts(model: ProviderModel, params: Params): AsyncGenerator<unknown> {
	const { content, usage, providerMetadata } = await model.doGenerate(params);
	yield* [...content, { type: "finish", usage, providerMetadata }];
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
