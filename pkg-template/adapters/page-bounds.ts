// Carries the model's room from the middleware, which knows it, to the recall tool, which is told only of its call.
// The two can be made apart and shared by many conversations, so the figure travels with each call.

/** A call that never runs leaves its entry behind. */
const MOST_WAITING = 1024;

/** Oldest first. Some providers use one id for every call, and equal calls run in the order in which they came. */
const waiting: { call: string; maxTokens: number }[] = [];

/** Notes a recall that a model has just asked for. */
export function expectRecall(callId: unknown, input: unknown, maxTokens: number): void {
	if (waiting.push({ call: keyOf(callId, input), maxTokens }) > MOST_WAITING) waiting.shift();
}

/** The `maxTokens` for this call, unless it came from a model without our middleware, or in another process. */
export function takeMaxTokens(callId: unknown, input: unknown): number | undefined {
	const call = keyOf(callId, input);
	const index = waiting.findIndex((it) => it.call === call);
	return index < 0 ? undefined : waiting.splice(index, 1)[0]?.maxTokens;
}

/** A model gives its input as JSON text, and the tool gets it decoded. */
function keyOf(callId: unknown, input: unknown): string {
	try {
		return JSON.stringify([callId, typeof input === "string" ? JSON.parse(input) : input]);
	} catch {
		return String(callId);
	}
}
