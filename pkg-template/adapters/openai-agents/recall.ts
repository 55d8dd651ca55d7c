import {
	type AgentInputItem,
	type AgentOutputItem,
	type FunctionCallResultItem,
	type RunContext,
	type Tool,
	type ToolOutputFileContent,
	type ToolOutputImage,
	tool,
} from "@openai/agents";
import { recallTool } from "../../core/index.ts";
import type { RecalledImage } from "../../core/types.ts";
import type { Exchange } from "../../host/exchange.ts";
import { answerRecall, liftImages, RECALLED_IMAGES, shownOf } from "../../host/recalled.ts";
import { type RecallSetting, takeRecallSetting } from "../expected-recalls.ts";
import type { PruningContext } from "./run.ts";

const format = "openai-agents";

/** The name under which each run offers the tool. */
const offers = new WeakMap<RunContext<unknown>, string | undefined>();
/** A tool is not given the history, so each expected call has that of the request which it answers. */
const histories = new WeakMap<RecallSetting, AgentInputItem[]>();

/**
 * The recall tool, to spread into the `tools` of an agent that the runner cannot give it to: one that is used as a tool,
 * or whose `RunState` is restored from a string. If you name it, give the runner that name as `recall`.
 */
export function recallTools<Context = unknown>(options: { name?: string | undefined } = {}): Tool<Context>[] {
	return [createTool(options.name, () => true)];
}

/** The tool that the runner adds to an agent. Only a run that offers it has it. */
export function offeredRecallTool(name: string): Tool<unknown> {
	return createTool(name, (runContext) => offers.get(runContext) === name);
}

export function offerRecall(runContext: RunContext<unknown>, name: string | undefined): void {
	offers.set(runContext, name);
}

export function expectRecalls(
	exchange: Exchange<AgentInputItem, PruningContext>,
	reply: AgentOutputItem[],
	history: AgentInputItem[],
): void {
	histories.set(exchange.recallSetting, history);
	for (const item of reply) if (item.type === "function_call") exchange.sawCall(item.name, item.callId, item.arguments);
}

function createTool<Context>(
	name: string | undefined,
	isEnabled: (runContext: RunContext<unknown>) => boolean,
): Tool<Context> {
	const { parameters, ...definition } = recallTool({ format, name });
	return tool<typeof parameters, Context>({
		...definition,
		parameters,
		isEnabled: ({ runContext }) => isEnabled(runContext),
		execute: (input: unknown, _, details) => {
			const setting = takeRecallSetting(details?.toolCall?.callId, input);
			const history = setting && histories.get(setting);
			if (!history) return "This call could not reach the history. If you still need it, call again.";
			const { text, images } = shownOf(answerRecall(history, input, format, setting));
			return images.length === 0 ? text : [...(text ? [{ type: "text", text }] : []), ...images.map(outputOf)];
		},
	});
}

function outputOf({ mimeType, data = "", url }: RecalledImage): ToolOutputImage | ToolOutputFileContent {
	if (mimeType.startsWith("image")) return { type: "image", image: url ?? `data:${mimeType};base64,${data}` };
	return { type: "file", file: url ? { url } : { data, mediaType: mimeType, filename: "recalled" } };
}

type Block = Extract<FunctionCallResultItem["output"], unknown[]>[number];

/** In Chat Completions a result holds only text. */
export function withImagesShown(items: AgentInputItem[], name: string | undefined): AgentInputItem[] {
	return liftImages<AgentInputItem, Block>(items, {
		isResult: (item) => item?.type === "function_call_result",
		take: (item, images) => {
			if (item.type !== "function_call_result" || item.name !== name || !Array.isArray(item.output)) return item;
			images.push(...item.output.filter((block) => block.type !== "input_text"));
			const texts = item.output.flatMap((block) => (block.type === "input_text" ? block.text : []));
			return { ...item, output: texts.join("\n") || RECALLED_IMAGES };
		},
		show: (images) => ({ role: "user", content: [{ type: "input_text", text: RECALLED_IMAGES }, ...images] }),
	});
}
