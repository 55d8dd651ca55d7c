export type { NoteStore } from "../notes/store.ts";
export type { RecallEvent, Usage, UsageEvent } from "./events.ts";
export { type PruningContext, type PruningOptions, pruningMiddleware } from "./langchain/middleware.ts";
