// The bytes that `src/value/tape.rs` reads: a tag for each value, then a little-endian payload.
//
// Long strings are only listed while a tape is written. Most are just hashed, so they are encoded when they are asked for.

export const TAG = {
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
	ascii: 11,
	key: 12,
	apart: 13,
} as const;

/** A string up to this long is copied by a loop sooner than by a call into the runtime. */
const LONGEST_SHORT = 40;
/** About what a key or a value takes in the wasm, beside its text. */
export const VALUE_BYTES = 32;
const HEADER_BYTES = 5;
const LONE_SURROGATE = /\p{Surrogate}/u;

const encoder = new TextEncoder();

class Bytes {
	bytes = new Uint8Array(256);
	view = new DataView(this.bytes.buffer);
	length = 0;

	/** Makes room for so many more bytes. */
	grow(more: number): void {
		if (this.length + more <= this.bytes.length) return;
		const grown = new Uint8Array(this.length + more + this.bytes.length);
		grown.set(this.bytes);
		this.bytes = grown;
		this.view = new DataView(grown.buffer);
	}
}

/** A point on a tape: how many bytes come before it, and how many values that stand apart. */
export interface Offset {
	length: number;
	apartCount: number;
}

/** All that it takes to go back to a point. */
export interface Position extends Offset {
	weight: number;
}

const START: Offset = { length: 0, apartCount: 0 };

/** An object is `TAG.object`, its keys and values in turn, then `TAG.end`. */
export class Tape extends Bytes {
	/** What stands for each `TAG.apart`, in order. */
	readonly apart: (string | Uint8Array)[] = [];
	/** About how many bytes all the values would take in the wasm. */
	weight = 0;

	position(): Position {
		return { length: this.length, apartCount: this.apart.length, weight: this.weight };
	}

	rewind({ length, apartCount, weight }: Position): void {
		this.length = length;
		this.apart.length = apartCount;
		this.weight = weight;
	}

	tag(tag: number): void {
		if (this.length === this.bytes.length) this.grow(1);
		this.bytes[this.length++] = tag;
		this.weight += VALUE_BYTES;
	}

	/** A key that the wasm knows by this number. */
	key(number: number): void {
		const { length } = this;
		if (length + 3 > this.bytes.length) this.grow(3);
		const { bytes } = this;
		bytes[length] = TAG.key;
		bytes[length + 1] = number;
		bytes[length + 2] = number >> 8;
		this.length = length + 3;
		this.weight += VALUE_BYTES;
	}

	number(value: number): void {
		if (this.length + 9 > this.bytes.length) this.grow(9);
		this.bytes[this.length] = TAG.number;
		this.view.setFloat64(this.length + 1, value, true);
		this.length += 9;
		this.weight += VALUE_BYTES;
	}

	text(text: string): void {
		const count = text.length;
		if (count <= LONGEST_SHORT) {
			if (this.length + 2 + count > this.bytes.length) this.grow(2 + count);
			const { bytes } = this;
			const start = this.length + 2;
			let bits = 0;
			for (let index = 0; index < count; index++) {
				const unit = text.charCodeAt(index);
				bits |= unit;
				bytes[start + index] = unit;
			}
			if (bits < 0x80) {
				bytes[start - 2] = TAG.ascii;
				bytes[start - 1] = count;
				this.length = start + count;
				this.weight += VALUE_BYTES + count;
				return;
			}
		}
		this.setApart(text);
	}

	setApart(value: string | Uint8Array): void {
		this.apart.push(value);
		this.weight += value.length;
		this.tag(TAG.apart);
	}
}

/** Turns a tape into what crosses: the length of its bytes, those bytes, and then each value that stood apart. */
export class Encoder extends Bytes {
	/** The result is valid until the next call. */
	encode(tape: Tape, from = START, to: Offset = tape.position()): Uint8Array {
		const length = to.length - from.length;
		this.length = 0;
		this.grow(4 + length);
		this.view.setUint32(0, length, true);
		this.bytes.set(tape.bytes.subarray(from.length, to.length), 4);
		this.length = 4 + length;
		for (let index = from.apartCount; index < to.apartCount; index++) {
			const value = tape.apart[index] as string | Uint8Array;
			if (typeof value === "string") this.#writeText(value);
			else this.#writeBytes(value);
		}
		return this.bytes.subarray(0, this.length);
	}

	#writeBytes(bytes: Uint8Array): void {
		this.grow(HEADER_BYTES + bytes.length);
		this.bytes.set(bytes, this.length + HEADER_BYTES);
		this.#close(TAG.bytes, bytes.length);
	}

	#writeText(text: string): void {
		const start = this.length + HEADER_BYTES;
		this.grow(HEADER_BYTES + text.length);
		let { read, written } = encoder.encodeInto(text, this.bytes.subarray(start));
		if (read < text.length) {
			this.grow(HEADER_BYTES + written + 3 * (text.length - read));
			written += encoder.encodeInto(text.slice(read), this.bytes.subarray(start + written)).written;
		}
		if (written === text.length || isWellFormed(text)) {
			this.#close(TAG.utf8, written);
			return;
		}
		// UTF-8 cannot hold a lone surrogate, and recall must give it back.
		this.grow(HEADER_BYTES + 2 * text.length);
		this.#close(TAG.utf16, writeUtf16(text, this.view, start));
	}

	/** Puts the header before a payload that is already in place. */
	#close(tag: number, payloadBytes: number): void {
		this.bytes[this.length] = tag;
		this.view.setUint32(this.length + 1, payloadBytes, true);
		this.length += HEADER_BYTES + payloadBytes;
	}
}

export function isWellFormed(text: string): boolean {
	return (text as { isWellFormed?(): boolean }).isWellFormed?.() ?? !LONE_SURROGATE.test(text);
}

/** Gives the number of bytes written. */
export function writeUtf16(text: string, view: DataView, offset: number): number {
	for (let index = 0; index < text.length; index++) view.setUint16(offset + 2 * index, text.charCodeAt(index), true);
	return 2 * text.length;
}
