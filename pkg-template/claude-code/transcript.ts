// Reads a conversation back from the host's files, after a resume or a fork.

import { fieldsOf } from "../host/fields.ts";
import { Conversation } from "./conversation.ts";
import type { Host } from "./host.ts";
import { blocksOf, type Row, rowOf } from "./rows.ts";

/** The most that the host reads at once. */
const READ_BYTES = 4 * 1024 * 1024;
const NEWLINE = 10;

/** A line of the file that has a place in the conversation. */
interface Line {
	uuid: string;
	parent: string | undefined;
	/** For a compaction: the ids of the rows that stay after its summary, which are not written again. */
	preserved: string[] | undefined;
	row: Row | undefined;
	/** As `Conversation.add` takes it. */
	source: string | undefined;
}

/** `paths` are the files of the sessions that this one was forked from, oldest first, and then its own. */
export async function readConversation(host: Host, paths: readonly string[]): Promise<Conversation> {
	let lines: Line[] = [];
	for (const path of paths) {
		const own = await linesIn(host, path);
		// A fork's file opens with the rows since the last compaction, under the ids that they had.
		const shared = lines.findIndex(({ uuid }) => uuid === own[0]?.uuid);
		if (own.length > 0) lines = [...lines.slice(0, Math.max(shared, 0)), ...own];
	}
	const conversation = new Conversation();
	let afterSummary: string[] = [];
	for (const { uuid, parent, preserved, row, source } of lines) {
		if (conversation.knows(uuid)) continue;
		if (preserved) {
			afterSummary = preserved;
			conversation.startSegment(uuid, true);
			continue;
		}
		if (row?.role === "user" && row.kind !== "result" && !row.isRider && !source) conversation.continueFrom(parent);
		conversation.add(uuid, row, source);
		if (row?.kind === "summary") conversation.preserve(afterSummary);
	}
	return conversation;
}

/** A new session has no file yet, and the host deletes old ones. Neither has any lines. */
async function linesIn(host: Host, path: string): Promise<Line[]> {
	const lines: Line[] = [];
	// The host only appends, so it takes a row back with a later record that names it.
	const retracted = new Set<string>();
	let rest = new Uint8Array();
	for (let offset = 0; path && (await host.exists(path)); offset += READ_BYTES) {
		const read = await host.readBytes(path, offset, READ_BYTES);
		const bytes = new Uint8Array(rest.length + read.length);
		bytes.set(rest);
		bytes.set(read, rest.length);
		const isLast = read.length < READ_BYTES;
		const end = isLast ? bytes.length : bytes.lastIndexOf(NEWLINE) + 1;
		for (const text of new TextDecoder().decode(bytes.subarray(0, end)).split("\n")) {
			const record = parsed(text);
			const line = lineOf(record);
			if (line) lines.push(line);
			const named = [record.retractedMessageUuids, fieldsOf(record.snipMetadata).removedUuids];
			for (const uuid of named.flatMap(textsIn)) retracted.add(uuid);
		}
		if (isLast) break;
		rest = bytes.subarray(end);
	}
	return lines.map((line) => (retracted.has(line.uuid) ? { ...line, row: undefined } : line));
}

export const textsIn = (list: unknown): string[] =>
	Array.isArray(list) ? list.filter((it) => typeof it === "string") : [];

/** A crash can leave half a line. */
function parsed(text: string): Record<string, unknown> {
	try {
		return fieldsOf(JSON.parse(text));
	} catch {
		return {};
	}
}

function lineOf(record: Record<string, unknown>): Line | undefined {
	const { uuid, parentUuid, copyOf } = record;
	if (typeof uuid !== "string" || record.isSidechain) return undefined;
	const isBuilt = record.rowSource === "hook" || fieldsOf(record.message).model === "<synthetic>";
	const { preservedMessages } = fieldsOf(record.compactMetadata);
	return {
		uuid,
		parent: typeof parentUuid === "string" ? parentUuid : undefined,
		preserved: record.subtype === "compact_boundary" ? textsIn(fieldsOf(preservedMessages).uuids) : undefined,
		row: record.isVirtual || record.isApiErrorMessage ? undefined : rowIn(uuid, record),
		source: typeof copyOf === "string" ? copyOf : isBuilt ? "built" : undefined,
	};
}

function rowIn(uuid: string, record: Record<string, unknown>): Row | undefined {
	const [type, message, attachment] = [String(record.type), fieldsOf(record.message), fieldsOf(record.attachment)];
	if (!["user", "assistant", "attachment"].includes(type)) return undefined;
	const rendered = Array.isArray(record.rendered) ? record.rendered.map((it) => fieldsOf(it).content) : [];
	const isSent = attachment.type === "queued_command" || record.promptSource !== undefined;
	const origin = fieldsOf(attachment.origin ?? record.origin).kind ?? (isSent ? "unclassified" : undefined);
	const row = rowOf({
		uuid,
		message: {
			type,
			role: type === "assistant" ? type : "user",
			content: [message.content, ...rendered].flatMap(blocksOf),
			...(type === "attachment" && { name: String(attachment.type) }),
			...(Boolean(record.isMeta ?? attachment.isMeta) && { isMeta: true }),
		},
		sender: typeof origin === "string" ? origin : undefined,
		isSummary: record.isCompactSummary === true,
		time: Date.parse(String(record.timestamp)),
	});
	const usage = fieldsOf(message.usage);
	if (row && (usage.input_tokens || usage.output_tokens)) row.usage = { ...usage, ...fieldsOf(usage.cache_creation) };
	// A gateway can give all its replies one id, and then the sizes of their requests tell them apart.
	const request = [message.id, usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens];
	if (row?.role === "assistant" && !record.copyOf) row.reply = request.join();
	return row;
}
