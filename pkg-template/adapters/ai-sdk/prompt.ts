import type { LanguageModelMiddleware } from "ai";

// Derived, since `ai` does not export them and its provider package may not be the user's own dependency.
/** What the AI SDK hands to middleware. */
type Call = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0];
/** The prompt, tools and settings of one request. */
export type Params = Call["params"];
/** One message of the prompt that middleware sees. */
export type PromptMessage = Params["prompt"][number];
export type ProviderModel = Call["model"];
export type Streamed = Awaited<ReturnType<ProviderModel["doStream"]>>;
export type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;
