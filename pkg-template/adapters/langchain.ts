export type { RecallEvent, Usage, UsageEvent } from "../host/events.ts";
export type { NoteStore } from "../notes/store.ts";
export { type PruningContext, type PruningOptions, pruningMiddleware } from "./langchain/middleware.ts";
