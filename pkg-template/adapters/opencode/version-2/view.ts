// Shows opencode 2's messages in the `opencode` format, which is that of version 1. `unview.ts` leads back.

import { type Fields, fieldsOf } from "../../../host/fields.ts";
import type { Info, Message, Part } from "../host.ts";
import type { HostRequest, RequestMessage, RequestPart, StoredMessage, ToolContent } from "./host.ts";

/** The key of what a message or a part stands for. The core never reads a symbol, and its edited copies keep it. */
export const SOURCE = Symbol("source");

export interface ToolState {
	status: "completed" | "error" | "running";
	input: unknown;
	output?: string;
	error?: string;
	attachments?: { mime: string; url: string; [SOURCE]: ToolContent }[];
}

export interface ViewPart extends Omit<Part, "state">, Fields {
	state?: ToolState;
	/** A tool's part stands for a call and its result. Its first `state` shows whether that has been edited. */
	[SOURCE]?: { part: RequestPart; result?: RequestPart | undefined; state?: ToolState };
}

export interface View {
	info: Info;
	parts: ViewPart[];
	/** A reply stands also for the messages that hold its results. */
	[SOURCE]?: { messages: [RequestMessage, ...RequestMessage[]]; parts: ViewPart[] };
}

type Group = [RequestMessage, ...RequestMessage[]];

const EXCERPT_OPENING = "\n<recent-context>\n";

/** The request has no times and no usage, and does not say who wrote a user message. The `stored` messages do. */
export function viewOf({ messages, sessionID, agent }: HostRequest, stored: StoredMessage[]): Message[] {
	const records = new Map(stored.map((record) => [record.id, record]));
	let created = stored[0]?.time.created ?? Date.now();
	const views = withResults(messages).flatMap((group) => {
		const record = records.get(group[0].id ?? "");
		created = record?.time.created ?? created;
		const info = { id: group[0].id ?? "", sessionID, agent, role: group[0].role, time: { created } } as Info;
		if (record?.type === "compaction") return checkpointViews(group[0], info);
		return [info.role === "assistant" ? replyView(group, info, record) : inputView(group[0], info, record)];
	});
	return views as Message[];
}

/** Puts each message of results with the reply that made its calls. */
function withResults(messages: RequestMessage[]): Group[] {
	const groups: Group[] = [];
	for (const message of messages) {
		const last = groups.at(-1);
		const answersLast = ({ id }: RequestPart) => last?.[0].role === "assistant" && last[0].content.some(isCall(id));
		if (last && message.role === "tool" && message.content.every(answersLast)) last.push(message);
		else groups.push([message]);
	}
	return groups;
}

const isCall = (id: string | undefined) => (part: RequestPart) => part.type === "tool-call" && part.id === id;

const viewFor = (messages: Group, info: Info, parts: ViewPart[]): View => ({
	info,
	parts,
	[SOURCE]: { messages, parts },
});

/** opencode follows its summary with an excerpt of the whole last ask, however long. Apart, that can be set aside. */
function checkpointViews(message: RequestMessage, info: Info): View[] {
	const withText = (text: string): RequestMessage => ({ ...message, content: [{ type: "text", text }] });
	const summaryView = (summary: RequestMessage) =>
		viewFor([summary], { ...info, role: "assistant", summary: true }, summary.content.map(plainPart));
	const text = message.content.length === 1 ? (message.content[0]?.text ?? "") : "";
	const cut = text.indexOf(EXCERPT_OPENING);
	if (cut < 0) return [summaryView(message)];
	const excerpt = withText(text.slice(cut));
	return [summaryView(withText(text.slice(0, cut))), viewFor([excerpt], info, excerpt.content.map(hostsPart))];
}

function inputView(message: RequestMessage, info: Info, record: StoredMessage | undefined): View {
	// A skill or a subfolder's AGENTS.md is sent once, so it must outlast every fold.
	if (record?.type === "skill" || record?.metadata?.instruction) {
		return viewFor([message], { ...info, role: "system" }, message.content.map(plainPart));
	}
	const isHosts = record !== undefined && record.type !== "user";
	return viewFor([message], info, isHosts ? message.content.map(hostsPart) : message.content.flatMap(usersParts));
}

function usersParts(part: RequestPart): ViewPart[] {
	const { media, filename, metadata } = part;
	if (media) {
		const url = media.source.data ?? media.source.url;
		return [{ type: "file", mime: media.mediaType, filename, url, [SOURCE]: { part } }];
	}
	if (!metadata?.attachment) return [plainPart(part)];
	// Version 1 follows an attached file's text with a part that names it, and is never sent.
	return [hostsPart(part), { type: "file", mime: "text/plain", filename: metadata.attachment.name }];
}

function plainPart(part: RequestPart): ViewPart {
	return { ...(part.type === "text" ? { type: "text", text: part.text ?? "" } : part), [SOURCE]: { part } };
}

const hostsPart = (part: RequestPart): ViewPart => ({ ...plainPart(part), synthetic: true });

function replyView(group: Group, info: Info, record: StoredMessage | undefined): View {
	// The result of a provider's own tool stands in the reply itself.
	const unclaimed = group.flatMap(({ content }) => content).filter(({ type }) => type === "tool-result");
	const parts = group[0].content.flatMap((part) => {
		if (part.type === "reasoning") return [reasoningPart(part)];
		if (part.type === "tool-result" && !unclaimed.includes(part)) return [];
		if (part.type !== "tool-call") return [plainPart(part)];
		const index = unclaimed.findIndex(({ id }) => id === part.id);
		return [toolPart(part, index < 0 ? undefined : unclaimed.splice(index, 1)[0], record?.time.completed)];
	});
	const usage = { modelID: record?.model?.id, tokens: record?.tokens };
	return viewFor(group, { ...info, ...usage }, parts);
}

/** The provider's name varies with the route, but Anthropic and OpenAI name their signatures differently. */
function reasoningPart(part: RequestPart): ViewPart {
	const [signed] = Object.values(part.providerMetadata ?? {});
	const metadata = { anthropic: signed, openai: signed };
	return { type: "reasoning", text: part.text ?? "", metadata, [SOURCE]: { part } };
}

function toolPart(call: RequestPart, result: RequestPart | undefined, end: number | undefined): ViewPart {
	const state = { input: call.input, time: { end }, ...outcomeOf(result?.result) };
	const metadata = { providerExecuted: call.providerExecuted };
	return { type: "tool", callID: call.id, tool: call.name, metadata, state, [SOURCE]: { part: call, result, state } };
}

function outcomeOf(result: RequestPart["result"]): Omit<ToolState, "input"> {
	if (!result) return { status: "running" };
	const { type, value } = result;
	if (type === "error") return { status: "error", error: errorText(value) };
	if (type !== "content") return { status: "completed", output: asText(value) };
	const content = value as ToolContent[];
	const attachments = content.flatMap((it) =>
		it.type === "file" ? { mime: it.mime, url: it.uri, filename: it.name, [SOURCE]: it } : [],
	);
	return { status: "completed", output: textsIn(content).join("\n"), attachments };
}

/** A failed call has its error, and what the tool had put out by then. */
function errorText(value: unknown): string {
	const { error, content } = fieldsOf(value);
	const { message } = fieldsOf(error);
	return typeof message === "string" && Array.isArray(content)
		? [message, ...textsIn(content)].join("\n")
		: asText(value);
}

const textsIn = (content: ToolContent[]): string[] => content.flatMap((it) => (it.type === "text" ? it.text : []));

const asText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));
