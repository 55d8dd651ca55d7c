export type { RecallEvent, Usage, UsageEvent } from "../host/events.ts";
export type { NoteStore } from "../notes/store.ts";
export type { PruningContext, PruningProcessor } from "./mastra/host.ts";
export { type PruningOptions, pruningProcessor } from "./mastra/processor.ts";
