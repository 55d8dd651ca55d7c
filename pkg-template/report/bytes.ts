import { SecateurError } from "../core/error.ts";

/** A session file: a `File`, its text or bytes, or a stream of either. It may be gzipped or UTF-16. */
export type SessionFile =
	Blob | string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

type Chunks = AsyncGenerator<Uint8Array, void>;

/** Small enough that the wasm never holds much of the file at once. */
const CHUNK_BYTES = 1 << 20;
/** The same as for a history. */
const MOST_BYTES = 512 * 1024 * 1024;

/** All of the file as UTF-8, in pieces. Parsing takes several times a file's size, so the size is settled first. */
export async function wholeUtf8Of(file: SessionFile): Promise<Uint8Array[]> {
	const pieces: Uint8Array[] = [];
	const source = chunksOf(file);
	let bytes = 0;
	try {
		for await (const piece of utf8Of(source)) {
			bytes += piece.length;
			if (bytes > MOST_BYTES) throw new SecateurError("too-large", "too large: the file is past 512 MB, unpacked");
			// A stream may fill the same buffer again.
			pieces.push(ArrayBuffer.isView(file) ? piece : new Uint8Array(piece));
		}
	} finally {
		// This closes the caller's stream. It is not awaited, since a read from it may still be waiting.
		source.return().catch(() => {});
	}
	return pieces;
}

async function* utf8Of(source: Chunks): Chunks {
	const [[first, second, third, fourth], chunks] = await peek(source, 4);
	if (first === 0x1f && second === 0x8b) {
		yield* utf8Of(chunksOf(gunzip(chunks)));
	} else if (first === 0x28 && second === 0xb5 && third === 0x2f && fourth === 0xfd) {
		throw unreadable("compressed with zstd; unpack it first, or use the command on Node 22.15 or later");
	} else if ((first === 0xff && second === 0xfe) || (first && second === 0)) {
		// JSON starts with an ASCII character, so UTF-16 shows even without a byte order mark.
		yield* transcode(chunks, "utf-16le");
	} else if ((first === 0xfe && second === 0xff) || (first === 0 && second)) {
		yield* transcode(chunks, "utf-16be");
	} else {
		yield* chunks;
	}
}

async function* chunksOf(file: SessionFile): Chunks {
	for await (const piece of piecesOf(file)) {
		const bytes = typeof piece === "string" ? new TextEncoder().encode(piece) : piece;
		if (!ArrayBuffer.isView(bytes)) throw notAFile();
		for (let at = 0; at < bytes.length; at += CHUNK_BYTES) yield bytes.subarray(at, at + CHUNK_BYTES);
	}
}

function piecesOf(file: SessionFile): Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array> {
	if (typeof file === "string" || ArrayBuffer.isView(file)) return [file];
	if (file instanceof Blob) return iterate(file.stream());
	if (Symbol.iterator in Object(file) || Symbol.asyncIterator in Object(file)) return file;
	throw notAFile();
}

/** The first `length` bytes, and all the chunks again. */
async function peek(chunks: Chunks, length: number): Promise<[number[], Chunks]> {
	const head: number[] = [];
	const taken: Uint8Array[] = [];
	while (head.length < length) {
		const { done, value } = await chunks.next();
		if (done) break;
		taken.push(new Uint8Array(value));
		head.push(...value.subarray(0, length));
	}
	async function* again(): Chunks {
		yield* taken;
		yield* chunks;
	}
	return [head, again()];
}

async function* gunzip(chunks: Chunks): Chunks {
	const packed = new ReadableStream({
		async pull(controller) {
			const { done, value } = await chunks.next();
			if (done) controller.close();
			else controller.enqueue(value);
		},
	});
	try {
		yield* iterate(packed.pipeThrough(new DecompressionStream("gzip")));
	} catch (cause) {
		throw unreadable("the gzip data is damaged or cut off", cause);
	}
}

async function* transcode(chunks: Chunks, encoding: string): Chunks {
	const decoder = new TextDecoder(encoding);
	for await (const chunk of chunks) yield new TextEncoder().encode(decoder.decode(chunk, { stream: true }));
}

/** Not every browser's streams are iterable. */
async function* iterate(stream: ReadableStream<Uint8Array>): Chunks {
	const reader = stream.getReader();
	try {
		for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
	} finally {
		reader.cancel().catch(() => {});
	}
}

function unreadable(message: string, cause?: unknown): SecateurError {
	return new SecateurError("unreadable-session", message, { cause });
}

function notAFile(): SecateurError {
	return new SecateurError("invalid-option", "the session must be a Blob, a string, bytes, or an iterable of those");
}
