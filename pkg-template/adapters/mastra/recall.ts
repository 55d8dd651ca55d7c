import { recallTool } from "../../core/index.ts";
import type { RecalledImage } from "../../core/types.ts";
import { answerRecall, shownOf } from "../../host/recalled.ts";
import type { RecallSetting } from "../expected-recalls.ts";

const format = "ai-sdk";

/** Mastra gives a tool no earlier turns, so each step's tool reads the request of that step, as it was before pruning. */
export interface SeenRequest {
	prompt?: readonly unknown[];
	setting?: RecallSetting | undefined;
}

type Answer = string | ReturnType<typeof shownOf>;

/** A tool in the AI SDK's shape, which Mastra takes as it is. */
export function createRecallTool(name: string, seen: SeenRequest): object {
	const { description, inputSchema } = recallTool({ format, name });
	return {
		description,
		// Mastra knows a plain JSON Schema by this field.
		inputSchema: { $schema: "http://json-schema.org/draft-07/schema#", ...inputSchema },
		execute(input: unknown): Answer {
			if (!seen.prompt) return "The run was interrupted before this could be answered. Make the same call again.";
			const shown = shownOf(answerRecall(seen.prompt, input, format, seen.setting));
			return shown.images.length === 0 ? shown.text : shown;
		},
		toModelOutput(answer: Answer) {
			if (typeof answer === "string") return { type: "text", value: answer };
			const { text, images } = answer;
			return { type: "content", value: [...(text ? [{ type: "text", text }] : []), ...images.map(partOf)] };
		},
	};
}

function partOf({ mimeType, data, url }: RecalledImage): object {
	return { type: "media", mediaType: mimeType, data: url ?? data };
}
