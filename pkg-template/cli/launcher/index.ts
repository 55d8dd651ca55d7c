// What `secateur claude` and `secateur codex` share.

export { closingLine, type Saved } from "./closing-line.ts";
export { type LaunchFlags, launchFlags } from "./flags.ts";
export { expectHost, type HostProgram, runHost, stoppingOnSignal } from "./program.ts";
