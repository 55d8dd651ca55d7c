export type { RecallEvent, Usage, UsageEvent } from "../host/events.ts";
export type { NoteStore } from "../notes/store.ts";
export { recallTools } from "./openai-agents/recall.ts";
export type { PruningContext } from "./openai-agents/run.ts";
export { type PruningOptions, pruningRunner } from "./openai-agents/runner.ts";
