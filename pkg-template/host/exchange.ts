import { expectRecall, type RecallSetting } from "../adapters/expected-recalls.ts";
import type { HostWriter } from "../adapters/note-writer.ts";
import { price } from "../core/cost.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { Model, PruneReport } from "../core/types.ts";
import type { NoteKeeper } from "../notes/keeper.ts";
import type { Context, Usage } from "./events.ts";
import type { Listeners } from "./listeners.ts";

interface Parts<M, C> {
	prepared: PreparedRequest<M>;
	/** Prepares the same request again, without our cache markers. */
	prepareUnmarked(): PreparedRequest<M>;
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

	/** If a note is wanted, has it written in the background. */
	writeNote(findWriter: () => HostWriter<M> | PromiseLike<HostWriter<M>>): void {
		const { keeper, listeners, prepared } = this.#parts;
		if (!keeper || !prepared.noteRequest) return;
		try {
			keeper.write(prepared.noteRequest.key, async (signal) => {
				const writer = await findWriter();
				const note = await writer.write(this.#noteRequestFor(writer), signal);
				if (note.usage) this.#bill(note.usage, writer);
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

	/**
	 * A writer that cannot read the agent's cache gets no markers, since it would pay for an entry that nothing reads.
	 * Another model may also refuse them, and the setting for bound reasoning.
	 */
	#noteRequestFor(writer: HostWriter<M>): PreparedRequest<M> {
		const { prepared, prepareUnmarked } = this.#parts;
		const isAgents = this.#isAgents(writer);
		const request = isAgents && !writer.dropsSchema ? prepared : prepareUnmarked();
		const asking = request.noteRequest;
		if (!asking || asking.key !== prepared.noteRequest?.key) throw new Error("the history changed in the meantime");
		return { ...request, messages: asking.messages, boundReasoning: isAgents && request.boundReasoning };
	}

	#isAgents(writer: HostWriter<M>): boolean {
		return writer.modelId === this.#parts.context.model;
	}

	/** With a `writer`, the usage is that of its note. */
	#bill(usage: Usage, writer?: HostWriter<M>): void {
		const { prepared, context, model, isShadow, listeners } = this.#parts;
		listeners.usage(() => {
			const payer = writer && !this.#isAgents(writer) ? { modelId: writer.modelId } : { model, modelId: context.model };
			const dollars = price({ ...payer, usage, isShadow, effect: writer ? undefined : prepared.effect });
			const itsContext = { ...context, model: payer.modelId };
			return { report: prepared.report, context: itsContext, usage, ...dollars, isNote: writer !== undefined };
		});
	}
}

/** Made apart from the exchange, so that a call that never runs keeps no messages alive. */
function recallSettingOf<C>(maxTokens: number | undefined, listeners: Listeners<C>, context: C): RecallSetting {
	return { maxTokens, onRecall: (args, found) => listeners.recall({ args, found, context }) };
}
