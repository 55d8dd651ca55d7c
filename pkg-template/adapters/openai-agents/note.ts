import type { AgentOutputItem, Model, ModelRequest } from "@openai/agents";
import { noteOutputTokens, type WrittenNote } from "../../notes/writer.ts";
import { usageOf } from "./usage.ts";

/** Asks for a note as the agent's own request is made, streamed or not, since some providers take only one way. */
export async function askForNote(
	model: Model,
	agentsRequest: ModelRequest,
	{ signal, streams }: { signal: AbortSignal; streams: boolean },
): Promise<WrittenNote> {
	const { toolChoice, maxTokens } = agentsRequest.modelSettings;
	// A forced call or a schema would leave no way to answer in words.
	const isForced = toolChoice !== undefined && toolChoice !== "none";
	const modelSettings = {
		...agentsRequest.modelSettings,
		...(isForced && { toolChoice: "auto" }),
		maxTokens: noteOutputTokens(maxTokens),
	};
	const request: ModelRequest = { ...agentsRequest, modelSettings, outputType: "text", signal };
	const { output, usage } = await (streams ? streamedReply(model, request) : model.getResponse(request));
	const calledTool = output.some(({ type }) => type?.endsWith("_call"));
	return { text: output.flatMap(textsOf).join(""), calledTool, usage: usageOf(usage) };
}

async function streamedReply(model: Model, request: ModelRequest) {
	let reply: { output: AgentOutputItem[]; usage: unknown } | undefined;
	for await (const event of model.getStreamedResponse(request)) {
		if (event.type === "response_done") reply = event.response;
	}
	if (!reply) throw new Error("the stream ended with no reply");
	return reply;
}

function textsOf(item: AgentOutputItem): string[] {
	if (!("role" in item) || item.role !== "assistant") return [];
	return item.content.flatMap((block) => (block.type === "output_text" ? block.text : []));
}
