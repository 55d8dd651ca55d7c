// Copies all that is read of each message to the wasm, to be hashed by `src/history/fingerprints.rs` and let go.
// This runs over every character on every call, so it is much of a repeat call.

import type { Bindings } from "../engine.ts";
import type { FlatMessages } from "./flatten.ts";
import { isWellFormed, writeUtf16 } from "./tape-writer.ts";

/** How a piece is written. `CONTINUED` is added unless it is the last of its string or its bytes. */
const KIND = { bytes: 0, latin1: 1, utf8: 2, utf16: 3 };
const CONTINUED = 4;
/** A long string crosses in pieces, so that the buffer stays small, and in the processor's cache. */
const PIECE_LENGTH = 16_384;
const FLUSH_BYTES = 32_768;
/** A piece's message and length as `u32`, and its kind as `u16`. */
const HEADER_BYTES = 10;
const BEYOND_LATIN1 = /[\u0100-\uffff]/;

interface NodeBuffer {
	latin1Write(text: string, offset: number, length: number): number;
	ucs2Write(text: string, offset: number, length: number): number;
}

const encoder = new TextEncoder();
const bytes = new Uint8Array(FLUSH_BYTES + HEADER_BYTES + 3 * PIECE_LENGTH);
const view = new DataView(bytes.buffer);
const nodeBuffer = nativeBufferOver(bytes.buffer);

/** Node's `Buffer` copies a string as it lies in memory, several times as fast as it is encoded. A polyfill does not. */
function nativeBufferOver(memory: ArrayBuffer): NodeBuffer | undefined {
	const { Buffer } = globalThis as { Buffer?: { from?(memory: ArrayBuffer): Partial<NodeBuffer> } };
	const buffer = Buffer?.from?.(memory);
	return buffer?.latin1Write && String(buffer.ucs2Write).includes("[native code]") ? (buffer as NodeBuffer) : undefined;
}

export function sendFingerprints(wasm: Bindings, { tape, starts, apartStarts }: FlatMessages): void {
	wasm.startFingerprints(tape.bytes.subarray(0, tape.length), starts);
	let length = 0;
	let message = 0;
	for (let index = 0; index < tape.apart.length; index++) {
		while ((apartStarts[message + 1] as number) <= index) message++;
		const value = tape.apart[index] as string | Uint8Array;
		// Empty bytes have a piece too, so that it is clear whose the next piece is.
		for (let start = 0; start === 0 || start < value.length; start += PIECE_LENGTH) {
			view.setUint32(length, message, true);
			length = writePiece(value, start, length);
			if (length > FLUSH_BYTES) {
				wasm.addToFingerprints(bytes.subarray(0, length));
				length = 0;
			}
		}
	}
	wasm.addToFingerprints(bytes.subarray(0, length));
	// The engine keeps the last text that any pattern matched, and with a slice the whole string that it is of.
	BEYOND_LATIN1.test("→");
}

/** Writes the piece of `value` from `start` on, with its header at `at`. Gives the offset after it. */
function writePiece(value: string | Uint8Array, start: number, at: number): number {
	const end = start + PIECE_LENGTH;
	const payload = at + HEADER_BYTES;
	let kind: number;
	let length: number;
	if (typeof value !== "string") {
		const piece = value.subarray(start, end);
		bytes.set(piece, payload);
		kind = KIND.bytes;
		length = piece.length;
	} else {
		const text = value.length > PIECE_LENGTH ? value.slice(start, end) : value;
		if (nodeBuffer && BEYOND_LATIN1.test(text)) {
			kind = KIND.utf16;
			length = nodeBuffer.ucs2Write(text, payload, 2 * text.length);
		} else if (nodeBuffer) {
			kind = KIND.latin1;
			length = nodeBuffer.latin1Write(text, payload, text.length);
		} else if (isWellFormed(text)) {
			kind = KIND.utf8;
			length = encoder.encodeInto(text, bytes.subarray(payload)).written;
		} else {
			// UTF-8 would make all lone surrogates the same.
			kind = KIND.utf16;
			length = writeUtf16(text, view, payload);
		}
	}
	view.setUint32(at + 4, length, true);
	view.setUint16(at + 8, end < value.length ? kind + CONTINUED : kind, true);
	// UTF-16 is copied quickest to an even offset.
	return payload + length + (length % 2);
}
