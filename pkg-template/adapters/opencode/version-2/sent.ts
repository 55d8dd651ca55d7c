import type { PreparedRequest } from "../../../core/request.ts";
import type { Message } from "../host.ts";
import { usesAnthropicApi } from "../model.ts";
import type { ListedModel, Prompt, RequestMessage, RequestPart } from "./host.ts";
import { asVersion1 } from "./model.ts";
import { messagesFor } from "./unview.ts";

const MARKABLE = ["text", "media", "tool-call", "tool-result"];

/**
 * The pruned messages, with a cache marker at the anchor. opencode fills what is left of the four from the front, and
 * would have none for the end. So the ends of the system prompt and of the messages are marked here too.
 */
export function promptFor(pruned: PreparedRequest<Message>, system: RequestPart[], model: ListedModel): Prompt {
	const groups = pruned.messages.map(messagesFor);
	const messages = groups.flat();
	const anchor = pruned.report.cacheAnchor ?? undefined;
	const isMarkedByOthers = [...system, ...messages.flatMap(({ content }) => content)].some(({ cache }) => cache);
	if (anchor === undefined || isMarkedByOthers || !usesAnthropicApi(asVersion1(model))) return { system, messages };

	const ttl = model.settings?.cache?.ttl;
	const withEndMarked = (parts: RequestPart[]): RequestPart[] => {
		const last = parts.findLastIndex(isMarkable);
		return parts.map((part, at) =>
			at === last ? { ...part, cache: { type: "ephemeral", ...(ttl && { ttl }) } } : part,
		);
	};
	const marked = [groups.slice(0, anchor + 1).flat(), messages].map(lastMarkable);
	return {
		system: withEndMarked(system),
		messages: messages.map((it) => (marked.includes(it) ? { ...it, content: withEndMarked(it.content) } : it)),
	};
}

const isMarkable = ({ type }: RequestPart): boolean => MARKABLE.includes(type);

const lastMarkable = (messages: RequestMessage[]) => messages.findLast(({ content }) => content.some(isMarkable));
