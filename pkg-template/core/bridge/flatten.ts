// Walks a JS value onto a tape. Only here does the caller's code run, so the tape is a snapshot that cannot change.

import { SecateurError, type SecateurErrorCode } from "../error.ts";
import { gettersOf, isLangChainInstance, isPlain, serialised } from "./instances.ts";
import { type Offset, TAG, Tape, VALUE_BYTES } from "./tape-writer.ts";

/** What to walk. `src/value/keys.rs` makes the same choice for a history from Rust. */
export interface Keys {
	fields: Map<string, Field>;
	/** Given where the messages are read as they will be sent. An object of any other kind has its rest walked too. */
	kinds?: Kinds;
}

interface Field {
	/** `true` takes all that the field holds; `false` applies the same keys inside it. */
	isData: boolean;
	/** What the wasm knows its key by, or -1. */
	number: number;
}

interface Kinds {
	names: Set<unknown>;
	roles: Set<unknown>;
}

type Fields = Record<string, unknown>;

/** The key under which an object of an unknown kind carries the fields that no reader asks for. */
const REST = "\0rest";
const MOST_DEPTH = 256;
const MOST_BYTES = 512 * 1024 * 1024;

class Refusal extends Error {
	constructor(
		readonly code: SecateurErrorCode | undefined,
		message: string,
	) {
		super(message);
	}
}

export class Flat {
	readonly tape = new Tape();
	/** The objects being walked, by depth. */
	readonly #path: object[] = [];
	/** The last message that was found to be of a known kind, so that it is asked only once. */
	#knownMessage: object | undefined;

	/** Adds one value. Without `keys`, all of it. `place` names it in an error. */
	add(read: () => unknown, keys: Keys | undefined, code: SecateurErrorCode, place: () => string): void {
		try {
			this.#walk(read(), keys, 0);
			this.#reserve(0);
		} catch (cause) {
			if (cause instanceof Refusal) throw new SecateurError(cause.code ?? code, `${place()} ${cause.message}`);
			const reason = cause instanceof Error ? cause.message : "it threw";
			throw new SecateurError(code, `${place()} could not be read: ${reason}`, { cause });
		}
	}

	/** Like `add`, for a message. If it cannot be read, only its role and type are added, and the error is returned. */
	addOrOutline(read: () => unknown, keys: Keys, place: () => string): SecateurError | undefined {
		const start = this.tape.position();
		try {
			this.add(read, keys, "invalid-message", place);
			return undefined;
		} catch (error) {
			this.tape.rewind(start);
			this.#walk(outlineOf(read), undefined, 0);
			return error as SecateurError;
		}
	}

