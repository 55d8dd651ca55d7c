// Carries what the middleware knows of a request to the recall tool, which is told only of its call.
// The two can be made apart and shared by many conversations, so that knowledge travels with each call.

/** A call that never runs leaves its entry behind. */
const MOST_WAITING = 1024;

export interface RecallSetting {
	/** The largest page that the next request can hold whole. */
	maxTokens: number | undefined;
	onRecall(args: unknown, found: boolean): void;
}

/** Oldest first. Some providers use one id for every call, and equal calls run in the order in which they came. */
const waiting: { call: string; setting: RecallSetting }[] = [];

/** Notes a recall that a model has just asked for. */
export function expectRecall(callId: unknown, input: unknown, setting: RecallSetting): void {
	if (waiting.push({ call: keyOf(callId, input), setting }) > MOST_WAITING) waiting.shift();
}

/** The setting for this call, unless it came from a model without our middleware, or in another process. */
export function takeRecallSetting(callId: unknown, input: unknown): RecallSetting | undefined {
	const call = keyOf(callId, input);
	const index = waiting.findIndex((it) => it.call === call);
	return index < 0 ? undefined : waiting.splice(index, 1)[0]?.setting;
}

/** A model gives its input as JSON text, and the tool gets it decoded. */
function keyOf(callId: unknown, input: unknown): string {
	try {
		return JSON.stringify([callId, typeof input === "string" ? JSON.parse(input) : input]);
	} catch {
		return String(callId);
	}
}
