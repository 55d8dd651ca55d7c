import { jsonSchema, type Tool } from "ai";
import { recallTool } from "../../core/index.ts";
import type { RecalledImage } from "../../core/types.ts";
import { fieldsOf } from "../../host/fields.ts";
import { answerRecall } from "../../host/recalled.ts";
import { takeRecallSetting } from "../expected-recalls.ts";
import { filePart, type Output, outputOf, type Part } from "./recall.ts";

const format = "ai-sdk";

/** The recall tool, to spread into `tools`. If you name it, give the middleware that name as `recall`. */
export function recallTools<Name extends string = "recall_history">(
	options: { name?: Name | undefined } = {},
): Record<Name, Tool<unknown, Output>> {
	const { name, description, inputSchema } = recallTool({ ...options, format });
	const tool: Tool<unknown, Output> = {
		description,
		inputSchema: jsonSchema(inputSchema),
		execute: (input, call) => {
			const isVersion6 = "experimental_context" in call;
			const setting = takeRecallSetting(call.toolCallId, input);
			const maxTokens = setting?.maxTokens;
			const output = outputOf(
				answerRecall(call.messages, input, format, setting),
				isVersion6 ? legacyPart : storedPart,
			);
			if (output.type !== "error-text" || !fieldsOf(input).id || maxTokens === undefined) return output;
			// `answerMissedRecalls` tries again on every later request, and must come to the same page each time.
			return { ...output, providerOptions: { secateur: { maxTokens } } };
		},
		toModelOutput: ({ output }) => output,
	};
	return { [name]: tool } as Record<Name, typeof tool>;
}

/** A `URL` object would not survive the history being saved as JSON. */
function storedPart(image: RecalledImage): Part {
	return image.url ? legacyPart(image) : filePart(image);
}

function legacyPart({ mimeType, data = "", url }: RecalledImage): Part {
	const kind = mimeType.startsWith("image") ? "image" : "file";
	return url ? { type: `${kind}-url`, url, mediaType: mimeType } : { type: `${kind}-data`, data, mediaType: mimeType };
}
