import type { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage, AIMessageChunk, type BaseMessage } from "@langchain/core/messages";
import type { ModelRequest } from "langchain";
import { refuse } from "../../host/options.ts";
import type { WrittenNote } from "../../notes/writer.ts";
import { outputToolsOf } from "./output-tools.ts";
import { type ModelInUse, modelInUse, unwrapped } from "./providers.ts";
import { usageOf } from "./usage.ts";

export type NoteModel = BaseChatModel;

export function checkNoteModel(model: unknown): void {
	if (model !== undefined && !unwrapped(model).model.bindTools) refuse("notes.model", "must be a chat model");
}

/**
 * Calls the model as the agent would. The agent's own handler cannot serve, since it keeps its last reply as the
 * agent's. Nor do the run's callbacks, which would stream the note to the user.
 */
export async function askForNote(
	request: ModelRequest,
	chosen: NoteModel | undefined,
	signal: AbortSignal,
): Promise<WrittenNote> {
	// A wrapper cannot bind tools.
	const { model: inner, options } = unwrapped(chosen ?? request.model);
	const model = inner as unknown as BaseChatModel;
	const [agents, writers] = [modelInUse(request), modelInUse({ ...request, model })];
	const settings = { ...options, ...(writers.provider === agents.provider && request.modelSettings) };
	// A forced call would leave no way to answer in words.
	const choice = request.toolChoice === "none" || request.toolChoice === "auto" ? request.toolChoice : undefined;
	const tools = [...request.tools, ...outputToolsOf(request)];
	const withTools = model.bindTools?.(tools, { ...settings, tool_choice: choice }) ?? model;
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
	return {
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
