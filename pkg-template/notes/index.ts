// Notes as the common path sees them: it prepares each request through `Notes`, and the host supplies a writer.

import type { PreparedRequest, Request } from "../core/request.ts";
import type { PruneOptions } from "../core/types.ts";
import type { Context, Usage } from "../host/events.ts";
import { type KeeperOptions, NoteKeeper } from "./keeper.ts";
import type { HostWriter } from "./writer.ts";

export interface NotedRequest<M> extends Request<M> {
	options: PruneOptions<M>;
	context: Context;
	/** Ends the wait for a note. */
	signal?: AbortSignal | undefined;
	/** Prepares the request with these notes, and lists those that it lacks. */
	prepare(notes: PruneOptions["notes"], withMarkers: boolean): PreparedRequest<M>;
}

export type FindWriter<M> = () => HostWriter<M> | PromiseLike<HostWriter<M>>;

/** If a note is wanted, has it written in the background. It never throws. */
export type WriteNote<M> = (
	findWriter: FindWriter<M>,
	bill: (usage: Usage, modelId: string | undefined) => void,
) => void;

export class Notes {
	readonly #keeper: NoteKeeper;
	readonly #log: (what: string, error: unknown) => void;

	constructor(options: KeeperOptions, log: (what: string, error: unknown) => void) {
		this.#keeper = new NoteKeeper(options, log);
		this.#log = log;
	}

	async prepare<M>(request: NotedRequest<M>): Promise<{ prepared: PreparedRequest<M>; writeNote: WriteNote<M> }> {
		let used: PruneOptions["notes"];
		const prepared = await this.#keeper.prepare(request.messages, request.options, (notes) => {
			used = notes;
			return request.prepare(notes, true);
		});
		const writeNote: WriteNote<M> = (findWriter, bill) => {
			const key = prepared.noteRequest?.key;
			if (key === undefined) return;
			try {
				this.#keeper.write(key, async (signal) => {
					const writer = await findWriter();
					const isAgents = writer.modelId === request.context.model;
					// A writer that cannot read the agent's cache would pay for an entry that nothing reads.
					const base = isAgents && !writer.dropsSchema ? prepared : request.prepare(used, false);
					if (base.noteRequest?.key !== key) throw new Error("the history changed in the meantime");
					const asking = {
						...base,
						messages: base.noteRequest.messages,
						boundReasoning: isAgents && base.boundReasoning,
					};
					const note = await writer.write(asking, signal);
					if (note.usage) bill(note.usage, writer.modelId);
					return note;
				});
			} catch (error) {
				this.#log("`notes.waitUntil` failed", error);
			}
		};
		return { prepared, writeNote };
	}
}
