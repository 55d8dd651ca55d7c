// Anthropic's rules on what must stand where.

import type {
	BetaContentBlockParam as Block,
	MessageCreateParams as Body,
} from "@anthropic-ai/sdk/resources/beta/messages";
import { demand, valuesOf } from "./api.ts";

export function checkSystemMessages({ messages }: Body): void {
	for (const [index, message] of messages.entries()) {
		if (message.role !== "system") continue;
		demand(messages[index + 1]?.role !== "user", "a system message must be last, or precede an assistant message");
		const isCleared = Object(message).clear_at === "next_user_message";
		demand(
			!isCleared || valuesOf("cache_control", message).length === 0,
			"cache_control is not supported with clear_at",
		);
	}
}

export function checkCompaction({ messages }: Body): void {
	const blocks = messages.flatMap(({ content }): unknown[] => (Array.isArray(content) ? content : [content]));
	const misplaced = blocks.slice(1).some((block) => Object(block).type === "compaction" && Object(block).signature);
	demand(!misplaced, "compaction_block_misplaced: a signed compaction block must be the first block");
}

/** The API ignores all that stands before the last compaction block. */
export function sinceCompaction<Turn extends { blocks: Block[] }>(turns: Turn[]): Turn[] {
	const last = turns.findLastIndex(({ blocks }) => blocks.some((block) => block.type === "compaction"));
	return turns.slice(Math.max(last, 0));
}

/** A citation names its source by its number among those of the whole request. */
export function checkCitations(blocks: Block[]): void {
	const seen = { document: 0, search_result: 0 };
	const withNested = blocks.flatMap((block): { type: string }[] =>
		block.type === "tool_result" && Array.isArray(block.content) ? block.content : [block],
	);
	for (const block of withNested) {
		if (block.type === "document" || block.type === "search_result") seen[block.type]++;
		if (block.type !== "text") continue;
		for (const { document_index = -1, search_result_index = -1 } of Object(block).citations ?? []) {
			demand(document_index < seen.document, `citation of document ${document_index}, which is not in the request`);
			demand(
				search_result_index < seen.search_result,
				`citation of search result ${search_result_index}, which is not in the request`,
			);
		}
	}
}
