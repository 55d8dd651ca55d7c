// What `createExtension` takes.
import { type Model, type PruneOptions, SecateurError } from "../core/index.ts";
import type { Context } from "../host/events.ts";
import { isRecord } from "../host/fields.ts";
import { type AdapterOptions, checkOptions, refuse } from "../host/options.ts";
import { type NotesSetting, problemWithNotes } from "./settings.ts";

/**
 * The options of `createExtension`: those of `prune`, and the listeners that every adapter has. The settings in
 * settings.json override them, and `/secateur` overrides both.
 *
 * `M` is the type that your functions give pi's messages. Their `index`, like those in a report, counts the messages
 * that pruning reads: pi's system prompt first where it is a message, and all the rest as if there had been no commit.
 * After a summary the count starts again. `protect.messages` is then also asked about the older messages, counted from
 * the session's start. What a function throws gives one notice, and pi goes on.
 */
export interface ExtensionOptions<M = unknown>
	extends Omit<PruneOptions<M>, "notes">,
		Pick<AdapterOptions<M, Context>, "onReport" | "onUsage" | "onRecall"> {
	/** By default `pi`, which is the only one that the extension reads. */
	format?: "pi" | undefined;
	/** By default the model in use, with pi's prices for it. An object without an `id` changes only the fields it gives. */
	model?: Model | undefined;
	/** The recall tool's name, or `false` to do without it. By default `recall_history`. */
	recall?: boolean | string | undefined;
	/**
	 * Leaves pi to send and compact as it would alone, and adds no tool. The listeners and `/secateur` say what pruning
	 * would have done. By default `false`.
	 */
	shadow?: boolean | undefined;
	/**
	 * Has a model write down the facts that should outlast a fold. A fold that you ask for gets no note of its own. Off by
	 * default, since each note is one more request.
	 */
	notes?: boolean | NotesSetting | undefined;
}

export function checkExtensionOptions<M>(options: ExtensionOptions<M>): void {
	checkOptions("pi", isRecord(options as unknown) ? { ...options, notes: undefined } : (options as never));
	if ("stampTimes" in options && options.stampTimes !== undefined) {
		refuse("stampTimes", "must be left out: pi's messages have their own times and usage");
	}
	const problem = problemWithNotes(options.notes ?? false);
	if (problem) throw new SecateurError("invalid-option", problem);
}
