import type { Context } from "../host/events.ts";

/** Where notes are kept. A `Map` is one, and so are most key-value clients. Either function may be async. */
export interface NoteStore {
	/** Gives the note that was stored under the key. Anything but a string counts as no note. */
	get(key: string): string | null | undefined | PromiseLike<string | null | undefined>;
	/** Stores a note. Keep it for as long as its conversation, and guard it alike: it holds what that held. */
	set(key: string, text: string): unknown;
}

/** Gives a conversation's own store, so that its notes can be filed with it and deleted with it. It may be async. */
export type NoteStoreOf = (context: Context) => NoteStore | PromiseLike<NoteStore>;

/** One of our own hosts' stores, which says whose notes it holds. A user's store may hold anyone's. */
export abstract class HostStore implements NoteStore {
	abstract readonly holds: "one conversation" | "one person";
	abstract get(key: string): ReturnType<NoteStore["get"]>;
	abstract set(key: string, text: string): unknown;
}

export const holderOf = (store: NoteStore | undefined) => (store instanceof HostStore ? store.holds : "anyone");

/** A store that is slow to open, or cannot be had, fails as a slow or failing call to it does. */
export function storeFor(given: NoteStore | NoteStoreOf | undefined, context: Context): NoteStore | undefined {
	if (typeof given !== "function") return given;
	let store: ReturnType<NoteStoreOf>;
	try {
		store = given(context);
	} catch (error) {
		store = Promise.reject(error);
	}
	if (store instanceof HostStore) return store;
	const opening = Promise.resolve(store);
	// A request may end without using its store.
	opening.catch(() => {});
	return {
		get: async (key) => (await opening).get(key),
		set: async (key, text) => (await opening).set(key, text),
	};
}
