import type { ToolResultEvictionOptions } from "generated:types";
import { plainOptions } from "../bridge/options.ts";
import { keysFor, messageTape } from "../bridge/tape.ts";
import { countMessage, countTokens } from "../count.ts";
import { run } from "../engine.ts";
import { SecateurError } from "../error.ts";

/** The default of `minTokens`: a smaller result is not worth evicting. */
export const MIN_PRUNE_TOKENS = 50;

/** A host's own way to count tokens. */
export interface Tokenizer<M = unknown> {
	/** The tokens of a whole message. */
	countMessage(message: M): number;
	/** The tokens of a text. */
	countTokens(text: string): number;
}

export type { ToolResultEvictionOptions };

/** What `evictStaleToolResults` did. */
export interface ToolResultEvictionResult {
	/** How many results it replaced. */
	evicted: number;
	/** How many tokens fewer the messages now have. */
	tokensSaved: number;
}

const BUILT_IN: Tokenizer = { countMessage: (message) => countMessage(message, { format: "pi" }), countTokens };

/**
 * Replaces old results of `read`, `grep` and `glob` in pi messages with a short line, in place. Only results before the
 * newest user message go, and only if that saves more tokens than the provider must then cache anew. By default it
 * counts with `countMessage` and `countTokens`.
 */
export function evictStaleToolResults<M>(
	messages: readonly M[],
	tokenizer?: Tokenizer<NoInfer<M>>,
	options?: ToolResultEvictionOptions<NoInfer<M>>,
): ToolResultEvictionResult {
	const counter = tokenizer ?? BUILT_IN;
	if (typeof counter.countMessage !== "function" || typeof counter.countTokens !== "function") {
		throw new SecateurError("invalid-option", "`tokenizer` must have the methods countMessage and countTokens");
	}
	const plain = plainOptions(options, { onEvict: () => true });
	const stubs = run((wasm) =>
		wasm.staleEvictions(
			messageTape(messages, keysFor(wasm, "stale")),
			plain,
			(index) => counter.countMessage(messages[index] as M),
			(text) => counter.countTokens(text),
		),
	);
	const locked = stubs.find(({ index }) => !["content", "prunedAt"].every((key) => isWritable(messages[index], key)));
	if (locked) {
		throw new SecateurError(
			"invalid-message",
			`message ${locked.index} is read-only, so it cannot be evicted in place`,
		);
	}
	const prunedAt = options?.now ?? Date.now();
	for (const { index, stub } of stubs) {
		Object.assign(messages[index] as object, { content: [{ type: "text", text: stub }], prunedAt });
	}
	for (const { index } of stubs) options?.onEvict?.(messages[index] as M);
	return { evicted: stubs.length, tokensSaved: stubs.reduceRight((sum, stub) => sum + stub.tokensSaved, 0) };
}

function isWritable(message: unknown, key: string): boolean {
	for (let owner = message; owner; owner = Object.getPrototypeOf(owner)) {
		const field = Object.getOwnPropertyDescriptor(owner, key);
		if (field)
			return (
				field.set !== undefined || (field.writable === true && (owner === message || Object.isExtensible(message)))
			);
	}
	return Object.isExtensible(message);
}
