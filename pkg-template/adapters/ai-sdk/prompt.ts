import type { LanguageModelMiddleware } from "ai";

// Derived, since `ai` does not export them and its provider package may not be the user's own dependency.
type Call = Parameters<NonNullable<LanguageModelMiddleware["transformParams"]>>[0];
export type Params = Call["params"];
export type PromptMessage = Params["prompt"][number];
export type ProviderModel = Call["model"];
export type Streamed = Awaited<ReturnType<ProviderModel["doStream"]>>;
export type StreamPart = Streamed["stream"] extends ReadableStream<infer Part> ? Part : never;
