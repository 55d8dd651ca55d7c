import { recallTool } from "../../core/index.ts";
import type { RecalledImage, RecallResult } from "../../core/types.ts";
import { contentOf, type Shown, shownOf } from "../../host/recalled.ts";

type Answer = string | Shown;

/** A tool in the AI SDK's shape, which Mastra takes as it is. */
export function createRecallTool(name: string, recall: (args: unknown) => RecallResult): object {
	const { description, inputSchema } = recallTool({ format: "ai-sdk", name });
	return {
		description,
		// Mastra knows a plain JSON Schema by this field.
		inputSchema: { $schema: "http://json-schema.org/draft-07/schema#", ...inputSchema },
		execute(input: unknown): Answer {
			const shown = shownOf(recall(input));
			return shown.images.length === 0 ? shown.text : shown;
		},
		toModelOutput(answer: Answer) {
			return typeof answer === "string"
				? { type: "text", value: answer }
				: { type: "content", value: contentOf(answer, partOf) };
		},
	};
}

function partOf({ mimeType, data, url }: RecalledImage): object {
	return { type: "media", mediaType: mimeType, data: url ?? data };
}
