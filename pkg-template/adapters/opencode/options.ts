import type { Model } from "../../core/types.ts";
import type { Context } from "../../host/events.ts";
import { type Fields, fieldsOf, isRecord } from "../../host/fields.ts";
import { type AdapterOptions, checkOptions, joinedTools, type NotesOptions, refuse } from "../../host/options.ts";
import type { Message } from "./host.ts";
import { NoteFiles } from "./note-files.ts";

/** Which request a listener is told of. */
export interface PruningContext extends Context {
	/** The provider's own id for the model, such as `claude-sonnet-4-5`. */
	model: string;
	/** opencode's id for the provider, such as `anthropic`. */
	provider: string;
	/** The id of opencode's session. */
	conversationId: string;
	/** For a subagent, the id of the session that started it. */
	parentId: string | undefined;
	/** Such as `build`, `explore` or `compaction`. */
	agent: string;
}

/**
 * The options of `createPlugin`, and of the plugin's entry in opencode.json. `/secateur` overrides `preset` for one session.
 *
 * In both versions of opencode the options that are functions of a message get it as `{ info, parts }`, where a reply
 * holds its calls' results. Their `index` counts those messages, from the last compaction on.
 */
export interface PruningOptions extends Omit<AdapterOptions<Message, PruningContext, string>, "stampTimes"> {
	/** By default the session's model, with opencode's prices for it. An object without an `id` changes only the fields it gives. */
	model?: Model | undefined;
	/** The recall tool's name, or `false` to do without it. By default `recall_history`, for each agent that is allowed it. */
	recall?: boolean | string | undefined;
	/**
	 * Has a model write down the facts that should outlast a fold. A fold that you ask for gets no note of its own. Off by
	 * default, since each note is one more request. Here `notes.model` is a name such as `anthropic/claude-haiku-4-5`, and
	 * by default notes are kept as files beside opencode's sessions.
	 */
	notes?: boolean | NotesOptions<string> | undefined;
}

/** These are joined field by field, so that opencode.json does not wipe out a function that it could not hold. */
const JOINED_OPTIONS = ["protect", "limits", "sections", "notes"];

/** Lays the options in opencode.json over those in code. */
export function overlaid(options: PruningOptions, configured: Fields | undefined): PruningOptions {
	if (!configured) return options;
	// Joining would hide a value of the wrong type.
	for (const given of [options, configured]) checkOptions("opencode", given);
	const joined = JOINED_OPTIONS.flatMap((name) => {
		const [under, over] = [fieldsOf(options)[name], configured[name]];
		return isRecord(under) && isRecord(over) ? [[name, { ...under, ...over }]] : [];
	});
	const tools = joinedTools(options.tools ?? {}, (configured as PruningOptions).tools ?? {});
	return { ...options, ...configured, ...Object.fromEntries(joined), tools };
}

/** Checks the options, and gives notes a store that outlasts the process, which opencode.json could not name. */
export function settled(options: PruningOptions): PruningOptions {
	checkOptions("opencode", options);
	if (fieldsOf(options).stampTimes !== undefined) {
		refuse("stampTimes", "must be left out: opencode's messages have their own times and usage");
	}
	if (!options.notes) return options;
	const notes = options.notes === true ? {} : options.notes;
	const isName = typeof notes.model === "string" && notes.model.includes("/");
	if (notes.model !== undefined && !isName)
		refuse("notes.model", 'must be a name such as "anthropic/claude-haiku-4-5"');
	const store = notes.store ?? (({ conversationId }: Context) => new NoteFiles(String(conversationId)));
	return { ...options, notes: { ...notes, store } };
}
