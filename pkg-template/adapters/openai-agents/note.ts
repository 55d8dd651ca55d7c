import type { AgentInputItem, AgentOutputItem, Model, ModelRequest } from "@openai/agents";
import { fieldsOf } from "../../host/fields.ts";
import type { HostWriter } from "../../notes/writer.ts";
import { usageOf } from "./usage.ts";

/** The request that sends these messages to a model. */
export type RequestFor = (
	receiver: Model,
	sent: { messages: AgentInputItem[]; boundReasoning: boolean },
) => ModelRequest;

interface Call {
	request: ModelRequest;
	requestFor: RequestFor;
	streams: boolean;
}

/** Asks for a note as the agent's own request is made, streamed or not, since some providers take only one way. */
export function writerOf(model: Model, modelId: string | undefined, call: Call): HostWriter<AgentInputItem> {
	const { modelSettings, outputType, prompt } = call.request;
	const { toolChoice, maxTokens: maxOutputTokens, providerData } = modelSettings;
	const providerOptions = [providerData, { prompt }];
	return {
		settings: { modelId, toolChoice, maxOutputTokens, hasSchema: outputType !== "text", providerOptions },
		async write(sent, terms, signal) {
			const base = call.requestFor(model, sent);
			const request = {
				...base,
				modelSettings: {
					...base.modelSettings,
					toolChoice: terms.toolChoice ?? toolChoice,
					maxTokens: terms.maxOutputTokens,
				},
				outputType: "text",
				signal,
			} as ModelRequest;
			const { output, usage, providerData } = await (call.streams
				? streamedReply(model, request)
				: model.getResponse(request));
			return {
				text: output.flatMap(textsOf).join(""),
				calledTool: output.some(({ type }) => type?.endsWith("_call")),
				stopReason: stopReasonIn(providerData),
				usage: usageOf(usage),
			};
		},
	};
}

async function streamedReply(model: Model, request: ModelRequest) {
	let providerData: unknown;
	let reply: { output: AgentOutputItem[]; usage: unknown } | undefined;
	for await (const event of model.getStreamedResponse(request)) {
		if (event.type === "model" && stopReasonIn(event.event)) providerData = event.event;
		if (event.type === "response_done") reply = event.response;
	}
	if (!reply) throw new Error("the stream ended with no reply");
	return { ...reply, providerData };
}

/** Only the raw reply has it: that of Chat Completions or of `aisdk()`. On the Responses API the SDK throws instead. */
function stopReasonIn(raw: unknown): unknown {
	const { choices, finishReason } = fieldsOf(raw);
	return finishReason ?? fieldsOf(fieldsOf(choices)[0]).finish_reason;
}

function textsOf(item: AgentOutputItem): string[] {
	if (!("role" in item) || item.role !== "assistant") return [];
	return item.content.flatMap((block) => (block.type === "output_text" ? block.text : []));
}
