import { expectString, plainOptions } from "./bridge/options.ts";
import { keysFor, messageTape } from "./bridge/tape.ts";
import { run } from "./engine.ts";
import type { FormatOptions } from "./types.ts";

const encoder = new TextEncoder();
/** Most texts fit, and so need no buffer of their own. */
/** Nothing of a counted input is worth keeping, so a large one earns no memory past the bound. */
const KEPT_BYTES = 0;
let scratch: Uint8Array | undefined;

/** The exact number of o200k tokens. Special tokens count as plain text. */
export function countTokens(text: string): number {
	expectString(text, "text");
	scratch ??= new Uint8Array(256 * 1024);
	const fits = text.length * 3 <= scratch.length;
	const bytes = fits ? scratch.subarray(0, encoder.encodeInto(text, scratch).written) : encoder.encode(text);
	return run((wasm) => wasm.countTokens(bytes), KEPT_BYTES);
}

/** A message's tokens: its text, its calls, its images by their size, and a few for each part. Signatures count 0. */
export function countMessage(message: unknown, options?: FormatOptions): number {
	const plain = plainOptions(options);
	return run((wasm) => wasm.countMessage(messageTape([message], keysFor(wasm, "message")), plain), KEPT_BYTES);
}
