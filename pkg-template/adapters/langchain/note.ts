import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import type { ModelRequest } from "langchain";
import type { PreparedRequest } from "../../core/request.ts";
import type { Fields } from "../../host/fields.ts";
import type { HostWriter, NoteAnswer, NoteTerms } from "../../notes/writer.ts";
import { outputToolsOf } from "./output-tools.ts";
import { type ModelInUse, modelInUse, unwrapped } from "./providers.ts";
import { usageOf } from "./usage.ts";

/** A chat model that can write the notes. */
export type NoteModel = BaseChatModel;

type RequestFor = (prepared: PreparedRequest<BaseMessage>, receiver: ModelInUse) => ModelRequest;

export function writerOf(
	request: ModelRequest,
	chosen: NoteModel | undefined,
	requestFor: RequestFor,
): HostWriter<BaseMessage> {
	const writer = modelInUse({ ...request, model: chosen ?? request.model });
	const { callbacks, configurable, tool_choice, ...options } = writer.callOptions;
	const hasOutputTools = outputToolsOf(request).length > 0;
	return {
		settings: {
			modelId: writer.id,
			toolChoice: request.toolChoice ?? (hasOutputTools ? "required" : undefined),
			hasSchema: Boolean(request.responseFormat) && !hasOutputTools,
			providerOptions: [options, writer.extraBody],
		},
		write: (prepared, terms, signal) => askForNote(requestFor(prepared, writer), chosen, terms, signal),
	};
}

/**
 * Calls the model as the agent would. The agent's own handler cannot serve, since it keeps its last reply as the
 * agent's. Nor do the run's callbacks, which would stream the note to the user.
 */
async function askForNote(
	request: ModelRequest,
	chosen: NoteModel | undefined,
	terms: NoteTerms,
	signal: AbortSignal,
): Promise<NoteAnswer> {
	// A wrapper cannot bind tools.
	const { model: inner, options } = unwrapped(chosen ?? request.model);
	const model = inner as unknown as BaseChatModel;
	const [agents, writers] = [modelInUse(request), modelInUse({ ...request, model })];
	const settings = { ...options, ...(writers.provider === agents.provider && request.modelSettings) };
	const tools = [...request.tools, ...outputToolsOf(request)];
	const withTools =
		model.bindTools?.(tools, { ...settings, tool_choice: terms.toolChoice ?? request.toolChoice }) ?? model;
	const history = takesRepliesOf(agents, writers) ? request.messages : request.messages.flatMap(inPlainForm);
	const messages = request.systemMessage.text === "" ? history : [request.systemMessage, ...history];

	const config = { signal, callbacks: [], tags: ["nostream"], runName: "secateur-note" };
	const reply = await withTools.invoke(messages, config).catch(async (error) => {
		// Anthropic's SDK refuses, before it sends anything, a large `maxTokens` that is not streamed.
		if (!/streaming is required/i.test(String(error))) throw error;
		let whole = new AIMessageChunk("");
		for await (const chunk of await withTools.stream(messages, config)) whole = whole.concat(chunk);
		return whole;
	});
	const about: Fields = { ...reply.additional_kwargs, ...reply.response_metadata };
	return {
		stopReason: [about.stop_reason, about.stopReason, about.finish_reason, about.finishReason, about.status],
		text: reply.text,
		calledTool: Boolean(reply.tool_calls?.length || reply.invalid_tool_calls?.length),
		usage: usageOf(reply),
	};
}

/** OpenAI has two APIs under one provider's name, and neither takes the other's blocks. */
function takesRepliesOf(agent: ModelInUse, writer: ModelInUse): boolean {
	return writer.provider === agent.provider && (writer.id === agent.id || !writer.provider.endsWith("openai"));
}

/**
 * A reply as its words and calls alone. Given another provider's blocks, LangChain sends some on and drops others,
 * which can leave the empty content that Chat Completions refuses.
 */
function inPlainForm(message: BaseMessage): BaseMessage[] {
	if (!AIMessage.isInstance(message)) return [message];
	const { text, tool_calls = [] } = message;
	return text || tool_calls.length > 0 ? [new AIMessage({ content: text, tool_calls })] : [];
}
