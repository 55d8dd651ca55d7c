// Tapes that cross whole, for values of which the wasm remembers nothing.

import type { Bindings } from "../engine.ts";
import { Flat, flattenMessages, type Keys, type OnUnreadable } from "./flatten.ts";
import { Encoder } from "./tape-writer.ts";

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
	return new Encoder().encode(flat.tape);
}

/** A schema can be an object of any class, so what holds one crosses as the JSON that it is sent as. */
export function jsonTape(...values: unknown[]): Uint8Array {
	return wholeTape(...JSON.parse(JSON.stringify(values)));
}

export function messageTape(messages: readonly unknown[], keys: Keys, onUnreadable?: OnUnreadable): Uint8Array {
	return new Encoder().encode(flattenMessages(messages, keys, onUnreadable).tape);
}

type Purpose = "message" | "stale" | "failed";

const knownKeys: Partial<Record<Purpose, Keys>> = {};

/** The fields that the wasm reads for a purpose. */
export function keysFor(wasm: Bindings, purpose: Purpose): Keys {
	if (!knownKeys[purpose]) {
		const { fields, kinds } = wasm.keys(purpose);
		const numbered = wasm.numberedKeys();
		knownKeys[purpose] = {
			fields: new Map(Object.entries(fields).map(([key, isData]) => [key, { isData, number: numbered.indexOf(key) }])),
			...(kinds && { kinds: { names: new Set(kinds.names), roles: new Set(kinds.roles) } }),
		};
	}
	return knownKeys[purpose];
}
