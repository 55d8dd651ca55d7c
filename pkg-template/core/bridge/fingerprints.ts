// Copies all that is read of each message to the wasm, to be hashed by `src/history/fingerprints.rs` and let go.
// This runs over every character on every call, so it is the bulk of a repeat call.

import type { Bindings } from "../engine.ts";
import { ARRAY, type Cell, END, type FlatMessages, OBJECT } from "./flatten.ts";
import { isWellFormed } from "./tape.ts";

/** Each cell opens with a 16-bit tag. A tag below these is the length of a string whose code units follow. */
const TAG = {
	null: 0xff00,
	false: 0xff01,
	true: 0xff02,
	number: 0xff03,
	array: 0xff04,
	object: 0xff05,
	end: 0xff06,
	opaque: 0xff07,
	/** This and the next two have a length in bytes, and then the bytes. */
	bytes: 0xff08,
	utf8: 0xff09,
	latin1: 0xff0a,
	/** The piece that follows is not the last of its string or its bytes. */
	continued: 0xff0b,
};
/** A string up to this long is copied by a loop sooner than by a call into the runtime. */
const LONGEST_SHORT = 48;
/** A longer string crosses in pieces, so that the buffer stays small, and in the processor's cache. */
const PIECE_LENGTH = 16_000;
/** These two are in 16-bit units. Where a message is cut into segments depends on that message alone. */
const SEGMENT_UNITS = 8192;
const FLUSH_UNITS = 16_384;
const BUFFER_UNITS = FLUSH_UNITS + SEGMENT_UNITS + 2 * PIECE_LENGTH;
const HEADER_UNITS = 2;
const BEYOND_LATIN1 = /[\u0100-\uffff]/;

interface NodeBuffer {
	latin1Write(text: string, offset: number): number;
	ucs2Write(text: string, offset: number): number;
}

const encoder = new TextEncoder();
const units = new Uint16Array(BUFFER_UNITS);
const bytes = new Uint8Array(units.buffer);
const view = new DataView(units.buffer);
const nodeBuffer = nativeBufferOver(units.buffer);

/** Node's `Buffer` copies a string as it lies in memory, several times as fast as it is encoded. A polyfill does not. */
function nativeBufferOver(memory: ArrayBuffer): NodeBuffer | undefined {
	const { Buffer } = globalThis as { Buffer?: { from?(memory: ArrayBuffer): Partial<NodeBuffer> } };
	const buffer = Buffer?.from?.(memory);
	return buffer?.latin1Write && String(buffer.ucs2Write).includes("[native code]") ? (buffer as NodeBuffer) : undefined;
}

export function sendFingerprints(wasm: Bindings, { cells, starts }: FlatMessages): void {
	const writer = new Writer(wasm);
	for (let index = 1; index < starts.length; index++) {
		writer.message(cells, starts[index - 1] as number, starts[index] as number);
	}
	writer.flush();
}

/** Its methods take the position in `units` to write at, and give the next. */
class Writer {
	/** Where the open segment's header goes. */
	segment = 0;
	isFirst = true;

	constructor(readonly wasm: Bindings) {}

	message(cells: readonly Cell[], start: number, end: number): void {
		let at = this.segment + HEADER_UNITS;
		for (let index = start; index < end; index++) {
			const cell = cells[index] as Cell;
			if (typeof cell === "string" && cell.length <= LONGEST_SHORT) at = writeUnits(cell, at);
			else if (typeof cell === "symbol") {
				units[at++] = cell === END ? TAG.end : cell === OBJECT ? TAG.object : cell === ARRAY ? TAG.array : TAG.opaque;
			} else if (typeof cell === "number") {
				units[at] = TAG.number;
				view.setFloat64(2 * at + 2, cell);
				at += 5;
			} else if (cell === null || typeof cell === "boolean") {
				units[at++] = cell === null ? TAG.null : cell ? TAG.true : TAG.false;
			} else at = this.pieces(cell, at);
			if (at - this.segment > SEGMENT_UNITS) at = this.closeSegment(at, false);
		}
		this.closeSegment(at, true);
	}

	pieces(cell: string | Uint8Array, start: number): number {
		let [at, done] = [start, 0];
		for (; done + PIECE_LENGTH < cell.length; done += PIECE_LENGTH) {
			units[at] = TAG.continued;
			at = this.closeSegment(writePiece(cell, done, done + PIECE_LENGTH, at + 1), false);
		}
		return writePiece(cell, done, cell.length, at);
	}

	closeSegment(at: number, endsMessage: boolean): number {
		const length = 2 * (at - this.segment - HEADER_UNITS);
		view.setUint32(2 * this.segment, 2 * length + (endsMessage ? 1 : 0), true);
		this.segment = at;
		if (at > FLUSH_UNITS) this.flush();
		return this.segment + HEADER_UNITS;
	}

	flush(): void {
		this.wasm.addFingerprints(bytes.subarray(0, 2 * this.segment), this.isFirst);
		this.segment = 0;
		this.isFirst = false;
	}
}

function writePiece(cell: string | Uint8Array, start: number, end: number, at: number): number {
	const payload = 2 * at + 4;
	if (typeof cell !== "string") {
		bytes.set(cell.subarray(start, end), payload);
		return closeBytes(TAG.bytes, end - start, at);
	}
	const text = cell.slice(start, end);
	if (nodeBuffer) {
		if (!BEYOND_LATIN1.test(text)) return closeBytes(TAG.latin1, nodeBuffer.latin1Write(text, payload), at);
		units[at] = text.length;
		nodeBuffer.ucs2Write(text, 2 * at + 2);
		return at + 1 + text.length;
	}
	// UTF-8 would make all lone surrogates the same.
	if (!isWellFormed(text)) return writeUnits(text, at);
	return closeBytes(TAG.utf8, encoder.encodeInto(text, bytes.subarray(payload)).written, at);
}

function writeUnits(text: string, at: number): number {
	const { length } = text;
	units[at] = length;
	for (let index = 0; index < length; index++) units[at + 1 + index] = text.charCodeAt(index);
	return at + 1 + length;
}

/** Puts the tag and the length before bytes that are already in place, and fills their last unit. */
function closeBytes(tag: number, length: number, at: number): number {
	units[at] = tag;
	units[at + 1] = length;
	bytes[2 * at + 4 + length] = 0;
	return at + 2 + ((length + 1) >> 1);
}
