// A whole request, for the hosts that we wire ourselves: the adapters and pi. `src/request/` has the logic.

import type { Observed, PayloadOptions, Prepared, Unreadable } from "generated:types";
import { SKIPPING, withOptions } from "./bridge/callbacks.ts";
import { withHistory } from "./bridge/histories.ts";
import { plainOptions } from "./bridge/options.ts";
import { materialise } from "./bridge/patch.ts";
import { jsonTape } from "./bridge/tape.ts";
import { noteRequestBeside } from "./notes.ts";
import type { DigestOptions, NoteRequest, PruneOptions, Warning } from "./types.ts";

export type { MarkerOptions, Observed, Provider } from "generated:types";

export interface Request<M> {
	/** Left out where the system prompt stands among the messages. */
	system?: unknown;
	tools?: unknown;
	messages: readonly M[];
}

export interface PreparedRequest<M> extends Omit<Prepared, "outputs"> {
	messages: M[];
	/** Only with `listsMissingNotes`. It has the same cache markers as `messages`. */
	noteRequest: NoteRequest<M> | undefined;
}

/**
 * Weighs, prunes and marks a request. If a message cannot be read, it gives the last request that could be pruned and
 * the messages since, with the warning `prune-failed`.
 */
export function prepare<M>(
	request: Request<M>,
	options: PruneOptions<M>,
	host: Omit<Observed, "isLive" | "unreadable"> = {},
): PreparedRequest<M> {
	let unreadable: Unreadable | undefined;
	const onUnreadable = (index: number, error: Error): void => {
		if (!unreadable || index < unreadable.index) unreadable = { index, cause: error.message };
	};
	const skipped: Warning[] = [];
	const onSkipped = ({ message }: Error): void => void skipped.push({ code: "callback-failed", message });
	const [tape, plainHost] = [jsonTape(request.system, request.tools), plainOptions(host)];
	const { outputs, ...prepared } = withOptions(
		request.messages,
		"prune",
		options,
		(history, plain) => history.prepare(tape, plain, { ...plainHost, isLive: true, unreadable }),
		{ onUnreadable, onSkipped },
	);
	prepared.report.warnings.push(...skipped);
	const messages = outputs.map((output) => materialise(output, request.messages));
	const open = prepared.missingNotes?.open;
	return { ...prepared, messages, noteRequest: open ? noteRequestBeside(messages, open, request.messages) : undefined };
}

/** The messages of an Anthropic payload, with a breakpoint where the pi messages in `anchored` end. */
export function markPayload<M>(
	payload: Request<M>,
	anchored: readonly unknown[],
	options: Omit<PayloadOptions, "anchor">,
): M[] {
	const anchor = withHistory(anchored, "read", (history) => history.landmarkAtEnd());
	const [tape, plain] = [jsonTape(payload.system, payload.tools), plainOptions({ ...options, anchor })];
	const outputs = withHistory(payload.messages, "mark", (history) => history.markPayload(tape, plain));
	return outputs.map((output) => materialise(output, payload.messages));
}

/** The indexes of the messages that show a file as the model last saw it. `spellings` are the ways to write its path. */
export function fileCopies(
	messages: readonly unknown[],
	spellings: string[],
	options: Pick<DigestOptions, "format" | "tools">,
): number[] {
	const paths = spellings.join("\n");
	return withOptions(messages, "read", options, (history, plain) => [...history.fileCopies(paths, plain)], SKIPPING);
}
