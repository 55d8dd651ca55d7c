// What a host gives so that a note can be written in it.

import type { NoteTerms, WriterSettings } from "../core/notes.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { Usage } from "../host/events.ts";

export type { NoteTerms };

export interface HostWriter<M> {
	/** What the writer would be sent if nothing were changed. `tools` and `isAgents` default to what the request says. */
	settings: WriterSettings;
	/** Sends the request. Beyond the `terms`, all must be as in the agent's own, or it misses the cache. It runs no tool. */
	write(request: PreparedRequest<M>, terms: NoteTerms, signal: AbortSignal): PromiseLike<NoteAnswer>;
}

export interface NoteAnswer {
	text: string;
	/** A model that calls a tool has gone on with the task, so its text is no note. */
	calledTool: boolean;
	/** Why the model stopped, in the host's or the provider's words. */
	stopReason: unknown;
	usage: Usage | undefined;
}

const CUT_OFF = /length|max_?(output_?)?tokens|context_window|incomplete|filter|refusal|safety|pause|abort/i;
const WHOLE_SENTENCES = /^.*(\n|[.!?](?=\s)|[。！？])/s;

/** The note in an answer. It throws if there is none. */
export function noteIn({ text, calledTool, stopReason }: NoteAnswer): string {
	if (calledTool) throw new Error("the writer called a tool");
	const isCut = CUT_OFF.test(JSON.stringify(stopReason ?? ""));
	// The end of a sentence can change its meaning: "the timeout is 30" may have been going to say 300.
	const whole = isCut ? (WHOLE_SENTENCES.exec(text)?.[0].trimEnd() ?? "") : text;
	if (whole.trim() === "") throw new Error(isCut ? "the writer was cut off" : "the writer gave no text");
	return isCut ? `${whole} […]` : whole;
}
