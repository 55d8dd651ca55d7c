// Remembers the histories that the wasm already holds, so that only new messages cross.
// Hosts hand over deep copies and callers edit in place, so identity proves nothing: content is compared.

import { type Bindings, discard, run } from "../engine.ts";
import { type Cell, type FlatMessages, flattenMessages, type OnUnreadable } from "./flatten.ts";
import { keysFor, Tape } from "./tape.ts";

type History = InstanceType<Bindings["History"]>;

/** A history and its pruned copy are much alike. Kept apart, they do not take each other's place on every call. */
type Use = "prune" | "read" | "mark";

interface Remembered {
	use: Use;
	messages: Cell[][];
	/** What `messages` keeps alive on the JS heap. */
	heapBytes: number;
	history: History;
}

/** In the wasm and on the heap together. It leaves a Worker of 128 MB room for the caller and for one call's work. */
const MOST_BYTES = 72 * 1024 * 1024;
const MOST_HISTORIES = 512;
/** Wasm memory never shrinks, so an instance that one huge history has grown is let go once that history is. */
const MOST_IDLE_MEMORY = 320 * 1024 * 1024;
/** The newest messages change most: a retry replaces them, and cache markers move among them. */
const UNSETTLED_MESSAGES = 4;
const PROBES = 4;
/** A history crosses in pieces, so that the wasm never holds it twice. */
const CHUNK_BYTES = 128 * 1024;
/** About what V8 takes for a slot in an array, and for the header of a string or an array. */
const SLOT_BYTES = 8;
const HEADER_BYTES = 24;
/** A string that holds one of these takes two bytes for each character. */
const WIDE_CHARACTER = /[\u0100-\uffff]/;

/** Least recently used first. */
const pools = new WeakMap<Bindings, Remembered[]>();

export function withHistory<T>(
	messages: readonly unknown[],
	use: Use,
	work: (history: History) => T,
	onUnreadable?: OnUnreadable,
): T {
	// Flattening runs the caller's getters, so it comes before anything that they could find half done.
	const keys = run((wasm) => keysFor(wasm, "message"));
	const flat = flattenMessages(messages, keys, onUnreadable);
	return run((wasm) => {
		const pool = pools.get(wasm) ?? [];
		pools.set(wasm, pool);
		const remembered = take(pool, use, flat) ?? { use, messages: [], heapBytes: 0, history: new wasm.History() };
		update(remembered, flat);
		pool.push(remembered);
		trim(wasm, pool);
		const result = work(remembered.history);
		// The work adds views, planners and the search index, so only now is it known what is kept.
		const bytes = trim(wasm, pool);
		if (bytes <= MOST_BYTES && wasm.memoryBytes() > MOST_IDLE_MEMORY) discard();
		return result;
	});
}

/** Any choice gives the right result. A good one gives it quickly. */
function take(pool: Remembered[], use: Use, flat: FlatMessages): Remembered | undefined {
	const length = flat.starts.length - 1;
	const index = pool.findLastIndex((it) => {
		const last = Math.min(it.messages.length - 1, Math.max(1, it.messages.length - 1 - UNSETTLED_MESSAGES));
		if (it.use !== use || last >= length) return false;
		for (let probe = PROBES; probe > 0 && last >= 0; probe--) {
			const at = Math.ceil((last * probe) / PROBES);
			if (!isSame(it.messages[at], flat, at)) return false;
		}
		return true;
	});
	return index < 0 ? undefined : pool.splice(index, 1)[0];
}

function update(remembered: Remembered, flat: FlatMessages): void {
	const { messages, history } = remembered;
	const length = flat.starts.length - 1;
	const tape = new Tape();
	const indexes: number[] = [];
	const send = (): void => history.update(length, Uint32Array.from(indexes.splice(0)), tape.take());
	for (let index = 0; index < length; index++) {
		if (isSame(messages[index], flat, index)) continue;
		const cells = flat.cells.slice(flat.starts[index], flat.starts[index + 1]);
		remembered.heapBytes += heapBytesOf(cells) - heapBytesOf(messages[index]);
		// Bytes can be changed in place, so they are compared with a copy.
		messages[index] = flat.hasBytes ? cells.map((cell) => (cell instanceof Uint8Array ? cell.slice() : cell)) : cells;
		indexes.push(index);
		if (tape.append(cells).length > CHUNK_BYTES) send();
	}
	send();
	for (const cells of messages.splice(length)) remembered.heapBytes -= heapBytesOf(cells);
}

/** The caller may have let go of the strings, so they count as ours. */
function heapBytesOf(cells: Cell[] | undefined): number {
	if (!cells) return 0;
	let bytes = 2 * HEADER_BYTES + cells.length * SLOT_BYTES;
	for (let index = 0; index < cells.length; index++) {
		const cell = cells[index];
		if (typeof cell === "string") bytes += HEADER_BYTES + cell.length * (WIDE_CHARACTER.test(cell) ? 2 : 1);
		else if (cell instanceof Uint8Array) bytes += HEADER_BYTES + cell.length;
	}
	return bytes;
}

function isSame(known: Cell[] | undefined, { cells, starts }: FlatMessages, index: number): boolean {
	const start = starts[index] as number;
	if (known?.length !== (starts[index + 1] as number) - start) return false;
	for (let offset = 0; offset < known.length; offset++) {
		if (known[offset] !== cells[start + offset] && !areSameBytes(known[offset], cells[start + offset])) return false;
	}
	return true;
}

function areSameBytes(a: unknown, b: unknown): boolean {
	if (!(a instanceof Uint8Array && b instanceof Uint8Array) || a.length !== b.length) return false;
	const [wordsA, wordsB] = [new DataView(a.buffer, a.byteOffset), new DataView(b.buffer, b.byteOffset)];
	let at = 0;
	for (; at + 4 <= a.length; at += 4) if (wordsA.getInt32(at, true) !== wordsB.getInt32(at, true)) return false;
	for (; at < a.length; at++) if (a[at] !== b[at]) return false;
	return true;
}

/** Forgets the oldest, but never the one in use. Gives the bytes that are left. */
function trim(wasm: Bindings, pool: Remembered[]): number {
	let heapBytes = pool.reduce((sum, it) => sum + it.heapBytes, 0);
	while (pool.length > 1 && (heapBytes + wasm.bytesInUse() > MOST_BYTES || pool.length > MOST_HISTORIES)) {
		const oldest = pool.shift() as Remembered;
		heapBytes -= oldest.heapBytes;
		oldest.history.free();
	}
	return heapBytes + wasm.bytesInUse();
}
