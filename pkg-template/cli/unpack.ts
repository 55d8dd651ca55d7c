// Unpacks gzip, and zstd, in which Codex keeps its older sessions. Node's zstd decoder stops at the end of the first
// frame, and takes one that is cut off for whole. So the frames are measured here. RFC 8878 gives their layout.

import zlib from "node:zlib";
import { lettingGo, namingDamage, wholeOf } from "../report/bytes.ts";

/** Pieces of Node's usual 16 kB, which is all that its web streams give, take several times as long. */
const LARGE_PIECES = { chunkSize: 1 << 18 };
const GZIP_MAGIC = 0x8b1f;
const FRAME_MAGIC = 0xfd2fb528;
/** A frame with one of the sixteen numbers from here holds a tool's own data. */
const SKIPPABLE_MAGIC = 0x184d2a50;
const REPEATED_BYTE_BLOCK = 1;

const isSkippable = (magic: number) => magic >= SKIPPABLE_MAGIC && magic < SKIPPABLE_MAGIC + 16;
const { createZstdDecompress } = zlib as { createZstdDecompress?: (options: object) => zlib.Gunzip };

/** The bytes unpacked, or as they are if they are not packed. Without zstd in this Node, the reader says so. */
export async function* unpack(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
	const pieces = await wholeOf(chunks);
	const magic = Buffer.concat([...pieces.slice(0, 4), Buffer.alloc(4)], 4).readUInt32LE();
	if ((magic & 0xffff) === GZIP_MAGIC) {
		// This is six times as fast as the decoder that `replay` carries for browsers.
		yield* namingDamage("gzip", zlib.createGunzip(LARGE_PIECES).end(Buffer.concat(pieces)));
	} else if (createZstdDecompress && (magic === FRAME_MAGIC || isSkippable(magic))) {
		yield* namingDamage("zstd", unpackFrames(Buffer.concat(pieces), createZstdDecompress));
	} else {
		yield* lettingGo(pieces);
	}
}

async function* unpackFrames(rest: Buffer, createDecoder: (options: object) => zlib.Gunzip): AsyncIterable<Uint8Array> {
	while (rest.length > 0) {
		const isSkipped = isSkippable(rest.readUInt32LE());
		const length = isSkipped ? 8 + rest.readUInt32LE(4) : lengthOfFrame(rest);
		if (length > rest.length) throw new Error("the data ends inside a frame");
		if (!isSkipped) yield* createDecoder(LARGE_PIECES).end(rest.subarray(0, length));
		rest = rest.subarray(length);
	}
}

function lengthOfFrame(bytes: Buffer): number {
	if (bytes.readUInt32LE() !== FRAME_MAGIC) throw new Error("expected a frame");
	const flags = bytes.readUInt8(4);
	const isOneSegment = (flags & 0x20) !== 0;
	const windowBytes = isOneSegment ? 0 : 1;
	const dictionaryBytes = (1 << (flags & 3)) >> 1;
	const sizeBytes = flags >> 6 === 0 && !isOneSegment ? 0 : 1 << (flags >> 6);
	const checksumBytes = flags & 4 ? 4 : 0;
	let length = 5 + windowBytes + dictionaryBytes + sizeBytes;
	for (let isLast = false; !isLast; ) {
		const header = bytes.readUIntLE(length, 3);
		isLast = (header & 1) === 1;
		length += 3 + (((header >> 1) & 3) === REPEATED_BYTE_BLOCK ? 1 : header >> 3);
	}
	return length + checksumBytes;
}
