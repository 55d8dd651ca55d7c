// Gets notes written, stored and into their folds, for any host. The core says which are wanted, and on what terms.

import { type NoteKeys, noteKeys, noteTerms } from "../core/notes.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { PruneOptions } from "../core/types.ts";
import type { Usage } from "../host/events.ts";
import type { Warn } from "../host/listeners.ts";
import type { HostRequest } from "../host/pruner.ts";
import { holderOf, type KeeperOptions, Memory, NoteKeeper, type NoteStore } from "./keeper.ts";
import { type HostWriter, noteIn } from "./writer.ts";

export interface NotedRequest<M> extends HostRequest<M> {
	options: PruneOptions<M>;
	/** Prepares the request with these notes, and lists those that it lacks. */
	prepare(notes: PruneOptions["notes"], withMarkers: boolean): PreparedRequest<M>;
}

export type FindWriter<M> = () => HostWriter<M> | PromiseLike<HostWriter<M>>;

/** If a note is wanted, has it written in the background. It never throws. */
export type WriteNote<M> = (
	findWriter: FindWriter<M>,
	bill: (usage: Usage, modelId: string | undefined) => void,
) => void;

/** A server may make a middleware for each request. Those with one store must not each buy the same note. */
const memories = new WeakMap<NoteStore, Memory>();

/** A store's key begins with the one by which the core knows the note. That is all there was of a key of version 1. */
const coreKeyOf = (key: string): string => key.split("-")[0] ?? key;

export class Notes {
	readonly #options: KeeperOptions;
	readonly #log: Warn;
	readonly #memory: Memory;

	constructor(options: KeeperOptions, log: Warn) {
		const { store } = options;
		this.#options = options;
		this.#log = log;
		this.#memory = (store && memories.get(store)) ?? new Memory();
		if (store) memories.set(store, this.#memory);
	}

	/** Prepares a request with all the notes that its folds have. */
	async prepare<M>(request: NotedRequest<M>): Promise<{ prepared: PreparedRequest<M>; writeNote: WriteNote<M> }> {
		const holder = holderOf(this.#options.store);
		const scope = holder === "one conversation" ? undefined : scopeOf(request);
		const { all, likely } = keysOf(request, scope);
		const storeKeys = new Map(all.toReversed().map((key) => [coreKeyOf(key), key]));
		const keeper = new NoteKeeper([...new Set(all)], this.#memory, this.#options, this.#log);
		const notes: Record<string, string> = {};
		const sought = new Set<string>();

		/** Adds what `seek` finds to `notes`, and says whether any of it can change the request. */
		const collect = async (coreKeys: string[], seek: (key: string) => Promise<string | undefined>) => {
			const found = coreKeys.map(async (coreKey) => {
				const key = storeKeys.get(coreKey);
				const text = key && (await seek(key));
				if (text !== undefined) notes[coreKey] = text;
				return text;
			});
			return (await Promise.all(found)).some(Boolean);
		};
		const find = (key: string) => keeper.find(key);
		const inherit = async (key: string) =>
			(await find(key)) ?? (holder === "one person" ? keeper.inherit(key, coreKeyOf(key)) : undefined);
		const findDue = async (key: string) => (await find(key)) ?? keeper.awaitAtFold(key, request.signal);

		await Promise.all(likely.map(find));
		for (const [coreKey, key] of storeKeys) {
			const text = this.#memory.known.get(key);
			if (text !== undefined) notes[coreKey] = text;
		}
		// A note can move the folds after it, and so the keys of their notes. Each round finds a note or is the last.
		for (;;) {
			const prepared = request.prepare(notes, true);
			const { past = [], due = [], open } = prepared.missingNotes ?? {};
			const unsought = past.filter((key) => !sought.has(key));
			for (const key of unsought) sought.add(key);
			if (await collect(unsought, find)) continue;
			// A past fold with no note, not even an empty one, shows that another plan asked for this conversation's notes:
			// that of an earlier release or another preset. They can stand at any request.
			const isOlder = unsought.some((key) => notes[key] === undefined);
			const unknown = isOlder ? [...storeKeys.keys()].filter((key) => notes[key] === undefined) : [];
			if ((await collect(unknown, inherit)) || (await collect(due, findDue))) continue;
			for (const key of past.flatMap((coreKey) => storeKeys.get(coreKey) ?? [])) keeper.ruleOut(key);

			const key = storeKeys.get(open?.key ?? "");
			// Where only its key tells whose a note is, the writer is shown nothing that the key does not cover.
			const hidden = typeof scope === "object" ? open?.unkeyed : 0;
			const writeNote: WriteNote<M> = (findWriter, bill) => {
				if (key === undefined || hidden === undefined) return;
				keeper.write(key, async (signal) => {
					const { settings, write } = await findWriter();
					const { isAgents = settings.modelId === request.context.model, tools = request.tools } = settings;
					const terms = noteTerms({ ...settings, isAgents, tools });
					const base = terms.readsCache ? prepared : request.prepare(notes, false);
					if (base.noteRequest?.key !== coreKeyOf(key)) throw new Error("the history changed in the meantime");
					const messages = base.noteRequest.messages.toSpliced(-1 - hidden, hidden);
					const answer = await write(
						{ ...base, messages, boundReasoning: isAgents && base.boundReasoning },
						terms,
						signal,
					);
					if (answer.usage) bill(answer.usage, settings.modelId);
					return noteIn(answer);
				});
			};
			return { prepared, writeNote };
		}
	}
}

/** What tells this conversation's notes from others: its own id, or else all that a writer reads beside the messages. */
function scopeOf<M>({ context: { conversationId }, isIdShared, system, tools }: NotedRequest<M>): string | object {
	const isId = typeof conversationId === "number" || (typeof conversationId === "string" && conversationId !== "");
	return isId && !isIdShared ? String(conversationId) : [conversationId, system, tools];
}

/** A history that cannot be read has no keys. `prepare` then reports the fault. */
function keysOf<M>({ messages, options }: NotedRequest<M>, scope: string | object | undefined): NoteKeys {
	try {
		return noteKeys(messages, options, scope);
	} catch {
		return { all: [], likely: [] };
	}
}
