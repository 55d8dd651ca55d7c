import type { IncomingHttpHeaders } from "node:http";
import type {
	BetaContentBlockParam as Block,
	MessageCreateParams as Body,
} from "@anthropic-ai/sdk/resources/beta/messages";
import { checkCitations, checkCompaction, checkSystemMessages, sinceCompaction } from "./anthropic-placement.ts";
import { type Answer, demand, roughTokens, seal, textsOf, valuesOf } from "./api.ts";
import { reply } from "./model.ts";

const BINDING_BETA = "thinking-binding-controls-2026-08-01";
const BINDS_THINKING = /claude-(fable-5-[1-9]|(opus|sonnet|haiku)-5-5)/;
const LACKS_ADAPTIVE = /claude-(3|[a-z]+-4-([015]\b|20))/;

interface Turn {
	role: string;
	blocks: Block[];
}

export function anthropic(body: Body, headers: IncomingHttpHeaders, script = reply): Answer {
	const turns = turnsOf(body);
	checkShape(turns);
	checkPairs(turns);
	checkSystemMessages(body);
	checkCompaction(body);
	checkCitations(turns.flatMap((turn) => turn.blocks));
	checkBreakpoints(body, turns);
	const { binding, dropped } = checkThinking(body, turns, String(headers["anthropic-beta"]));

	const shown = sinceCompaction(turns);
	const blocks = shown.flatMap((turn) => turn.blocks);
	const { id, thought, text, calls } = script({
		tools: valuesOf("name", body.tools).map(String),
		calls: blocks.flatMap((block) =>
			block.type === "tool_use" ? [{ name: block.name, args: Object(block.input) }] : [],
		),
		texts: shown.flatMap((turn) =>
			turn.role === "user" ? turn.blocks.flatMap((block) => textsOf("content" in block ? block.content : block)) : [],
		),
	});
	const content: Block[] = calls.map(({ name, args }, n) => ({
		type: "tool_use",
		id: `toolu_${id}_${n}`,
		name,
		input: args,
	}));
	if (text) content.unshift({ type: "text", text });
	if (body.thinking?.type !== "disabled") {
		content.unshift({
			type: "thinking",
			thinking: thought,
			signature: sign(thought, binding.prefix, binding.previous),
		});
	}
	const message = {
		id: `msg_${id}`,
		type: "message",
		role: "assistant",
		model: body.model,
		content,
		stop_reason: calls.length > 0 ? "tool_use" : "end_turn",
		stop_sequence: null,
		usage: { input_tokens: roughTokens(body), output_tokens: roughTokens(content) },
		input_transformations: dropped.map((path) => ({
			type: "thinking_dropped",
			path,
			reason: "prefix_binding_mismatch",
		})),
	};
	return { json: message, ...(body.stream && { events: eventsOf(message) }) };
}

/** The API reads a string as one text block, and neighbours of one role as one turn. */
function turnsOf(body: Body): Turn[] {
	const turns: Turn[] = [];
	for (const { role, content = [] } of body.messages) {
		demand(content.length > 0, "all messages must have non-empty content");
		const blocks: Block[] = typeof content === "string" ? [{ type: "text", text: content }] : [...content];
		const last = turns.at(-1);
		if (last?.role === role) last.blocks.push(...blocks);
		else turns.push({ role, blocks });
	}
	return turns;
}

function checkShape(turns: Turn[]): void {
	const opensWithSummary = turns[0]?.blocks[0]?.type === "compaction";
	demand(turns[0]?.role === "user" || opensWithSummary, "the first message must use the user role");
	demand(turns.at(-1)?.role !== "assistant", "the conversation must end with a user message");
	for (const { blocks } of turns) {
		const nested = blocks.flatMap((block) =>
			block.type === "tool_result" && Array.isArray(block.content) ? block.content : [],
		);
		const blank = [...blocks, ...nested].some((block) => block.type === "text" && block.text.trim() === "");
		demand(!blank, "text content blocks must be non-empty");
		demand(blocks.at(-1)?.type !== "thinking", "the final block in an assistant message cannot be thinking");
	}
}

function checkPairs(turns: Turn[]): void {
	let open: string[] = [];
	for (const { blocks } of turns) {
		const results = blocks.flatMap((block) => (block.type === "tool_result" ? [block.tool_use_id] : []));
		for (const id of results) demand(open.includes(id), `tool_result ${id} has no tool_use in the previous message`);
		for (const id of open) demand(results.includes(id), `tool_use ${id} has no tool_result in the next message`);
		const leading = blocks.slice(0, results.length).every((block) => block.type === "tool_result");
		demand(leading, "tool_result blocks must come before any other content");
		open = blocks.flatMap((block) => (block.type === "tool_use" ? [block.id] : []));
	}
}

