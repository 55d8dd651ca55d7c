// `secateur/replay`. Nothing here needs Node.

export type { SessionFile } from "./bytes.ts";
export { reportHtml } from "./html.ts";
export { isUnused, replay } from "./replay.ts";
export { sampleSession } from "./sample.ts";
export type { Outcome, Policy, ReplayOptions, SessionReplay } from "./types.ts";
