export type { RecallEvent, Usage, UsageEvent } from "../host/events.ts";
export type { NoteStore } from "../notes/store.ts";
export { type PruningContext, type PruningOptions, pruningMiddleware } from "./ai-sdk/middleware.ts";
export { recallTools } from "./ai-sdk/tools.ts";
