// Unpacks gzip, and zstd, in which Codex keeps its older sessions. Node's decoder stops at the end of the first zstd
// frame, and a file that was appended to has several, so the frames are told apart here. RFC 8878 gives their layout.

import { pipeline, Readable } from "node:stream";
import zlib from "node:zlib";
import { SecateurError } from "../core/index.ts";

type Chunks = AsyncGenerator<Uint8Array, void>;

/** Pieces of Node's usual 16 kB, which is all that its web streams give, take several times as long. */
const LARGE_PIECES = { chunkSize: 1 << 18 };
const GZIP_MAGIC = 0x8b1f;
const FRAME_MAGIC = 0xfd2fb528;
/** A frame with one of the sixteen numbers from here holds a tool's own notes. */
const SKIPPABLE_MAGIC = 0x184d2a50;
const REPEATED_BYTE_BLOCK = 1;

const isSkippable = (magic: number) => magic >= SKIPPABLE_MAGIC && magic < SKIPPABLE_MAGIC + 16;

/** The bytes unpacked, or as they are if they are not packed. Without zstd in this Node, the reader says so. */
export async function* unpack(chunks: Chunks): Chunks {
	const { createZstdDecompress } = zlib as { createZstdDecompress?: (options: object) => zlib.Gunzip };
	const source = new Source(chunks);
	try {
		const magic = (await source.has(4)) ? source.held.readUInt32LE() : 0;
		if ((magic & 0xffff) === GZIP_MAGIC) {
			yield* namingDamage("gzip", through(zlib.createGunzip(LARGE_PIECES), source.rest()));
		} else if (createZstdDecompress && (magic === FRAME_MAGIC || isSkippable(magic))) {
			const createDecoder = () => createZstdDecompress(LARGE_PIECES);
			yield* namingDamage("zstd", unpackFrames(source, createDecoder));
		} else {
			yield* source.rest();
		}
	} finally {
		// This closes the file. It is not awaited, since a read from a pipe may still be waiting.
		chunks.return().catch(() => {});
	}
}

const through = (decoder: zlib.Gunzip, packed: Chunks) => pipeline(Readable.from(packed), decoder, () => {});

async function* namingDamage(packing: string, unpacked: AsyncIterable<Uint8Array>): Chunks {
	try {
		yield* unpacked;
	} catch (cause) {
		if ((cause as NodeJS.ErrnoException).syscall) throw cause;
		throw new SecateurError("unreadable-session", `the ${packing} data is damaged or cut off`, { cause });
	}
}

async function* unpackFrames(source: Source, createDecoder: () => zlib.Gunzip): Chunks {
	while (await source.has(1)) {
		const magic = await source.take(4);
		if (isSkippable(magic.readUInt32LE())) await source.skip((await source.take(4)).readUInt32LE());
		else yield* through(createDecoder(), frameAfter(magic, source));
	}
}

/** The bytes of one frame, still packed. */
async function* frameAfter(magic: Buffer, source: Source): Chunks {
	if (magic.readUInt32LE() !== FRAME_MAGIC) throw new Error("expected a frame");
	const flags = (await source.take(1)).readUInt8();
	const isOneSegment = (flags & 0x20) !== 0;
	const windowBytes = isOneSegment ? 0 : 1;
	const dictionaryBytes = (1 << (flags & 3)) >> 1;
	const sizeBytes = flags >> 6 === 0 && !isOneSegment ? 0 : 1 << (flags >> 6);
	yield Buffer.concat([magic, Buffer.of(flags), await source.take(windowBytes + dictionaryBytes + sizeBytes)]);

	for (let isLast = false; !isLast; ) {
		const header = await source.take(3);
		const fields = header.readUIntLE(0, 3);
		isLast = (fields & 1) === 1;
		const contentBytes = ((fields >> 1) & 3) === REPEATED_BYTE_BLOCK ? 1 : fields >> 3;
		const checksumBytes = isLast && flags & 4 ? 4 : 0;
		yield Buffer.concat([header, await source.take(contentBytes + checksumBytes)]);
	}
}

/** Hands out a stream's bytes in the amounts that are asked for. */
class Source {
	/** Read from the stream, and not yet handed out. */
	held: Buffer = Buffer.alloc(0);

	constructor(readonly chunks: Chunks) {}

	async has(length: number): Promise<boolean> {
		while (this.held.length < length) {
			const { done, value } = await this.chunks.next();
			if (done) return false;
			this.held = Buffer.concat([this.held, value]);
		}
		return true;
	}

	async take(length: number): Promise<Buffer> {
		if (!(await this.has(length))) throw new Error("the data ends inside a frame");
		const taken = this.held.subarray(0, length);
		this.held = this.held.subarray(length);
		return taken;
	}

	async *rest(): Chunks {
		yield this.held;
		yield* this.chunks;
	}

	async skip(length: number): Promise<void> {
		const step = 1 << 20;
		for (let left = length; left > 0; left -= step) await this.take(Math.min(left, step));
	}
}
