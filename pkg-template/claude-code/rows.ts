// One row of a conversation. It must come out the same whether it is read as it is appended or from the session's file,
// since recall ids and the plan rest on its content.

import type { RowKind } from "../core/rewrite.ts";
import { isRecord } from "../host/fields.ts";
import type { ApiUsage, Appended, Block, ListedRow } from "./host.ts";

/** A row is also an Anthropic message, so rows are the history that is pruned. */
export interface Row {
	role: "user" | "assistant";
	content: Block[];
	uuid: string;
	/** A `reminder` is a rider that is no part of the history: the host says it again, or it is of the moment. */
	kind: RowKind | "reminder" | "summary";
	/** It has no handle, and stays or goes with the row before it. */
	isRider: boolean;
	/** The host's name for a rider, such as `plan_mode`. */
	name?: string | undefined;
	/** The same for all the blocks of one reply. */
	reply?: string;
	time?: number | undefined;
	usage?: ApiUsage | undefined;
}

/** The riders that would be lost with their rows: a folder's rules, and what the user or another agent sent. */
const LASTING_RIDERS = [
	"nested_memory",
	"queued_command",
	"file",
	"directory",
	"pdf_reference",
	"mcp_resource",
	"selected_lines_in_ide",
	"teammate_mailbox",
	"plugin_note",
];
/** The host's names for the user as a sender. It has none for the prompt of `claude -p`. */
const USERS_ORIGINS = ["human", "composer", "bridge", "sdk", "unclassified"];
const TYPED_IN_MID_TURN =
	/^<system-reminder>\nThe user sent a new message[^\n]*\n(.*)\n\n[^\n]*\n<\/system-reminder>$/s;
const SESSION_START = /^<system-reminder>\nSessionStart\S* (.*)/s;
const TASK_NOTIFICATION = /<task-notification>.*<\/task-notification>/s;

export interface RowFacts extends Pick<Appended, "uuid" | "message"> {
	/** Who sent it, if it is a prompt or was delivered in mid-turn. */
	sender: string | undefined;
	isSummary: boolean;
	time: number;
}

/** The host adds this reply to a resumed session that ends with the user's turn. It is no part of the history. */
export const isFiller = ({ role, content }: Pick<Row, "role" | "content">): boolean =>
	role === "assistant" && content.length === 1 && textIn(content) === "No response requested.";

/** Undefined for a row that is of no use to the model. */
export function rowOf({ uuid, message, sender, isSummary, time }: RowFacts): Row | undefined {
	const { type, name, role, isMeta, content } = message;
	if (!role || content.length === 0 || isFiller({ role, content })) return undefined;
	const row = { uuid, role, content, name, time, isRider: type === "attachment" || isMeta === true };
	if (role === "assistant") {
		const isThinking = content.every((block) => block.type.endsWith("thinking"));
		return { ...row, kind: isThinking ? "thinking" : "reply" };
	}
	if (isSummary) return { ...row, kind: "summary" };
	if (content.some((block) => block.type === "tool_result")) return { ...row, kind: "result" };
	if (name !== undefined && !LASTING_RIDERS.includes(name)) return { ...row, kind: "reminder" };
	if (sender === undefined) return { ...row, kind: "notice" };
	if (isMeta || !USERS_ORIGINS.includes(sender))
		return { ...row, kind: "notice", content: withTexts(content, asNotice) };
	const unwrapped = withTexts(content, (text) => text.match(TYPED_IN_MID_TURN)?.[1] ?? text);
	return { ...row, kind: "prompt", content: row.isRider ? unwrapped : content };
}

export function appendedRow(event: Appended): Row | undefined {
	const { door, origin, message } = event;
	const sender = door === "prompt" || door === "delivery" ? origin.kind : undefined;
	const isSummary = door === "compaction" && message.type === "user";
	return door === "queue" ? undefined : rowOf({ ...event, sender, isSummary, time: Date.now() });
}

/** For a row that only the host's listing tells of. Nothing says who wrote it, and its thinking cannot be read. */
export function listedRow({ role, text, toolUses, toolResults = [], uuid, handle }: ListedRow): Row {
	const content: Block[] = [
		...toolResults.map((it) => ({
			type: "tool_result",
			tool_use_id: it.tool_use_id,
			content: it.text,
			is_error: it.isError,
		})),
		...(text ? [{ type: "text", text }] : []),
		...toolUses.map((it) => ({ type: "tool_use", id: it.tool_use_id, name: it.tool, input: it.input })),
	];
	const row = { uuid: handle ?? uuid ?? "", role, content, isRider: false };
	if (role === "user") return { ...row, kind: toolResults.length > 0 ? "result" : "notice" };
	if (content.length > 0) return { ...row, kind: "reply" };
	return { ...row, kind: "thinking", content: [{ type: "thinking", thinking: "", signature: row.uuid }] };
}

/** The reverse, for a row that the host is to build. It takes only text. */
export function listingOf({ role, content }: Pick<Row, "role" | "content">): ListedRow {
	const ofType = (type: string) => content.filter((block) => block.type === type);
	return {
		role,
		text: textIn(ofType("text")),
		toolUses: ofType("tool_use").map(({ id, name, input }) => ({ tool_use_id: String(id), tool: String(name), input })),
		toolResults: ofType("tool_result").map((block) => ({
			tool_use_id: String(block.tool_use_id),
			text: textIn([block]),
			isError: block.is_error === true,
		})),
	};
}

export function blocksOf(content: unknown): Block[] {
	if (typeof content === "string") return [{ type: "text", text: content }];
	return Array.isArray(content) ? content.filter((it): it is Block => isRecord(it) && typeof it.type === "string") : [];
}

/** Its blocks, with those of a result in the result's place. */
const leavesOf = (content: unknown): Block[] =>
	blocksOf(content).flatMap((block) => (block.type === "tool_result" ? blocksOf(block.content) : [block]));

export const textIn = (content: unknown): string =>
	leavesOf(content)
		.flatMap((block) => (block.type === "text" ? [block.text] : []))
		.join("\n");

/** What a SessionStart hook said in this row, whatever kind of start it was. */
export const saidAtStart = ({ name, content }: Pick<Row, "name" | "content">): string | undefined =>
	name?.startsWith("hook_") ? textIn(content).match(SESSION_START)?.[1] : undefined;

export const holdsMedia = ({ content }: Pick<Row, "content">): boolean =>
	leavesOf(content).some(({ type }) => type === "image" || type === "document");

/** The ids of the calls that it makes or answers. */
export const callsOf = ({ content }: Pick<Row, "content">): string[] =>
	blocksOf(content).flatMap(({ type, id, tool_use_id }) =>
		type === "tool_use" || type === "tool_result" ? [String(id ?? tool_use_id)] : [],
	);

/** Whether it is the result that holds our digest. `src/compaction/rewrite/` writes its id. */
export const isRecordRow = (row: Row): boolean =>
	row.kind === "result" && callsOf(row).some((id) => id.startsWith("toolu_secateur_"));

const withTexts = (content: Block[], change: (text: string) => string): Block[] =>
	content.map((block) => (block.type === "text" ? { ...block, text: change(String(block.text)) } : block));

/** So that the digest never quotes it as the user's. A task's report comes without the warning that the host puts first. */
function asNotice(text: string): string {
	const isWrapped = text.startsWith("<system-reminder>");
	return text.match(TASK_NOTIFICATION)?.[0] ?? (isWrapped ? text : `<system-reminder>\n${text}\n</system-reminder>`);
}
