// Asks one of pi's models for a note.

import { savings } from "../../core/cost.ts";
import { countTokens, type PruneReport } from "../../core/index.ts";
import type { PreparedRequest } from "../../core/request.ts";
import type { Usage } from "../../host/events.ts";
import { MOST_NOTE_CHARACTERS } from "../../notes/keeper.ts";
import type { HostWriter, NoteTerms } from "../../notes/writer.ts";
import {
	activeTools,
	blocksOf,
	hasBoundaries,
	hasFailed,
	isOhMyPi,
	keyOf,
	type PiMessage,
	type PiPrompt,
	promptTokens,
	type RegisteredModel,
	textOf,
} from "../host.ts";
import { record } from "../ledger.ts";
import type { Session } from "../session.ts";
import { blocksImages } from "../settings.ts";
import { withStanding } from "../standing.ts";
import { canExtend, extended, settingsIn, withToolChoice } from "./payload.ts";
import { streamReply } from "./stream.ts";

const MODEL_ROLES = ["system", "user", "assistant", "toolResult"];

interface Asking {
	session: Session;
	model: RegisteredModel;
	/** Whether the model is the one that has the agent's request in its cache. */
	isAgents: boolean;
	/** The agent's request as it went to the provider. */
	agentsPayload: unknown;
	/** What follows the summary in that request. */
	standing: string;
}

export function writerOf(asking: Asking): HostWriter<PiMessage> {
	const { session, model, isAgents } = asking;
	return {
		settings: { modelId: model.id, isAgents, ...settingsIn(payloadToExtend(asking) ?? {}) },
		async write(request, terms, signal) {
			const enough = new AbortController();
			const { prompt, options } = requestFor(request, terms, asking);
			const stream = await streamReply(session, model, prompt, {
				...options,
				signal: AbortSignal.any([signal, session.closing.signal, enough.signal]),
				maxRetries: 0,
			});
			let characters = 0;
			for await (const { type, delta = "" } of stream) {
				if (type === "text_delta" || type === "toolcall_delta") characters += delta.length;
				if (characters > MOST_NOTE_CHARACTERS) enough.abort();
			}

			const reply = await stream.result();
			const usage = billedFor(reply, request.report.tokensAfter + request.overheadTokens, asking);
			// A request that then failed has been billed too.
			if (usage) bill(usage, request.report, asking);
			if (hasFailed(reply) && !enough.signal.aborted) throw new Error(reply.errorMessage ?? "the request failed");
			const calledTool = blocksOf(reply).some(({ type }) => type === "toolCall");
			return { text: textOf(reply), calledTool, stopReason: reply.stopReason, usage: undefined };
		},
	};
}

/** The pruner would price another model by our own table, and pi knows better. */
function bill(usage: Usage, report: PruneReport, { session, model }: Asking): void {
	record(session.host, "secateur_note_usage", { model: keyOf(model), usage });
	const { cost, dollars: saved } = savings([{ usage, model: session.pricesOf(model) }]);
	const context = { model: model.id, conversationId: session.id };
	session.pruner.listeners.tell("onUsage", { report, context, usage, cost, saved, isNote: true });
}

function payloadToExtend({ model, isAgents, agentsPayload }: Asking) {
	return isAgents && !model.compat?.requiresAssistantAfterToolResult && canExtend(agentsPayload)
		? agentsPayload
		: undefined;
}

function requestFor({ messages, missingNotes }: PreparedRequest<PiMessage>, terms: NoteTerms, asking: Asking) {
	const { session, model, isAgents } = asking;
	const { host, ctx } = session;
	if (!isAgents) return { prompt: promptOf(messages, asking), options: { cacheRetention: "none" } };

	const level = host.getThinkingLevel();
	const options = { reasoning: level === "off" ? undefined : level, ...sharingTheCache(session) };
	const payload = payloadToExtend(asking);
	if (!payload || missingNotes?.open?.replacesLast) return { prompt: promptOf(messages, asking), options };
	// pi writes only the asking in the provider's format. The rest is the agent's own payload, so it cannot differ.
	const allowed = withToolChoice(payload, terms.toolChoice, model.api);
	const onPayload = (alone: unknown) => extended(allowed, alone);
	// Older hosts choose some headers by the tools.
	const tools = hasBoundaries(ctx) ? {} : { tools: activeTools(host) };
	return { prompt: { ...tools, messages: messages.slice(-1) }, options: { ...options, onPayload } };
}

/** The session's id leads to its cache. What the provider keeps of the conversation must stay the agent's. */
function sharingTheCache({ host, id: sessionId }: Session): object {
	// These are the options of oh-my-pi's own side requests.
	if (isOhMyPi(host))
		return { sessionId: `${sessionId}:side:note`, promptCacheKey: sessionId, preferWebsockets: false };
	return { sessionId, disableContinuation: true, transport: "sse" };
}

function promptOf(messages: PiMessage[], { session: { host, ctx }, standing }: Asking): PiPrompt {
	const hidesImages = blocksImages(host, ctx);
	const beside = hasBoundaries(ctx) ? {} : { systemPrompt: ctx.getSystemPrompt(), tools: activeTools(host) };
	return { ...beside, messages: withStanding(messages, standing).map((message) => forModel(message, hidesImages)) };
}

/** pi has roles of its own, such as a summary or a `!` command, and sends those as the user's text. */
function forModel(message: PiMessage, hidesImages: boolean): PiMessage {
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
function billedFor(reply: PiMessage, tokens: number, { isAgents }: Asking): Usage | undefined {
	const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = reply.usage ?? {};
	const usage = { input, output, cacheRead, cacheWrite };
	if (reply.stopReason === "aborted" && blocksOf(reply).length > 0) {
		usage.output = Math.max(output, countTokens(textOf(reply)));
		if (promptTokens(usage) === 0) usage[isAgents ? "cacheRead" : "input"] = tokens;
	}
	return promptTokens(usage) > 0 ? usage : undefined;
}
