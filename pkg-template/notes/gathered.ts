// Gathers the notes that one request's folds have.

import type { NoteKeys } from "../core/notes.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { NotedRequest } from "./index.ts";
import type { NoteKeeper } from "./keeper.ts";

/** A store's key begins with the one by which the core knows the note. That is all there was of a key of version 1. */
const coreKeyOf = (key: string): string => key.split("-")[0] ?? key;

export class Gathered {
	/** By the core's keys. */
	readonly notes: Record<string, string> = {};
	readonly #storeKeys: Map<string, string>;
	readonly #likely: string[];
	readonly #keeper: NoteKeeper;

	constructor({ all, likely }: NoteKeys, keeper: NoteKeeper) {
		this.#storeKeys = new Map(all.toReversed().map((key) => [coreKeyOf(key), key]));
		this.#likely = likely;
		this.#keeper = keeper;
	}

	storeKeyOf(coreKey: string): string | undefined {
		return this.#storeKeys.get(coreKey);
	}

	async prepare<M>(request: NotedRequest<M>): Promise<PreparedRequest<M>> {
		const keeper = this.#keeper;
		await Promise.all(this.#likely.map((key) => keeper.find(key)));
		for (const [coreKey, key] of this.#storeKeys) this.#add(coreKey, keeper.known(key));

		const sought = new Set<string>();
		// A note can move the folds after it, and so the keys of their notes. Each round finds a note or is the last.
		for (;;) {
			const prepared = request.prepare(this.notes, true);
			const { past = [], due = [] } = prepared.missingNotes ?? {};
			const unsought = past.filter((key) => !sought.has(key));
			for (const key of unsought) sought.add(key);
			if (await this.#collect(unsought, (key) => keeper.find(key))) continue;
			// A past fold with no note, not even an empty one, shows that another plan asked for this conversation's notes:
			// that of an earlier release or another preset. They can stand at any request.
			const elsewhere = this.#missing(unsought).length > 0 ? this.#missing([...this.#storeKeys.keys()]) : [];
			if (await this.#collect(elsewhere, (key) => keeper.findOrInherit(key, coreKeyOf(key)))) continue;
			if (await this.#collect(due, (key) => keeper.awaitAtFold(key, request.signal))) continue;

			for (const key of past.flatMap((coreKey) => this.storeKeyOf(coreKey) ?? [])) keeper.ruleOut(key);
			return prepared;
		}
	}

	/** Adds what `seek` finds, and says whether any of it can change the request. */
	async #collect(coreKeys: string[], seek: (key: string) => Promise<string | undefined>): Promise<boolean> {
		const found = coreKeys.map(async (coreKey) => {
			const key = this.storeKeyOf(coreKey);
			const text = key === undefined ? undefined : await seek(key);
			this.#add(coreKey, text);
			return text;
		});
		return (await Promise.all(found)).some(Boolean);
	}

	#add(coreKey: string, text: string | undefined): void {
		if (text !== undefined) this.notes[coreKey] = text;
	}

	#missing(coreKeys: string[]): string[] {
		return coreKeys.filter((key) => this.notes[key] === undefined);
	}
}
