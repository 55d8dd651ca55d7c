// pi ends a summary with the files that were read and changed. It carries those lists from one of its own summaries to
// the next, but not past a commit or a cut, so they are gathered again from the originals.
import { blocksOf, type Call, type FileLists, type Message } from "./host.ts";

const LIST_OF_TOOL = new Map<unknown, keyof FileLists>([
	["read", "read"],
	["write", "written"],
	["edit", "edited"],
]);
/** oh-my-pi's `read` takes a choice of lines after the path, such as `a.ts:10-20`. */
const LINE_CHOICE = /(:([-L]?\d[-+.,L\d]*|raw|conflicts|img)){1,2}$/i;

export function addToFileLists(lists: FileLists, messages: Message[], pathsChooseLines: boolean): void {
	for (const { name, arguments: given } of messages.flatMap(callsIn)) {
		const list = LIST_OF_TOOL.get(name);
		if (!list || typeof given?.path !== "string" || !given.path) continue;
		lists[list].add(list === "read" && pathsChooseLines ? given.path.replace(LINE_CHOICE, "") : given.path);
	}
}

/** The calls that a script made are recorded on its result. */
const callsIn = (message: Message): Call[] =>
	message.nestedCalls?.calls ?? blocksOf(message).filter(({ type }) => type === "toolCall");
