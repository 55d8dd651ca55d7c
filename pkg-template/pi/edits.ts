// What to do when one extension edits a stored message that another's hook has masked, and the hook will not see it again.

import { isDeepStrictEqual } from "node:util";
import { blocksOf, type PiBlock, type PiMessage, textOf } from "./host.ts";

const LEFT_OUT = "[Left out: an edit that another extension's hook has not checked.]";

/**
 * Neither version is safe alone: the edit may repeat what the hook hid, and the hook's may hold what the edit took out.
 * So unless the hook only added to the message, just those lines and blocks of the edit stay that its version has too.
 */
export function editedUnderMask(stored: PiMessage, masked: PiMessage, edit: Pick<PiMessage, "content">): PiMessage {
	const [maskedText, maskedBlocks] = [textOf(masked), blocksOf(masked)];
	const wasShown = (block: PiBlock) =>
		block.text === undefined
			? maskedBlocks.some((it) => isDeepStrictEqual(it, block))
			: maskedText.includes(block.text);
	if (blocksOf(stored).every(wasShown)) return { ...masked, content: blocksOf(edit) };

	const shownLines = new Set(maskedText.split("\n"));
	const checked = (block: PiBlock): PiBlock => {
		// A call has to stay, since its result needs it.
		if (block.type === "toolCall") return wasShown(block) ? block : { ...block, arguments: {} };
		if (block.text === undefined) return wasShown(block) ? block : { type: "text", text: LEFT_OUT };
		const lines = block.text.split("\n").map((line) => (shownLines.has(line) ? line : LEFT_OUT));
		return { ...block, text: lines.filter((line, at) => line !== LEFT_OUT || lines[at - 1] !== LEFT_OUT).join("\n") };
	};
	return { ...masked, content: blocksOf(edit).map(checked) };
}
