import { Inflate } from "generated:pako";
import { SecateurError } from "../core/error.ts";

/** A session file: a `File`, its text or bytes, or a stream of either. It may be gzipped or UTF-16. */
export type SessionFile =
	Blob | string | Uint8Array | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>;

/** Small enough that the wasm never holds much of the file at once. */
const PIECE_BYTES = 1 << 20;
/** The same as for a history. */
const MOST_BYTES = 512 * 1024 * 1024;

/** All of the file as UTF-8, in pieces. */
export async function wholeUtf8Of(file: SessionFile): Promise<Uint8Array[]> {
	const pieces = await wholeOf(file);
	const [first, second, third, fourth] = pieces.slice(0, 4).flatMap((piece) => [...piece.subarray(0, 4)]);
	if (first === 0x1f && second === 0x8b) return wholeUtf8Of(await gunzip(pieces));
	if (first === 0x28 && second === 0xb5 && third === 0x2f && fourth === 0xfd) {
		const advice = "unpack it first, or use the command on Node 22.15 or later";
		throw new SecateurError("unreadable-session", `compressed with zstd; ${advice}`);
	}
	// JSON starts with an ASCII character, so UTF-16 shows even without a byte order mark.
	if ((first === 0xff && second === 0xfe) || (first && second === 0)) return wholeOf(decoded(pieces, "utf-16le"));
	if ((first === 0xfe && second === 0xff) || (first === 0 && second)) return wholeOf(decoded(pieces, "utf-16be"));
	return pieces;
}

/** All of the file's bytes, in pieces. Parsing takes several times a file's size, so the size is settled first. */
export async function wholeOf(file: SessionFile): Promise<Uint8Array[]> {
	const pieces: Uint8Array[] = [];
	let total = 0;
	for await (const chunk of chunksOf(file)) {
		const bytes = typeof chunk === "string" ? new TextEncoder().encode(chunk) : chunk;
		if (!ArrayBuffer.isView(bytes)) throw notAFile();
		total += bytes.length;
		if (total > MOST_BYTES) throw tooLarge();
		// A stream may fill the same buffer again.
		const own = bytes === file ? bytes : new Uint8Array(bytes);
		for (let at = 0; at < own.length; at += PIECE_BYTES) pieces.push(own.subarray(at, at + PIECE_BYTES));
	}
	return pieces;
}

export async function* namingDamage(packing: string, unpacked: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
	try {
		yield* unpacked;
	} catch (cause) {
		throw damaged(packing, cause);
	}
}

function chunksOf(file: SessionFile): Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array> {
	if (typeof file === "string" || ArrayBuffer.isView(file)) return [file];
	if (file instanceof Blob) return iterate(file.stream());
	if (Symbol.iterator in Object(file) || Symbol.asyncIterator in Object(file)) return file;
	throw notAFile();
}

/** A browser's own DecompressionStream refuses a file of several members, such as a log that was appended to. */
async function gunzip(pieces: Uint8Array[]): Promise<Iterable<Uint8Array>> {
	const unpacked: Uint8Array[] = [];
	let total = 0;
	const inflater = new Inflate();
	inflater.onData = (piece) => {
		total += piece.length;
		if (total > MOST_BYTES) throw tooLarge();
		unpacked.push(piece.slice());
	};
	// In one push, since pako takes a member that ends with a push for the last.
	const packed = await new Blob(pieces as Uint8Array<ArrayBuffer>[]).arrayBuffer();
	if (!inflater.push(packed, true)) throw damaged("gzip", inflater.msg);
	return lettingGo(unpacked);
}

/** Each piece is let go once the reader has its copy. */
export function* lettingGo(pieces: Uint8Array[]): Iterable<Uint8Array> {
	for (pieces.reverse(); pieces.length > 0; ) yield pieces.pop() as Uint8Array;
}

function* decoded(pieces: Uint8Array[], encoding: string): Iterable<string> {
	const decoder = new TextDecoder(encoding);
	for (const piece of pieces) yield decoder.decode(piece, { stream: true });
}

/** Not every browser's streams are iterable. */
async function* iterate(stream: ReadableStream<Uint8Array>): AsyncIterable<Uint8Array> {
	const reader = stream.getReader();
	try {
		for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
	} finally {
		reader.cancel().catch(() => {});
	}
}

function tooLarge(): SecateurError {
	return new SecateurError("too-large", "too large: the file is past 512 MB, unpacked");
}

function damaged(packing: string, cause: unknown): SecateurError {
	return new SecateurError("unreadable-session", `the ${packing} data is damaged or cut off`, { cause });
}

function notAFile(): SecateurError {
	return new SecateurError("invalid-option", "the session must be a Blob, a string, bytes, or an iterable of those");
}
