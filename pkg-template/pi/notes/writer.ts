// Asks one of pi's models for a note.
import { countTokens, type NoteRequest } from "../../core/index.ts";
import type { NoteAnswer } from "../../notes/keeper.ts";
import {
	activeTools,
	blocksOf,
	type Context,
	type Host,
	type HostModel,
	hasBoundaries,
	hasFailed,
	isOhMyPi,
	type Message,
	type Prompt,
	promptTokens,
	textOf,
	type Usage,
} from "../host.ts";
import { blocksImages } from "../settings.ts";
import { canExtend, extended } from "./payload.ts";
import { streamReply } from "./stream.ts";

/** Twice what a chapter holds of a note. A writer that goes on past this is stopped, so that it costs no more. */
const MOST_CHARACTERS = 16_000;
const MODEL_ROLES = ["system", "user", "assistant", "toolResult"];

export interface Wanted extends NoteRequest<Message> {
	/** Whether the asking is a message of its own, rather than a part of the user's last. */
	addsMessage: boolean;
	/** The size of the agent's request. */
	tokens: number;
	/** That request as it went to the provider. */
	agentsPayload?: unknown;
}

interface Asking {
	host: Host;
	ctx: Context;
	model: HostModel;
	/** Whether the model is the one that has the agent's request in its cache. */
	isAgents: boolean;
}

/** `onUsage` hears of whatever was billed, for an answer that is of no use too. */
export async function askForNote(
	wanted: Wanted,
	asking: Asking,
	signal: AbortSignal,
	onUsage: (usage: Usage) => void,
): Promise<NoteAnswer> {
	const enough = new AbortController();
	const { prompt, options } = requestFor(wanted, asking);
	const stream = await streamReply(asking.host, asking.ctx, asking.model, prompt, {
		...options,
		signal: AbortSignal.any([signal, enough.signal]),
		maxRetries: 0,
	});
	let characters = 0;
	for await (const { type, delta = "" } of stream) {
		if (type === "text_delta" || type === "toolcall_delta") characters += delta.length;
		if (characters > MOST_CHARACTERS) enough.abort();
	}

	const reply = await stream.result();
	const usage = billedFor(reply, wanted, asking);
	if (usage) onUsage(usage);
	if (hasFailed(reply) && !enough.signal.aborted) throw new Error(reply.errorMessage ?? "the request failed");
	return { text: textOf(reply), calledTool: blocksOf(reply).some(({ type }) => type === "toolCall") };
}

function requestFor(wanted: Wanted, asking: Asking): { prompt: Prompt; options: object } {
	const { host, ctx, model, isAgents } = asking;
	if (!isAgents) return { prompt: promptOf(wanted.messages, asking), options: { cacheRetention: "none" } };

	const level = host.getThinkingLevel();
	const options = { reasoning: level === "off" ? undefined : level, ...sharingTheCache(asking) };
	const { agentsPayload, addsMessage } = wanted;
	if (!addsMessage || model.compat?.requiresAssistantAfterToolResult || !canExtend(agentsPayload)) {
		return { prompt: promptOf(wanted.messages, asking), options };
	}
	// pi writes only the asking in the provider's format. The rest is the agent's own payload, so it cannot differ.
	const onPayload = (alone: unknown) => extended(agentsPayload, alone);
	// Older hosts choose some headers by the tools.
	const tools = hasBoundaries(ctx) ? {} : { tools: activeTools(host) };
	return { prompt: { ...tools, messages: wanted.messages.slice(-1) }, options: { ...options, onPayload } };
}

/** The session's id leads to its cache. What the provider keeps of the conversation must stay the agent's. */
function sharingTheCache({ host, ctx }: Asking): object {
	const sessionId = ctx.sessionManager.getSessionId();
	// These are the options of oh-my-pi's own side requests.
	if (isOhMyPi(host))
		return { sessionId: `${sessionId}:side:note`, promptCacheKey: sessionId, preferWebsockets: false };
	return { sessionId, disableContinuation: true, transport: "sse" };
}

function promptOf(messages: Message[], { host, ctx }: Asking): Prompt {
	const hidesImages = blocksImages(host, ctx);
	const beside = hasBoundaries(ctx) ? {} : { systemPrompt: ctx.getSystemPrompt(), tools: activeTools(host) };
	return { ...beside, messages: messages.map((message) => forModel(message, hidesImages)) };
}

/** pi has roles of its own, such as a summary or a `!` command, and sends those as the user's text. */
function forModel(message: Message, hidesImages: boolean): Message {
	const { role, summary, command, output, timestamp = 0 } = message;
	const blocks = blocksOf(message).map((block) =>
		block.type === "image" && hidesImages ? { type: "text", text: "(an image)" } : block,
	);
	if (role === "system") return message;
	if (MODEL_ROLES.includes(role)) return { ...message, content: blocks };
	const text = summary ?? (role === "bashExecution" && !message.excludeFromContext ? `$ ${command}\n${output}` : "");
	return { role: "user", content: text ? [{ type: "text", text }] : blocks, timestamp };
}

/** A reply that was stopped has not reported all its usage, so the rest is estimated. */
function billedFor(reply: Message, { tokens }: Wanted, { isAgents }: Asking): Usage | undefined {
	const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = reply.usage ?? {};
	const usage = { input, output, cacheRead, cacheWrite };
	if (reply.stopReason === "aborted" && blocksOf(reply).length > 0) {
		usage.output = Math.max(output, countTokens(textOf(reply)));
		if (promptTokens(usage) === 0) usage[isAgents ? "cacheRead" : "input"] = tokens;
	}
	return promptTokens(usage) > 0 ? usage : undefined;
}
