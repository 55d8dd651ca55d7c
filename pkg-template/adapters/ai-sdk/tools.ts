// The tool is made apart from the middleware, may serve many conversations, and is shown only the stored messages,
// before any mask. So the middleware answers each recall, and the answer travels to the tool inside the call's input.
// The tool's schema takes it out again, before the SDK shows the input to anyone.

import { jsonSchema, type ModelMessage, type Tool, type ToolResultPart } from "ai";
import { recallTool } from "../../core/index.ts";
import type { RecalledImage, RecallResult } from "../../core/types.ts";
import { type Fields, fieldsOf } from "../../host/fields.ts";
import { contentOf, NO_HISTORY, shownOf } from "../../host/recalled.ts";
import type { Params } from "./prompt.ts";

/** A tool's result, as the model gets it. */
type Output = ToolResultPart["output"];
type Part = Extract<Output, { type: "content" }>["value"][number];

/** Marks our tool's schema. Another tool of the same name would store the answer as a part of its input. */
const TAKES_ANSWER = Symbol.for("secateur.takesAnswer");

/**
 * The tool with which the model gets back what was set aside, to spread into `tools`. `pruningMiddleware` answers its
 * calls. With `useChat`, pass the same `tools` to `convertToModelMessages`.
 */
export function recallTools<Name extends string = "recall_history">(
	options: {
		/** What the model calls the tool. Give the middleware the same as `recall`. By default `"recall_history"`. */
		name?: Name | undefined;
	} = {},
): Record<Name, Tool<unknown, Output>> {
	const { name, description, inputSchema } = recallTool({ ...options, format: "ai-sdk" });
	/** By the input object of each call. */
	const answers = new WeakMap<object, unknown>();
	const validate = (input: unknown) => {
		const { secateur, ...value } = fieldsOf(input);
		answers.set(value, secateur);
		return { success: true, value } as const;
	};
	const tool: Tool<unknown, Output> = {
		description,
		inputSchema: jsonSchema(Object.assign(inputSchema, { [TAKES_ANSWER]: true }), { validate }),
		execute: (input, call) => {
			const answer = answers.get(fieldsOf(input)) ?? approvedInput(call.messages, call.toolCallId).secateur;
			const isVersion6 = "experimental_context" in call;
			return outputOf(typeof answer === "string" ? unpacked(answer) : NO_HISTORY, isVersion6);
		},
		toModelOutput: ({ output }) => output,
	};
	return { [name]: tool } as Record<Name, typeof tool>;
}

/** A part of the reply, with its answer if it is a call of our tool. */
export function answered<P>(part: P, { tools }: Params, exchange: { recall(args: unknown): RecallResult }): P {
	const { type, toolName, input } = fieldsOf(part);
	const tool = type === "tool-call" ? tools?.find(({ name }) => name === toolName) : undefined;
	if (!(TAKES_ANSWER in fieldsOf(fieldsOf(tool).inputSchema))) return part;
	let args: Fields;
	try {
		args = fieldsOf(JSON.parse(String(input).trim() || "{}"));
	} catch {
		// The SDK tells the model of an input that is no JSON.
		return part;
	}
	return { ...part, input: JSON.stringify({ ...args, secateur: packed(exchange.recall(args)) }) };
}

/** In base64, since earlier middleware that puts masked values back into a call's input must not find any here. */
const packed = (answer: RecallResult): string => btoa(encodeURIComponent(JSON.stringify(answer)));
const unpacked = (text: string): RecallResult => JSON.parse(decodeURIComponent(atob(text)));

/** A call that waited for approval runs in a later process. The SDK has then stored its input as the schema got it. */
function approvedInput(messages: ModelMessage[], callId: string): Fields {
	const parts = [messages.findLast(({ role }) => role === "assistant")?.content].flat().map(fieldsOf);
	const request = parts.findLast(({ type, toolCallId }) => type === "tool-approval-request" && toolCallId === callId);
	return fieldsOf(request?.inputSchemaInput);
}

function outputOf(result: RecallResult, isVersion6: boolean): Output {
	const value = contentOf(shownOf(result), (image) => partOf(image, isVersion6));
	return typeof value === "string" ? { type: result.found ? "text" : "error-text", value } : { type: "content", value };
}

function partOf({ mimeType: mediaType, data = "", url }: RecalledImage, isVersion6: boolean): Part {
	const kind = mediaType.startsWith("image") ? "image" : "file";
	// The newer form has a `URL` object, which would not survive the history being saved as JSON.
	if (url) return { type: `${kind}-url`, url, mediaType };
	return isVersion6
		? { type: `${kind}-data`, data, mediaType }
		: { type: "file", mediaType, data: { type: "data", data } };
}
