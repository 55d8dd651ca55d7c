import { expectString, plainOptions } from "./bridge/options.ts";
import { keysFor, messageTape } from "./bridge/tape.ts";
import { run } from "./engine.ts";
import type { FormatOptions } from "./types.ts";

const encoder = new TextEncoder();
/** Nothing of a counted input is worth keeping, so a large one earns no memory past the bound. */
const KEPT_BYTES = 0;
/** Most texts fit, and so need no buffer of their own. */
let scratch: Uint8Array | undefined;

/**
 * Gives the exact number of tokens in a text, by OpenAI's o200k tokenizer. Special tokens count as plain text. Other
 * providers count differently, and Claude more.
 *
 * @example
 * import { countTokens } from "secateur";
 *
 * countTokens("Hello, world!"); // 4
 */
export function countTokens(text: string): number {
	expectString(text, "text");
	scratch ??= new Uint8Array(256 * 1024);
	const fits = text.length * 3 <= scratch.length;
	const bytes = fits ? scratch.subarray(0, encoder.encodeInto(text, scratch).written) : encoder.encode(text);
	return run((wasm) => wasm.countTokens(bytes), KEPT_BYTES);
}

/**
 * Gives a message's o200k tokens, as reports count them: its texts, its calls' names and arguments, and 3 for each
 * part. An image counts one token for each 28 × 28 patch, up to 4,784, or 1,568 where its size is unknown. A text file
 * counts as its text, and a part of an unknown kind by all its fields. Signatures and encrypted reasoning count 0.
 */
export function countMessage(message: unknown, options?: FormatOptions): number {
	const plain = plainOptions(options);
	return run((wasm) => wasm.countMessage(messageTape([message], keysFor(wasm, "message")), plain), KEPT_BYTES);
}
