import type { MissingNotes, NoteKeys, NoteTerms, WriterSettings } from "generated:types";
import { SKIPPING, withOptions } from "./bridge/callbacks.ts";
import { materialise } from "./bridge/patch.ts";
import { jsonTape, wholeTape } from "./bridge/tape.ts";
import { run } from "./engine.ts";
import type { NoteRequest, PruneOptions } from "./types.ts";

export type { NoteKeys, NoteTerms, WriterSettings };

/**
 * Gives a request that asks a model to write down what should outlast the next fold, or `undefined` if no note is
 * wanted now. Call it beside `prune`, with the same options. Store the answer under `key`, and pass it in `notes` from
 * then on.
 */
export function noteRequest<M>(history: readonly M[], options?: PruneOptions<NoInfer<M>>): NoteRequest<M> | undefined {
	const { outputs, missingNotes } = withOptions(history, "prune", options, (it, plain) =>
		it.prepare(wholeTape(null, null), plain, { listsMissingNotes: true }),
	);
	if (!missingNotes?.open) return undefined;
	const sent = outputs.map((output) => materialise(output, history));
	return noteRequestBeside(sent, missingNotes.open, history);
}

export function noteRequestBeside<M>(
	sent: readonly M[],
	{ key, last, replacesLast }: NonNullable<MissingNotes["open"]>,
	history: readonly M[],
): NoteRequest<M> {
	return { key, messages: [...(replacesLast ? sent.slice(0, -1) : sent), materialise(last, history)] };
}

/** `scope` is the conversation's own id, or else what is sent beside the messages. A store of its own needs none. */
export function noteKeys<M>(history: readonly M[], options: PruneOptions<M>, scope: unknown): NoteKeys {
	const tape = jsonTape(scope);
	return withOptions(history, "prune", options, (it, plain) => it.noteKeys(tape, plain), SKIPPING);
}

/** It throws if no note can be asked for without the provider doing something. */
export function noteTerms(settings: WriterSettings): NoteTerms {
	const tape = jsonTape(settings);
	const terms = run((wasm) => wasm.noteTerms(tape));
	if (typeof terms === "string") throw new Error(terms);
	return terms;
}
