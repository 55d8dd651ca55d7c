import { withHistory } from "./bridge/histories.ts";
import { plainOptions } from "./bridge/options.ts";
import { wholeTape } from "./bridge/tape.ts";
import { run } from "./engine.ts";
import type { Format, RecallOptions, RecallResult } from "./types.ts";

// These are types, not interfaces, so that they fit the SDKs' index signatures.

/** The JSON Schema of one argument. */
type Argument<Type> = {
	/** Its JSON type. */
	type: Type;
	/** What the model is told of it. */
	description: string;
};

/** The JSON Schema of the recall tool's arguments. None of them is required. */
export type RecallSchema = {
	/** The arguments are one object. */
	type: "object";
	/** The schema of each argument. */
	properties: {
		/** The id of what was set aside, as the model read it. */
		id: Argument<"string">;
		/** Words to search for. */
		query: Argument<"string">;
		/** Which lines of the original, such as `"120-180"`. */
		lines?: Argument<"string">;
		/** Which page of the answer, from 1. */
		page: Argument<"integer">;
	};
};

/** What every SDK's definition of a tool has. */
type Named = {
	/** What the model calls the tool. */
	name: string;
	/** What the model is told of it. */
	description: string;
};

/** A definition with its schema under `Key`. */
type Definition<Key extends string, Schema = RecallSchema> = Named & Record<Key, Schema>;

/** A tool that you run yourself, in OpenAI's APIs. */
type FunctionTool = {
	/** OpenAI's word for such a tool. */
	type: "function";
};

/** A tool outside OpenAI's strict mode. */
type NotStrict = {
	/** Strict mode would make every argument required. */
	strict: false;
};

/** The schema, with the keywords that the Agents SDK wants of a tool that is not strict. */
type LooseSchema = RecallSchema & {
	/** No argument is required. */
	required: [];
	/** An unknown argument is no error. */
	additionalProperties: true;
};

/** The recall tool's definition in each SDK's own shape, by the name of its format. */
export interface RecallToolShapes {
	/** For pi's tools. Add a `label` and an `execute`. */
	pi: Definition<"parameters">;
	/** For the AI SDK. `recallTools` in `secateur/ai-sdk` gives a tool that is ready to use. */
	"ai-sdk": Definition<"inputSchema">;
	/** For `tools` in Anthropic's Messages API. */
	anthropic: Definition<"input_schema">;
	/** For `tools` in Chat Completions. */
	"openai-chat": FunctionTool & Record<"function", Definition<"parameters">>;
	/** For `tools` in OpenAI's Responses API. */
	"openai-responses": Definition<"parameters"> & FunctionTool & NotStrict;
	/** For Gemini's `functionDeclarations`. */
	gemini: Definition<"parametersJsonSchema">;
	/** For LangChain's `tool`. */
	langchain: Definition<"schema">;
	/** For plain items. */
	items: Definition<"parameters">;
	/** For opencode. */
	opencode: Definition<"parameters">;
	/** For opencode 2. */
	"opencode-2": Definition<"parameters">;
	/** For `tool` in OpenAI's Agents SDK. */
	"openai-agents": Definition<"parameters", LooseSchema> & NotStrict;
	/** For `toolConfig.tools` in Bedrock's Converse API. */
	"bedrock-converse": Record<"toolSpec", Definition<"inputSchema", Record<"json", RecallSchema>>>;
}

/**
 * Gives the definition of the tool with which the model gets back what was set aside. Offer it from the first request,
 * since a change of tools empties the cache. Answer its calls with `recall`, and pass `recall: true` to `prune`.
 *
 * @example
 * import { recallTool } from "secateur";
 *
 * const tools = [recallTool({ format: "anthropic" })];
 */
export function recallTool<F extends Format = "pi">(options?: {
	/** The SDK in whose shape to give it. By default `"pi"`. */
	format?: F | undefined;
	/** What the model calls it. Give `prune` the same as `recall`. By default `"recall_history"`. */
	name?: string | undefined;
}): RecallToolShapes[F] {
	const plain = plainOptions(options);
	return run((wasm) => wasm.recallTool(plain)) as RecallToolShapes[F];
}

/**
 * Answers a call of the recall tool. Give it the whole history that `prune` reads, after any masks of your own: it can
 * show the model whatever it is given.
 *
 * `args` is what the model gave, as an object or as JSON text. Bad arguments are no error: `found` is false, and `text`
 * says what to do.
 *
 * - `{ id }` gives the original, exactly. With `.args` after the id, it gives the call's arguments.
 * - Two ids joined by `..` list all that stands between them.
 * - `{ id, lines }` gives those lines of it, such as `"120-180"`.
 * - `{ query }` gives the passages of the history that match best, and `{ id, query }` those of one original.
 * - `page`, beside any of these, says which page, from 1.
 *
 * @example
 * import { recall } from "secateur";
 *
 * const { text, note } = recall(history, call.input, { format: "anthropic" });
 * const toolResult = note ? `${text}\n\n${note}` : text;
 */
export function recall(history: readonly unknown[], args: unknown, options?: RecallOptions): RecallResult {
	const [tape, plain] = [wholeTape(readable(args)), plainOptions(options)];
	return withHistory(history, "read", (it) => it.recall(tape, plain));
}

function readable(args: unknown): unknown {
	if (typeof args !== "object" || args === null) return args;
	const { id, query, lines, page } = args as Record<string, unknown>;
	const leaf = (value: unknown): unknown => (typeof value === "object" && value !== null ? undefined : value);
	return { id: leaf(id), query: leaf(query), lines: leaf(lines), page: leaf(page) };
}
