// Tells the pruner what the host would send, and turns its plan into the rows of a compaction.

import { countMessage } from "../core/index.ts";
import type { PreparedRequest } from "../core/request.ts";
import { type HostRow, type NewRow, rewriteRows } from "../core/rewrite.ts";
import type { Preset } from "../core/types.ts";
import { foldPoints, NEXT_ASK } from "../host/command/fold.ts";
import { plainUsage, type Usage } from "../host/events.ts";
import type { HostRequest } from "../host/pruner.ts";
import type { Held, View } from "./conversation.ts";
import type { ApiUsage, ListedRow } from "./host.ts";
import { blocksOf, callsOf, holdsMedia, listingOf, type Row, textIn } from "./rows.ts";
import { RESERVED_TOKENS } from "./window.ts";

export const FORMAT = "anthropic";
export const RECALL_TOOL = "mcp__secateur__recall_history";
const HOUR_SECONDS = 3600;

export interface Choices {
	model: { id: string; window: number };
	preset: Preset | undefined;
	folds: readonly string[];
}

/** The next request. Between turns, a made-up ask stands for the one that it will hold. */
export function requestOf({ head, history }: View, { model, preset, folds }: Choices): HostRequest<Row> {
	const nextAsk: Row = { uuid: "", role: "user", content: blocksOf(NEXT_ASK), kind: "prompt", isRider: false };
	const messages = history.at(-1)?.role === "assistant" ? [...history, nextAsk] : history;
	const points = foldPoints(
		messages,
		({ uuid }) => folds.includes(uuid),
		({ kind }) => kind === "result",
	);
	const answered = history.flatMap(({ usage }) => usage ?? []);
	const isHour = Boolean(answered.findLast((it) => it.cache_creation_input_tokens)?.ephemeral_1h_input_tokens);
	return {
		messages,
		context: { model: model.id },
		observed: { replyTokens: RESERVED_TOKENS, cacheSeconds: isHour ? HOUR_SECONDS : undefined },
		overrides: {
			preset,
			model: { contextWindow: model.window },
			overhead: { tokens: overheadOf(head, history) },
			timeOf: ({ time }) => (Number.isFinite(time) ? time : undefined),
			usageOf: ({ usage }) => usage && reported(usage),
			...(points.size > 0 && { foldBefore: (_: Row, index: number) => points.has(index) }),
		},
	};
}

/** A mod sees neither the system prompt nor the tools. They are what the first request held beside our messages. */
function overheadOf(head: Row[], history: Row[]): number {
	const first = history.findIndex(({ usage }) => usage);
	const usage = history[first]?.usage;
	if (!usage) return tokensOf(head);
	return Math.max(0, reported(usage).input - tokensOf(history.slice(0, first)));
}

const tokensOf = (rows: Row[]): number => rows.reduce((sum, row) => sum + countMessage(row, { format: FORMAT }), 0);

export const usageOf = (usage: ApiUsage): Usage =>
	plainUsage({
		input: usage.input_tokens,
		output: usage.output_tokens,
		cacheRead: usage.cache_read_input_tokens,
		cacheWrite: usage.cache_creation_input_tokens,
	});

function reported(usage: ApiUsage): { input: number; output: number } {
	const { input, output, cacheRead, cacheWrite } = usageOf(usage);
	return { input: input + cacheRead + cacheWrite, output };
}

export interface Batch {
	/** What the host is to hold in place of the rows that it lists. It is left out if the host holds what was planned. */
	rewrite: ((held: readonly ListedRow[]) => ListedRow[]) | undefined;
	/** What the host sends beyond the plan. */
	addedTokens: number;
}

export function batchFor({ head, history, held }: View, plan: PreparedRequest<Row>): Batch {
	const originals = new Set(history);
	const places = new Map<string | undefined, Partial<HostRow>>();
	for (const { row, original, riders } of held) {
		for (const rider of riders) places.set(rider.original?.uuid, original ? { carrier: row.uuid } : {});
		const opensSession = riders.some((rider) => rider.row.name === "environment");
		places.set(original?.uuid, { handle: row.uuid, opensSession });
	}
	places.delete(undefined);
	// A built row takes no images, so a result that is to keep some stays whole.
	const describe = (row: Row): HostRow => ({
		kind: row.uuid === undefined ? "chapter" : (row.kind as HostRow["kind"]),
		isEdited: !originals.has(row) && !holdsMedia(row),
		...contentOf(row),
		...places.get(row.uuid),
	});
	const planned = plan.messages.filter(({ uuid }) => uuid !== "");
	const sent = new Set(planned.map(({ uuid }) => uuid));
	const { rows, addedTokens } = rewriteRows({
		held: held.map(describeHeld),
		head: held.filter(({ original }) => original && head.includes(original)).length,
		planned: planned.map(describe),
		foldedPrompts: history.filter(({ kind, uuid }) => kind === "prompt" && !sent.has(uuid)).map(describe),
		bindsThinking: plan.profile.boundReasoning,
		awaitsPrompt: planned.length < plan.messages.length,
	});
	return { rewrite: rows ? (listing) => rows.map((row) => listed(row, planned, listing)) : undefined, addedTokens };
}

const contentOf = (row: Row): HostRow => ({ text: textIn(row.content), call: callsOf(row)[0] });

const describeHeld = ({ row, original }: Held): HostRow => ({ handle: row.uuid, ...(!original && contentOf(row)) });

/** The host keeps a row only if it is given back just as it listed it. */
function listed(row: NewRow, planned: Row[], held: readonly ListedRow[]): ListedRow {
	switch (row.kind) {
		case "kept":
			return held.find(({ handle }) => handle === row.handle) as ListedRow;
		case "words":
			return listingOf({ role: "user", content: blocksOf(row.text) });
		case "rebuilt": {
			const { role, content } = planned[row.index] as Row;
			const results = content.filter(({ type }) => type === "tool_result");
			return listingOf({ role, content: role === "user" ? results : content });
		}
		case "record-call":
			return listingOf({
				role: "assistant",
				content: [{ type: "tool_use", id: row.id, name: RECALL_TOOL, input: {} }],
			});
		case "record-closing":
			return listingOf({ role: "assistant", content: blocksOf(row.text) });
		case "record":
			return listingOf({ role: "user", content: [{ type: "tool_result", tool_use_id: row.id, content: row.text }] });
	}
}
