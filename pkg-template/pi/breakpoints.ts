// Adds our cache breakpoint to the payload that the host is about to send to Anthropic.
import { markPayload } from "../core/request.ts";
import { isRecord } from "./host.ts";
import type { View } from "./view.ts";

/**
 * A copy of the payload with a breakpoint at the view's anchor, or undefined if the payload is not one we know.
 * `movesMarkerToEnd` is for oh-my-pi, which stops marking the conversation once any extension has a context hook.
 */
export function withBreakpoints(
	payload: unknown,
	view: View | undefined,
	movesMarkerToEnd: boolean,
): object | undefined {
	if (!isRecord(payload) || !Array.isArray(payload.messages) || !payload.messages.every(isRecord)) return undefined;
	const { system, tools, messages, cache_control: onRequest } = payload;
	const anchored = view?.messages.slice(0, (view.report.cacheAnchor ?? -1) + 1) ?? [];
	const options = { onRequest, movesMarkerToEnd, transient: view?.report.transient };
	return { ...payload, messages: markPayload({ system, tools, messages }, anchored, options) };
}
