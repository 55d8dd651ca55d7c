import { withHistory } from "./bridge/histories.ts";
import { plainOptions } from "./bridge/options.ts";
import { wholeTape } from "./bridge/tape.ts";
import { run } from "./engine.ts";
import type { Format, RecallOptions, RecallResult } from "./types.ts";

/** A type, not an interface, so that it fits the SDKs' index signatures. */
export type RecallSchema = {
	type: "object";
	properties: Record<"id" | "query", { type: "string"; description: string }> & {
		lines?: { type: "string"; description: string };
		page: { type: "integer"; description: string };
	};
};

type Named<Rest> = { name: string; description: string } & Rest;

/** The recall tool's definition, in each SDK's own shape. */
export interface RecallToolShapes {
	pi: Named<{ parameters: RecallSchema }>;
	"ai-sdk": Named<{ inputSchema: RecallSchema }>;
	anthropic: Named<{ input_schema: RecallSchema }>;
	"openai-chat": { type: "function"; function: Named<{ parameters: RecallSchema }> };
	"openai-responses": Named<{ type: "function"; parameters: RecallSchema; strict: false }>;
	gemini: Named<{ parametersJsonSchema: RecallSchema }>;
	langchain: Named<{ schema: RecallSchema }>;
	items: Named<{ parameters: RecallSchema }>;
	opencode: Named<{ parameters: RecallSchema }>;
	"opencode-2": Named<{ parameters: RecallSchema }>;
	"openai-agents": Named<{ parameters: RecallSchema & { required: []; additionalProperties: true }; strict: false }>;
	"bedrock-converse": { toolSpec: Named<{ inputSchema: { json: RecallSchema } }> };
}

/** The definition of the tool that `recall` serves. `name` defaults to `recall_history`. */
export function recallTool<F extends Format = "pi">(options?: {
	format?: F | undefined;
	name?: string | undefined;
}): RecallToolShapes[F] {
	const plain = plainOptions(options);
	return run((wasm) => wasm.recallTool(plain)) as RecallToolShapes[F];
}

/**
 * Answers a call of the recall tool from the whole history. `args` is `{ id, query, lines, page }` as the model
 * gave it, or that as JSON text. Bad arguments are no error: the answer says what to do.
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
