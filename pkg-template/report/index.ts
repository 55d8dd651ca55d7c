// `secateur/replay`. Nothing here needs Node.

export { limitDetail } from "./budget.ts";
export type { SessionFile } from "./bytes.ts";
export { reportHtml } from "./html.ts";
export { compareSessionPaths } from "./order.ts";
export { isUnused, overviewOf, replay, replayAll } from "./replay.ts";
export { sampleSession } from "./sample.ts";
export type {
	BillParts,
	Explanation,
	Outcome,
	Overview,
	Policy,
	ReplayOptions,
	SessionReplay,
	Skipped,
} from "./types.ts";
