import { price } from "../core/cost.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { Model, PruneReport } from "../core/types.ts";
import type { NoteAnswer, NoteKeeper } from "../notes/keeper.ts";
import type { Context, Usage } from "./events.ts";
import { expectRecall, type RecallSetting } from "./expected-recalls.ts";
import type { Listeners } from "./listeners.ts";

/** The bounds on what a writer may spend on its answer, thinking included. */
const LEAST_NOTE_OUTPUT_TOKENS = 2048;
const MOST_NOTE_OUTPUT_TOKENS = 4096;

/** The agent's own cap may be all that its model allows, or too small for a note. */
export function noteOutputTokens(agentsCap: number = MOST_NOTE_OUTPUT_TOKENS): number {
	return Math.min(Math.max(agentsCap, LEAST_NOTE_OUTPUT_TOKENS), MOST_NOTE_OUTPUT_TOKENS);
}

export interface WrittenNote extends NoteAnswer {
	usage: Usage | undefined;
	/** The id of the model that wrote it, if that was not the agent's own. */
	modelId?: string | undefined;
}

interface Parts<M, C> {
	prepared: PreparedRequest<M>;
	context: C;
	/** The user's `model` option. */
	model: Model | undefined;
	isShadow: boolean;
	recallName: string | undefined;
	listeners: Listeners<C>;
	keeper: NoteKeeper | undefined;
}

/** One request and its reply. None of its methods throws. */
export class Exchange<M, C extends Context = Context> {
	/** What to send. In shadow there is none, and the request goes as it came. */
	readonly pruned: PreparedRequest<M> | undefined;
	readonly report: PruneReport;
	/** For `answerRecall`, where the host's tool can reach the exchange. Elsewhere use `sawCall`. */
	readonly recallSetting: RecallSetting;
	readonly #parts: Parts<M, C>;

	constructor(parts: Parts<M, C>) {
		const { prepared, isShadow, listeners, context } = parts;
		this.#parts = parts;
		this.pruned = isShadow ? undefined : prepared;
		this.report = prepared.report;
		this.recallSetting = recallSettingOf(isShadow ? undefined : prepared.recallTokens, listeners, context);
	}

	/**
	 * If a note is wanted, has `write` send these messages in the background. All else in that request must be as in
	 * the agent's own, tools included, or it misses the cache.
	 */
	writeNote(write: (messages: M[], signal: AbortSignal) => PromiseLike<WrittenNote>): void {
		const { keeper, listeners, prepared } = this.#parts;
		if (!keeper || !prepared.noteRequest) return;
		const { key, messages } = prepared.noteRequest;
		try {
			keeper.write(key, async (signal) => {
				const note = await write(messages, signal);
				if (note.usage) this.#bill(note.usage, note);
				return note;
			});
		} catch (error) {
			listeners.log("`notes.waitUntil` failed", error);
		}
	}

	/** Call it once, when the reply is complete. */
	replied(usage: Usage): void {
		this.#bill(usage);
	}

	/** Tells of a call in the reply, so that `answerRecall` finds the setting for it by its id and input. */
	sawCall(name: unknown, callId: unknown, input: unknown): void {
		if (name !== undefined && name === this.#parts.recallName) expectRecall(callId, input, this.recallSetting);
	}

	#bill(usage: Usage, note?: WrittenNote): void {
		const { prepared, context, model, isShadow, listeners } = this.#parts;
		listeners.usage(() => {
			const payer = note?.modelId ? { modelId: note.modelId } : { model, modelId: context.model };
			const dollars = price({ ...payer, usage, isShadow, effect: note ? undefined : prepared.effect });
			const itsContext = { ...context, model: payer.modelId };
			return { report: prepared.report, context: itsContext, usage, ...dollars, isNote: note !== undefined };
		});
	}
}

/** Made apart from the exchange, so that a call that never runs keeps no messages alive. */
function recallSettingOf<C>(maxTokens: number | undefined, listeners: Listeners<C>, context: C): RecallSetting {
	return { maxTokens, onRecall: (args, found) => listeners.recall({ args, found, context }) };
}
