// Joins a request's messages to their stored records, which makes the core's `opencode-2` format.

import { patched } from "../../../core/bridge/patch.ts";
import type { PreparedRequest } from "../../../core/request.ts";
import type { PruneOptions } from "../../../core/types.ts";
import type { Message } from "../host.ts";
import type { HostRequest, Prompt, RequestMessage, RequestPart, StoredMessage } from "./host.ts";

export interface JoinedMessage extends RequestMessage {
	stored: Partial<StoredMessage>;
}

const EXCERPT_OPENING = "\n<recent-context>\n";

const originals = new WeakMap<JoinedMessage, RequestMessage>();

export function joined(messages: RequestMessage[], records: StoredMessage[]): JoinedMessage[] {
	const outlines = new Map(
		records.map(({ id, type, time, metadata, model, tokens }) => [id, { type, time, metadata, model, tokens }]),
	);
	let stored: JoinedMessage["stored"] = {};
	return messages.flatMap((message) => {
		if (message.role !== "tool") stored = outlines.get(message.id ?? "") ?? {};
		const whole = { ...message, stored };
		originals.set(whole, message);
		// opencode follows its summary with an excerpt of the whole last ask, however long. Apart, that can be set aside.
		const text = stored.type === "compaction" && message.content.length === 1 ? (message.content[0]?.text ?? "") : "";
		const cut = text.indexOf(EXCERPT_OPENING);
		if (cut < 0) return [whole];
		return [
			{ ...whole, content: [{ type: "text", text: text.slice(0, cut) }] },
			{ ...whole, content: [{ type: "text", text: text.slice(cut) }], stored: { ...stored, type: "synthetic" } },
		];
	});
}

/** What was not edited is opencode's own object. */
export function promptFor({ messages, systemPatch }: PreparedRequest<JoinedMessage>, { system }: Prompt): Prompt {
	const marked = systemPatch && patched([{ content: system }], 0, systemPatch);
	const withoutRecord = ({ stored, ...edited }: JoinedMessage) => edited;
	return { system: marked?.content ?? system, messages: messages.map((it) => originals.get(it) ?? withoutRecord(it)) };
}

/** One plugin serves both versions, so the user's functions get messages in the shape of version 1. */
export function withVersion1Messages(
	{ protect, timeOf, usageOf, foldBefore }: Omit<PruneOptions<Message>, "notes">,
	history: JoinedMessage[],
	{ sessionID, agent }: HostRequest,
): PruneOptions<JoinedMessage> {
	const views: Message[] = [];
	for (const { id = "", role, content, stored } of protect?.messages || timeOf || usageOf || foldBefore
		? history
		: []) {
		const info = { id, sessionID, agent, role, time: stored.time ?? { created: 0 }, tokens: stored.tokens };
		const view = (role === "tool" && views.at(-1)) || ({ info, parts: [] } as Message);
		for (const part of content) addPart(view.parts, part);
		views.push(view);
	}
	const asking = <T>(ask?: (message: Message, index: number) => T) =>
		ask && ((_: unknown, index: number) => ask(views[index] as Message, index));
	return {
		protect: { ...protect, messages: asking(protect?.messages) },
		timeOf: asking(timeOf),
		usageOf: asking(usageOf),
		foldBefore: asking(foldBefore),
	} as PruneOptions<JoinedMessage>;
}

function addPart(parts: { type: string; callID?: unknown; state?: object }[], part: RequestPart): void {
	const { type, id: callID, name: tool, input, result, media } = part;
	const call = result && parts.findLast((it) => it.callID === callID);
	const output = typeof result?.value === "string" ? result.value : JSON.stringify(result?.value);
	const outcome = result?.type === "error" ? { status: "error", error: output } : { status: "completed", output };
	if (call) call.state = { ...call.state, ...outcome };
	else if (type === "tool-call") parts.push({ type: "tool", callID, state: { input }, ...{ tool } });
	else parts.push({ ...part, ...(media && { type: "file", mime: media.mediaType }) });
}
