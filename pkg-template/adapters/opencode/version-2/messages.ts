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

export type MessageOptions<M> = Pick<PruneOptions<M>, "protect" | "timeOf" | "usageOf" | "foldBefore">;

/** One plugin serves both versions, so the user's functions get messages in the shape of version 1, by their indexes there. */
export function withVersion1Messages(
	{ protect, timeOf, usageOf, foldBefore }: MessageOptions<Message>,
	history: JoinedMessage[],
	{ sessionID, agent }: HostRequest,
): MessageOptions<JoinedMessage> {
	const views: Message[] = [];
	/** For each message of the history, the index of its view. Results share that of their reply. */
	const viewIndexes: number[] = [];
	for (const { id = "", role, content, stored } of protect?.messages || timeOf || usageOf || foldBefore
		? history
		: []) {
		const info = { id, sessionID, agent, role, time: stored.time ?? { created: 0 }, tokens: stored.tokens };
		if (role !== "tool" || views.length === 0) views.push({ info, parts: [] } as Message);
		for (const part of content) addPart(views.at(-1)?.parts ?? [], part);
		viewIndexes.push(views.length - 1);
	}
	const asking = <T>(ask?: (message: Message, index: number) => T) =>
		ask &&
		((_: unknown, index: number) => {
			const at = viewIndexes[index];
			return at === undefined ? undefined : ask(views[at] as Message, at);
		});
	const foldsBefore = asking(foldBefore);
	return {
		protect: { ...protect, messages: asking(protect?.messages) },
		timeOf: asking(timeOf),
		usageOf: asking(usageOf),
		foldBefore: foldsBefore && ((message, index) => message.role !== "tool" && foldsBefore(message, index)),
	} as MessageOptions<JoinedMessage>;
}

export const outputOf = ({ result }: RequestPart): string =>
	typeof result?.value === "string" ? result.value : JSON.stringify(result?.value);

function addPart(parts: { type: string; callID?: unknown; state?: object }[], part: RequestPart): void {
	const { type, id: callID, name: tool, input, result, media } = part;
	const call = result && parts.findLast((it) => it.callID === callID);
	const output = outputOf(part);
	const outcome = result?.type === "error" ? { status: "error", error: output } : { status: "completed", output };
	if (call) call.state = { ...call.state, ...outcome };
	else if (type === "tool-call") parts.push({ type: "tool", callID, state: { input }, ...{ tool } });
	else parts.push({ ...part, ...(media && { type: "file", mime: media.mediaType }) });
}
