// Gets notes written, stored and into their folds, for any host. The core says which are wanted, and on what terms.

import { type NoteKeys, noteKeys, noteTerms } from "../core/notes.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { PruneOptions } from "../core/types.ts";
import type { Usage } from "../host/events.ts";
import type { Warn } from "../host/listeners.ts";
import type { HostRequest } from "../host/pruner.ts";
import { Gathered } from "./gathered.ts";
import { type KeeperOptions, Memory, NoteKeeper } from "./keeper.ts";
import { holderOf, type NoteStore, type NoteStoreOf, storeFor } from "./store.ts";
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
const memories = new WeakMap<NoteStore | NoteStoreOf, Memory>();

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
		const store = storeFor(this.#options.store, request.context);
		const scope = holderOf(store) === "one conversation" ? undefined : scopeOf(request);
		const keys = keysOf(request, scope);
		const keeper = new NoteKeeper([...new Set(keys.all)], this.#memory, { ...this.#options, store }, this.#log);
		const gathered = new Gathered(keys, keeper);
		const prepared = await gathered.prepare(request);

		const open = prepared.missingNotes?.open;
		const key = open && gathered.storeKeyOf(open.key);
		const writeNote: WriteNote<M> = (findWriter, bill) => {
			if (!open || !key) return;
			// Where only its key tells whose a note is, the writer is shown nothing that the key does not cover.
			const hidden = typeof scope === "object" ? open.unkeyed : 0;
			if (hidden === undefined) return;
			keeper.write(key, async (signal) => {
				const { settings, write } = await findWriter();
				const { isAgents = settings.modelId === request.context.model, tools = request.tools } = settings;
				const terms = noteTerms({ ...settings, isAgents, tools });
				const base = terms.readsCache ? prepared : request.prepare(gathered.notes, false);
				if (base.noteRequest?.key !== open.key) throw new Error("the history changed in the meantime");
				const messages = base.noteRequest.messages.toSpliced(-1 - hidden, hidden);
				const boundReasoning = isAgents && base.boundReasoning;
				const answer = await write({ ...base, messages, boundReasoning }, terms, signal);
				if (answer.usage) bill(answer.usage, settings.modelId);
				return noteIn(answer);
			});
		};
		return { prepared, writeNote };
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
