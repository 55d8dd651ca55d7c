import type { MissingNotes } from "generated:types";
import { optionsWithAnswers } from "./bridge/callbacks.ts";
import { withHistory } from "./bridge/histories.ts";
import { materialise } from "./bridge/patch.ts";
import { wholeTape } from "./bridge/tape.ts";
import type { NoteRequest, PruneOptions } from "./types.ts";

/**
 * The request that asks a model for a note, if a fold is near and `options.notes` lacks its note. It is what
 * `prune` sends with the same options, and one more user message. Store the answer under `key` and pass it in `notes`.
 */
export function noteRequest<M>(history: readonly M[], options?: PruneOptions<NoInfer<M>>): NoteRequest<M> | undefined {
	const plain = optionsWithAnswers(history, options);
	const { outputs, missingNotes } = withHistory(history, "prune", (it) =>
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

/** Every key under which this history could have a note. */
export function noteKeys<M>(history: readonly M[], options: PruneOptions<M>): string[] {
	const plain = optionsWithAnswers(history, options);
	return withHistory(history, "prune", (it) => it.noteKeys(plain));
}
