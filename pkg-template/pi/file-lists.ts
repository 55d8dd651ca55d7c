// pi ends a summary with the files that were read and changed. It carries those lists from one of its own summaries to
// the next, but not past a commit or a cut, so they are gathered again from the originals.
import { blocksOf, type FileLists, type PiBlock, type PiMessage } from "./host.ts";

const LIST_OF_TOOL = new Map<unknown, keyof FileLists>([
	["read", "read"],
	["write", "written"],
	["edit", "edited"],
]);
/** oh-my-pi's `read` takes a choice of lines after the path, such as `a.ts:10-20`. */
const LINE_CHOICE = /(:([-L]?\d[-+.,L\d]*|raw|conflicts|img)){1,2}$/i;

/** Each file that a call names, with its list. */
export function filesIn(messages: PiMessage[], pathsChooseLines: boolean): [keyof FileLists, string][] {
	return messages.flatMap(callsIn).flatMap(({ name, arguments: given }): [keyof FileLists, string][] => {
		const list = LIST_OF_TOOL.get(name);
		if (!list || typeof given?.path !== "string" || !given.path) return [];
		return [[list, list === "read" && pathsChooseLines ? given.path.replace(LINE_CHOICE, "") : given.path]];
	});
}

/** The calls that a script made are recorded on its result. */
const callsIn = (message: PiMessage): PiBlock[] =>
	message.nestedCalls?.calls ?? blocksOf(message).filter(({ type }) => type === "toolCall");
