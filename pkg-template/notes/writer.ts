// What an adapter gives so that a note can be written in its host.

import type { PreparedRequest } from "../core/request.ts";
import type { Usage } from "../host/events.ts";
import type { NoteAnswer } from "./keeper.ts";

/** The bounds on what a writer may spend on its answer, thinking included. */
const LEAST_NOTE_OUTPUT_TOKENS = 2048;
const MOST_NOTE_OUTPUT_TOKENS = 4096;

/** The agent's own cap may be all that its model allows, or too small for a note. */
export function noteOutputTokens(agentsCap: number = MOST_NOTE_OUTPUT_TOKENS): number {
	return Math.min(Math.max(agentsCap, LEAST_NOTE_OUTPUT_TOKENS), MOST_NOTE_OUTPUT_TOKENS);
}

export interface WrittenNote extends NoteAnswer {
	usage: Usage | undefined;
}

export interface HostWriter<M> {
	/** The id of the model that writes, in the same form as the context's `model`. */
	modelId: string | undefined;
	/** The agent's request has a response schema. That would leave no way to answer in words, so the note's has none. */
	dropsSchema?: boolean;
	/** Sends the request. All else must be as in the agent's own, tools included, or it misses the cache. */
	write(request: PreparedRequest<M>, signal: AbortSignal): PromiseLike<WrittenNote>;
}