	#walk(value: unknown, keys: Keys | undefined, depth: number): void {
		const { tape } = this;
		if (typeof value === "string") tape.text(value);
		else if (typeof value === "object" && value !== null) this.#walkObject(value, keys, depth);
		else if (typeof value === "number") tape.number(value);
		else if (typeof value === "boolean") tape.tag(value ? TAG.true : TAG.false);
		else if (typeof value === "bigint") tape.text(String(value));
		else tape.tag(value === null || value === undefined ? TAG.null : TAG.opaque);
	}

	#walkObject(value: object, keys: Keys | undefined, depth: number): void {
		if (depth >= MOST_DEPTH) {
			throw new Refusal(
				undefined,
				this.#path.includes(value) ? "holds a cycle" : `is nested past ${MOST_DEPTH} levels`,
			);
		}
		this.#path[depth] = value;
		if (Array.isArray(value)) {
			this.#reserve(value.length * VALUE_BYTES);
			this.tape.tag(TAG.array);
			for (let index = 0; index < value.length; index++) this.#walk(value[index], keys, depth + 1);
			this.tape.tag(TAG.end);
			return;
		}
		if (isPlain(value)) this.#walkFields(value as Fields, keys, depth, true);
		else if (depth === 0 && isLangChainInstance(value)) this.#walkFields(value as object as Fields, keys, depth, false);
		else if (!this.#addedAsLeaf(value, keys, depth)) this.#walkInstance(value, keys, depth);
	}

	#walkFields(value: Fields, keys: Keys | undefined, depth: number, mayUseToJSON: boolean): void {
		const { tape } = this;
		// This is `tape.position()`, without making an object for each that is walked.
		const { length, weight } = tape;
		const apartCount = tape.apart.length;
		const fields = keys?.fields;
		let hasRest = false;
		this.#reserve(0);
		tape.tag(TAG.object);
		for (const key in value) {
			const known = fields?.get(key);
			if (fields !== undefined && known === undefined) {
				if (key === "toJSON" && mayUseToJSON && keys?.kinds) {
					tape.rewind({ length, apartCount, weight });
					this.#walkInstance(value, keys, depth);
					return;
				}
				hasRest = true;
				continue;
			}
			const field = value[key];
			if (field === undefined) continue;
			if (known !== undefined && known.number >= 0) tape.key(known.number);
			else tape.text(key);
			// Most fields are strings or numbers, and this loop is a large share of a repeat call.
			if (typeof field === "string") tape.text(field);
			else if (typeof field === "number") tape.number(field);
			else this.#walk(field, known?.isData ? undefined : keys, depth + 1);
		}
		if (hasRest && keys && this.#isInUnknownKind(keys, depth)) this.#walkRest(value, keys, depth);
		tape.tag(TAG.end);
	}

	#walkInstance(value: object, keys: Keys | undefined, depth: number): void {
		const sent = keys?.kinds ? serialised(value) : value;
		if (typeof sent !== "object" || sent === null || Array.isArray(sent)) {
			this.#walk(sent, keys, depth + 1);
			return;
		}
		this.#path[depth] = sent;
		this.#walkFields(sent as Fields, keys, depth, false);
		if (!keys?.kinds) return;
		for (const [key, { enumerable }] of gettersOf(sent)) {
			const isData = keys.fields.get(key)?.isData;
			if (isData === undefined || enumerable || Object.hasOwn(sent, key)) continue;
			const field = (sent as Fields)[key];
			if (field === undefined) continue;
			// The key takes the place of the object's end.
			this.tape.length--;
			this.tape.text(key);
			this.#walk(field, isData ? undefined : keys, depth + 1);
			this.tape.tag(TAG.end);
		}
	}

	/** Whether the object at `depth` is, or stands in, a message or a block of a kind that no reader knows. */
	#isInUnknownKind({ kinds }: Keys, depth: number): boolean {
		if (!kinds) return false;
		const path = this.#path;
		if (path[0] !== this.#knownMessage && !isOfKnownKind(path[0] as Fields, kinds)) return true;
		this.#knownMessage = path[0];
		// A block is an object in an array, and the nearest to the message stands two levels down.
		for (let level = 2; level <= depth; level++) {
			const isBlock = Array.isArray(path[level - 1]) && !Array.isArray(path[level]);
			if (isBlock && !isOfKnownKind(path[level] as Fields, kinds)) return true;
		}
		return false;
	}

	/** These fields may be private, so no getter among them is run, and one that cannot be walked is no error. */
	#walkRest(value: Fields, keys: Keys, depth: number): void {
		this.tape.text(REST);
		this.tape.tag(TAG.object);
		for (const key of Object.keys(value)) {
			const field = keys.fields.has(key) ? undefined : Object.getOwnPropertyDescriptor(value, key)?.value;
			if (field === undefined) continue;
			const start = this.tape.position();
			try {
				this.tape.text(key);
				this.#walk(field, undefined, depth + 1);
			} catch (error) {
				if (error instanceof Refusal && error.code === "too-large") throw error;
				this.tape.rewind(start);
			}
		}
		this.tape.tag(TAG.end);
	}

	#addedAsLeaf(value: object, keys: Keys | undefined, depth: number): boolean {
		const bytes = asBytes(value);
		if (bytes) {
			this.tape.setApart(bytes);
			return true;
		}
		// What a message's or a block's `toJSON` gives is no leaf: the keys still apply to it.
		const { toJSON } = value as { toJSON?: unknown };
		if (typeof toJSON !== "function" || !(keys === undefined || "href" in value || "getTime" in value)) return false;
		this.#walk(toJSON.call(value), undefined, depth + 1);
		return true;
	}

	#reserve(bytes: number): void {
		if (this.tape.weight + bytes > MOST_BYTES) throw new Refusal("too-large", "takes the input past 512 MB");
	}
}

function isOfKnownKind(value: Fields, { names, roles }: Kinds): boolean {
	const { type } = value;
	if (type !== undefined && names.has(type)) return true;
	const role = value.role ?? (value.info as Fields | null | undefined)?.role;
	return (roles.has(role) && (value.content ?? value.parts ?? value.tool_calls ?? null) !== null) || names.has(role);
}

function outlineOf(read: () => unknown): Fields | null {
	try {
		const { role, type } = read() as Fields;
		const text = (value: unknown): string | null => (typeof value === "string" ? value : null);
		return { role: text(role), type: text(type) };
	} catch {
		return null;
	}
}

function asBytes(value: object): Uint8Array | undefined {
	if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
	return Object.prototype.toString.call(value) === "[object ArrayBuffer]"
		? new Uint8Array(value as ArrayBuffer)
		: undefined;
}

/** Messages on a tape. Each list has an entry for each message, and one for the end. */
export interface FlatMessages {
	tape: Tape;
	/** Where each starts among the tape's bytes. */
	starts: Uint32Array;
	/** Where each starts among the values that stand apart. */
	apartStarts: Uint32Array;
}

export function startOf({ starts, apartStarts }: FlatMessages, index: number): Offset {
	return { length: starts[index] as number, apartCount: apartStarts[index] as number };
}

export type OnUnreadable = (index: number, error: SecateurError) => void;

/** With `onUnreadable`, a message that cannot be read is reported there, and is no error. */
export function flattenMessages(messages: readonly unknown[], keys: Keys, onUnreadable?: OnUnreadable): FlatMessages {
	if (!Array.isArray(messages)) {
		const given = messages === null ? "null" : typeof messages;
		throw new SecateurError("invalid-message", `the messages must be an array, not ${given}`);
	}
	const flat = new Flat();
	const [starts, apartStarts] = [[0], [0]];
	let index = 0;
	const read = (): unknown => messages[index];
	const place = (): string => `message ${index}`;
	for (; index < messages.length; index++) {
		if (onUnreadable) {
			const error = flat.addOrOutline(read, keys, place);
			if (error) onUnreadable(index, error);
		} else {
			flat.add(read, keys, "invalid-message", place);
		}
		starts.push(flat.tape.length);
		apartStarts.push(flat.tape.apart.length);
	}
	return { tape: flat.tape, starts: new Uint32Array(starts), apartStarts: new Uint32Array(apartStarts) };
}
