export type { RecallEvent, Usage, UsageEvent } from "../host/events.ts";
export type { NoteStore } from "../notes/store.ts";
export type { PruningContext, PruningOptions } from "./opencode/options.ts";
export { createPlugin, default, type PluginModule } from "./opencode/plugin.ts";
