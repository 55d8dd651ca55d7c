import type { Context } from "../../host/events.ts";
import { type AdapterOptions, checkOptions, refuse } from "../../host/options.ts";
import type { Message } from "./host.ts";
import { NoteFiles } from "./note-files.ts";

export interface PruningContext extends Context {
	model: string;
	provider: string;
	/** The id of opencode's session. */
	conversationId: string;
	/** For a subagent, the id of the session that started it. */
	parentId: string | undefined;
	/** Such as `build`, `explore` or `compaction`. */
	agent: string;
}

/** `notes.model` is a name such as `anthropic/claude-haiku-4-5`. */
export type PruningOptions = AdapterOptions<Message, PruningContext, string>;

/** Checks the options, and gives notes a store that outlasts the process, which opencode.json could not name. */
export function settled(options: PruningOptions): PruningOptions {
	checkOptions("opencode", options);
	if (!options.notes) return options;
	const notes = options.notes === true ? {} : options.notes;
	const isName = typeof notes.model === "string" && notes.model.includes("/");
	if (notes.model !== undefined && !isName)
		refuse("notes.model", 'must be a name such as "anthropic/claude-haiku-4-5"');
	return { ...options, notes: { ...notes, store: notes.store ?? new NoteFiles() } };
}