function checkBreakpoints(body: Body, turns: Turn[]): void {
	const marks = valuesOf("cache_control", [body.tools, body.system, turns, { cache_control: body.cache_control }]);
	demand(marks.length <= 4, `a maximum of 4 blocks with cache_control may be provided, found ${marks.length}`);
	const long = marks.map((mark) => Object(mark).ttl === "1h");
	demand(!long.some((isLong, n) => isLong && long[n - 1] === false), "a 1h cache_control must not come after a 5m one");
	for (const block of turns.flatMap((turn) => turn.blocks)) {
		const barred = block.type === "thinking" ? block : block.type === "tool_result" ? block.content : undefined;
		demand(valuesOf("cache_control", barred).length === 0, `cache_control is not supported within ${block.type}`);
	}
}

function sign(thought: string, prefix: string, previous: string): string {
	return [prefix, previous, seal([thought, prefix, previous])].join(".");
}

/**
 * A thinking block is bound to all that stood before it: the system prompt, the tools, the messages and the thinking
 * block before it. Only a run of thinking at the start may be missing.
 */
function checkThinking(body: Body, turns: Turn[], betas: string) {
	demand(!body.thinking || body.thinking.type, "thinking.type: field required");
	demand(body.thinking?.type !== "adaptive" || !LACKS_ADAPTIVE.test(body.model), "this model has no adaptive thinking");
	const control = body.thinking && "block_binding" in body.thinking ? body.thinking.block_binding : undefined;
	demand(!control || betas.includes(BINDING_BETA), `block_binding needs the ${BINDING_BETA} beta`);
	demand(!control || !/disabled|between_tools/.test(`${body.thinking?.type}`), "block_binding needs thinking to be on");
	const bound = Boolean(control) || BINDS_THINKING.test(body.model);

	const binding = { prefix: seal([textsOf(body.system), meaningOf(body.tools)]), previous: "" };
	const dropped: string[] = [];
	for (const [turn, { role, blocks }] of turns.entries()) {
		for (const [index, block] of blocks.entries()) {
			if (block.type !== "thinking") {
				binding.prefix = seal([binding.prefix, role, meaningOf(block)]);
				continue;
			}
			const path = `messages.${turn}.content.${index}`;
			const [prefix = "", previous = ""] = block.signature.split(".");
			demand(
				block.signature === sign(block.thinking, prefix, previous),
				`${path}: invalid signature in thinking block`,
			);
			const follows = binding.previous === "" || binding.previous === previous;
			if (bound && (dropped.length > 0 || prefix !== binding.prefix || !follows)) {
				demand(control?.prefix_mismatch_behavior === "drop_block", `${path}: the thinking block's prefix has changed`);
				dropped.push(path);
			} else binding.previous = seal(block.signature);
		}
	}
	return { binding, dropped };
}

/** The value less what the model never sees: breakpoints, key order, and a lone text block in place of a string. */
export function meaningOf(value: unknown): unknown {
	if (Array.isArray(value)) return value.map(meaningOf);
	if (typeof value !== "object" || value === null) return value ?? null;
	const fields = Object.entries(value).filter(([key]) => key !== "cache_control");
	return fields
		.sort(([a], [b]) => a.localeCompare(b))
		.map(([key, inner]) => [
			key,
			meaningOf(key === "content" && typeof inner === "string" ? [{ type: "text", text: inner }] : inner),
		]);
}

export function eventsOf(message: { content: Block[]; stop_reason: string; usage: unknown }) {
	const blocks = message.content.flatMap((block, index) => {
		const [empty, ...deltas] = piecesOf(block);
		return [
			{ type: "content_block_start", index, content_block: { ...block, ...empty } },
			...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
			{ type: "content_block_stop", index },
		];
	});
	return [
		{ type: "message_start", message: { ...message, content: [], stop_reason: null } },
		...blocks,
		{ type: "message_delta", delta: { stop_reason: message.stop_reason, stop_sequence: null }, usage: message.usage },
		{ type: "message_stop" },
	];
}

/** The fields that a streamed block starts with, then the deltas that fill them. */
function piecesOf(block: Block): object[] {
	switch (block.type) {
		case "thinking":
			return [
				{ thinking: "", signature: "" },
				{ type: "thinking_delta", thinking: block.thinking },
				{ type: "signature_delta", signature: block.signature },
			];
		case "tool_use":
			return [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
		default:
			return [{ text: "" }, { type: "text_delta", text: textsOf(block).join("") }];
	}
}
