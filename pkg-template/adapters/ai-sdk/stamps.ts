// The AI SDK stores the metadata of a reply's texts and calls, and hands it back as their options. The stamp goes there.

import { type Fields, fieldsOf } from "../../host/fields.ts";
import type { Stamp, StampsFound } from "../../host/stamps.ts";
import type { Params, PromptMessage, StreamPart } from "./prompt.ts";

/** Parts that can come between a reply's last text or call and its usage. */
const TRAILING_PARTS = ["reasoning-end", "tool-input-end", "source", "response-metadata", "raw"];

/** An empty text gets none, since the SDK would then store it and send it, and Claude refuses that. */
export function stamped<Part extends { type: string }>(part: Part, stamp: Stamp | undefined): Part {
	const { type, text, providerMetadata } = fieldsOf(part);
	if (!stamp || !["text", "text-delta", "text-end", "tool-call"].includes(String(type)) || text === "") return part;
	return { ...part, providerMetadata: { ...fieldsOf(providerMetadata), secateur: stamp } };
}

/** Stamps a streamed reply. Its usage comes last, so the end of a text or a call waits for the part that follows it. */
export class StreamStamper {
	/** For each open text, its metadata so far, which a later chunk's replaces whole. */
	readonly #texts = new Map<string, { providerMetadata: unknown; hasWords: boolean }>();
	readonly #waiting: StreamPart[] = [];

	/** The parts to pass on now that this one has come. */
	take(given: StreamPart, stamp: Stamp | undefined): StreamPart[] {
		const part = this.#stampedSoFar(given, stamp);
		const isOwnCall = part.type === "tool-call" && !part.providerExecuted;
		const isEnd = part !== given && (part.type === "text-end" || isOwnCall);
		const waits = isEnd || (this.#waiting.length > 0 && TRAILING_PARTS.includes(part.type));
		if (waits) this.#waiting.push(part);
		return waits ? [] : [...this.release(stamp), part];
	}

	release(stamp: Stamp | undefined): StreamPart[] {
		return this.#waiting.splice(0).map((part) => stamped(part, stamp));
	}

	/** A text is stamped from its first word on, in case the stream breaks off. */
	#stampedSoFar(part: StreamPart, stamp: Stamp | undefined): StreamPart {
		if (part.type !== "text-start" && part.type !== "text-delta" && part.type !== "text-end")
			return stamped(part, stamp);
		const before = part.type === "text-start" ? undefined : this.#texts.get(part.id);
		const providerMetadata = part.providerMetadata ?? before?.providerMetadata;
		const hasWords = Boolean(before?.hasWords || fieldsOf(part).delta);
		this.#texts.set(part.id, { providerMetadata, hasWords });
		const keepsStamp = before?.hasWords && part.type === "text-delta" && !part.providerMetadata;
		return stamp && hasWords && !keepsStamp ? stamped({ ...part, providerMetadata } as StreamPart, stamp) : part;
	}
}

/** A result is given a copy of its call's metadata, so only the model's own messages count. */
export function stampsIn(prompt: PromptMessage[]): StampsFound {
	return prompt.map((message) => (message?.role === "assistant" ? partsOf(message).map(oursIn) : undefined));
}

/** The stamps and the context are for us alone, and a gateway would be sent them. */
export function withoutOurOwn(params: Params): Params {
	const hasOurs = (message: PromptMessage) => partsOf(message).some(oursIn);
	if (!Array.isArray(params.prompt) || !(oursIn(params) || params.prompt.some(hasOurs))) return params;
	const bare = (message: PromptMessage) => ({ ...message, content: partsOf(message).map(withoutOurs) });
	return { ...withoutOurs(params), prompt: params.prompt.map((it) => (hasOurs(it) ? bare(it) : it)) } as Params;
}

const partsOf = (message: PromptMessage): unknown[] => (Array.isArray(message?.content) ? message.content : []);

const oursIn = (owner: unknown): unknown => (owner as Partial<Params> | null | undefined)?.providerOptions?.secateur;

function withoutOurs(owner: unknown): Fields {
	if (!oursIn(owner)) return owner as Fields;
	const { providerOptions, ...bare } = owner as Fields;
	if (Object.keys(providerOptions as Fields).length === 1) return bare;
	const { secateur, ...others } = providerOptions as Fields;
	return { ...bare, providerOptions: others };
}
