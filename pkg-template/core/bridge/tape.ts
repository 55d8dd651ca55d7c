// Writes flattened values as the bytes that `src/value/tape.rs` reads.

import type { Bindings } from "../engine.ts";
import { ARRAY, type Cell, END, Flat, flattenMessages, type Keys, OBJECT } from "./flatten.ts";

const TAG = {
	null: 0,
	false: 1,
	true: 2,
	number: 3,
	utf8: 4,
	utf16: 5,
	bytes: 6,
	array: 7,
	object: 8,
	end: 9,
	opaque: 10,
	word: 11,
	repeat: 12,
};
const HEADER_BYTES = 5;
/** Short texts are mostly keys and kinds, so each crosses once and is then referred to by its number. */
const LONGEST_WORD = 24;
const MOST_WORDS = 65_536;
const LONE_SURROGATE = /\p{Surrogate}/u;

const encoder = new TextEncoder();

export class Tape {
	bytes: Uint8Array;
	view: DataView;
	length = 0;
	readonly words = new Map<string, number>();

	constructor() {
		this.bytes = new Uint8Array(256);
		this.view = new DataView(this.bytes.buffer);
	}

	reserve(more: number): void {
		if (this.length + more <= this.bytes.length) return;
		const grown = new Uint8Array(this.length + more + this.bytes.length);
		grown.set(this.bytes);
		this.bytes = grown;
		this.view = new DataView(grown.buffer);
	}

	append(cells: readonly Cell[], start = 0, end = cells.length): this {
		// A first call runs in the interpreter, where an iterator costs more than the writing does.
		for (let index = start; index < end; index++) this.write(cells[index] as Cell);
		return this;
	}

	/** What was written. It is valid until the next write, which may still refer to its words. */
	take(): Uint8Array {
		const written = this.bytes.subarray(0, this.length);
		this.length = 0;
		return written;
	}

	write(cell: Cell): void {
		if (this.length + LONGEST_WORD + HEADER_BYTES > this.bytes.length) this.reserve(LONGEST_WORD + HEADER_BYTES);
		if (typeof cell === "string") {
			const isShort = cell.length <= LONGEST_WORD;
			const word = isShort ? this.words.get(cell) : undefined;
			if (word !== undefined) {
				const { bytes, length } = this;
				bytes[length] = TAG.repeat;
				bytes[length + 1] = word;
				bytes[length + 2] = word >> 8;
				this.length = length + 3;
			} else if (isShort && this.words.size < MOST_WORDS && this.copiedAscii(cell)) {
				this.words.set(cell, this.words.size);
				this.close(TAG.word, cell.length);
			} else this.writeText(cell);
		} else if (typeof cell === "symbol") {
			this.bytes[this.length++] =
				cell === END ? TAG.end : cell === OBJECT ? TAG.object : cell === ARRAY ? TAG.array : TAG.opaque;
		} else if (typeof cell === "number") {
			this.bytes[this.length] = TAG.number;
			this.view.setFloat64(this.length + 1, cell, true);
			this.length += 9;
		} else if (cell === null || typeof cell === "boolean") {
			this.bytes[this.length++] = cell === null ? TAG.null : cell ? TAG.true : TAG.false;
		} else {
			this.reserve(HEADER_BYTES + cell.length);
			this.bytes.set(cell, this.length + HEADER_BYTES);
			this.close(TAG.bytes, cell.length);
		}
	}

	writeText(text: string): void {
		const start = this.length + HEADER_BYTES;
		this.reserve(HEADER_BYTES + text.length);
		let { read, written } = encoder.encodeInto(text, this.bytes.subarray(start));
		if (read < text.length) {
			this.reserve(HEADER_BYTES + written + 3 * (text.length - read));
			written += encoder.encodeInto(text.slice(read), this.bytes.subarray(start + written)).written;
		}
		if (written === text.length || isWellFormed(text)) {
			this.close(TAG.utf8, written);
			return;
		}
		// UTF-8 cannot hold a lone surrogate, and recall must give it back.
		this.reserve(HEADER_BYTES + 2 * text.length);
		for (let index = 0; index < text.length; index++)
			this.view.setUint16(start + 2 * index, text.charCodeAt(index), true);
		this.close(TAG.utf16, 2 * text.length);
	}

	copiedAscii(text: string): boolean {
		const start = this.length + HEADER_BYTES;
		let bits = 0;
		for (let index = 0; index < text.length; index++) {
			const unit = text.charCodeAt(index);
			bits |= unit;
			this.bytes[start + index] = unit;
		}
		return bits < 0x80;
	}

	/** Puts the header before a payload that is already in place. */
	close(tag: number, payloadBytes: number): void {
		this.bytes[this.length] = tag;
		this.view.setUint32(this.length + 1, payloadBytes, true);
		this.length += HEADER_BYTES + payloadBytes;
	}
}

export function isWellFormed(text: string): boolean {
	return (text as { isWellFormed?(): boolean }).isWellFormed?.() ?? !LONE_SURROGATE.test(text);
}

export function tapeOf(cells: readonly Cell[]): Uint8Array {
	return new Tape().append(cells).take();
}

/** For what belongs to a conversation but is no message, such as a system prompt. Every field crosses. */
export function wholeTape(...values: unknown[]): Uint8Array {
	const flat = new Flat();
	for (const value of values) {
		flat.add(
			() => value,
			undefined,
			"invalid-option",
			() => "an argument",
		);
	}
	return tapeOf(flat.cells);
}

export function messageTape(messages: readonly unknown[], keys: Keys): Uint8Array {
	return tapeOf(flattenMessages(messages, keys).cells);
}

type Purpose = "message" | "stale" | "failed";

const knownKeys: Partial<Record<Purpose, Keys>> = {};

/** The fields that the wasm reads for a purpose. */
export function keysFor(wasm: Bindings, purpose: Purpose): Keys {
	if (!knownKeys[purpose]) {
		const { fields, kinds } = wasm.keys(purpose);
		knownKeys[purpose] = {
			fields: new Map(Object.entries(fields)),
			...(kinds && { kinds: { names: new Set(kinds.names), roles: new Set(kinds.roles) } }),
		};
	}
	return knownKeys[purpose];
}
