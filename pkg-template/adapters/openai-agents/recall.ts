import {
	type AgentInputItem,
	type AgentOutputItem,
	type FunctionCallResultItem,
	type ModelRequest,
	type RunContext,
	type Tool,
	type ToolOutputFileContent,
	type ToolOutputImage,
	tool,
} from "@openai/agents";
import { recallTool } from "../../core/index.ts";
import type { RecalledImage } from "../../core/types.ts";
import type { Exchange } from "../../host/exchange.ts";
import { fieldsOf } from "../../host/fields.ts";
import { contentOf, liftImages, NO_HISTORY, RECALLED_IMAGES, shownOf, urlOf } from "../../host/recalled.ts";
import type { AnyAgent } from "./agents.ts";
import { type PruningContext, type Run, runIn } from "./run.ts";

type Offer = (name: string, agent: AnyAgent) => boolean;

/** Whether a run offers the tool of that name to an agent. */
const offers = new WeakMap<RunContext<unknown>, Offer>();
/** The schemas of the tools that a runner has added, as against those that the user has listed. */
const addedSchemas = new WeakSet<object>();

/**
 * The recall tool, to spread into the `tools` of an agent that the runner cannot give it to: one that is used as a tool,
 * or whose `RunState` is restored from a string. If you name it, give the runner that name as `recall`.
 */
export function recallTools<Context = unknown>(
	options: {
		/** What the model calls the tool. Give the runner the same as `recall`. By default `"recall_history"`. */
		name?: string | undefined;
	} = {},
): Tool<Context>[] {
	return [createTool(options.name, () => true)];
}

/** The tool that the runner adds to an agent. Only a run that offers it has it. */
export function offeredRecallTool(name: string): Tool<unknown> {
	const added = createTool(name, (runContext, agent) => offers.get(runContext)?.(name, agent) ?? false);
	addedSchemas.add(added.parameters);
	return added;
}

export function offerRecall(runContext: RunContext<unknown>, offer: Offer): void {
	offers.set(runContext, offer);
}

/** Only the request shows whether an agent has tools of its own just now, or leaves them to a stored prompt. */
export function withoutNeedlessRecall(request: ModelRequest, { pruner }: Run): ModelRequest {
	const tools = request.tools.filter((tool) => tool.type !== "function" || !addedSchemas.has(tool.parameters));
	const hasTools = tools.length + request.handoffs.length > 0;
	return pruner.addsRecallTo({ hasTools, needsOwnCall: false }) ? request : { ...request, tools };
}

/** Leaves the exchange with the run, for each recall in its reply. */
export function expectRecalls(run: Run, exchange: Exchange<AgentInputItem, PruningContext>, reply: AgentOutputItem[]) {
	for (const [index, item] of reply.entries()) {
		if (item.type !== "function_call" || item.name !== run.pruner.recallName) continue;
		// Some providers give every call the same id, and the subagents of one run can work side by side.
		let { callId } = item;
		while (run.recalls.has(callId)) callId += "1";
		if (callId !== item.callId) reply[index] = { ...item, callId };
		run.recalls.set(callId, exchange);
	}
}

function createTool<Context>(
	name: string | undefined,
	isEnabled: (runContext: RunContext<unknown>, agent: AnyAgent) => boolean,
) {
	const { parameters, ...definition } = recallTool({ format: "openai-agents", name });
	return tool<typeof parameters, Context>({
		...definition,
		parameters,
		isEnabled: ({ runContext, agent }) => isEnabled(runContext, agent),
		execute: (input: unknown, _, details) => {
			const recalls = runOf(details)?.recalls;
			const callId = details?.toolCall?.callId ?? "";
			const shown = shownOf(recalls?.get(callId)?.recall(input) ?? NO_HISTORY);
			recalls?.delete(callId);
			return contentOf(shown, outputOf);
		},
	});
}

/** The SDK gives a tool the config of the runner that calls it, under a hidden key that differs between its releases. */
function runOf(details: object = {}): Run | undefined {
	const configs = Reflect.ownKeys(details).map((key) => fieldsOf(Reflect.get(details, key)));
	return configs.map((config) => runIn(config.modelProvider)).find(Boolean);
}

function outputOf(image: RecalledImage): ToolOutputImage | ToolOutputFileContent {
	const { mimeType, data = "", url } = image;
	if (mimeType.startsWith("image")) return { type: "image", image: urlOf(image) };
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
