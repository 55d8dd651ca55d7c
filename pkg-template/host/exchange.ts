import { expectRecall, type RecallSetting } from "../adapters/expected-recalls.ts";
import { price } from "../core/cost.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { Model, PruneReport } from "../core/types.ts";
import type { FindWriter, WriteNote } from "../notes/index.ts";
import type { Context, Usage } from "./events.ts";
import type { Listeners } from "./listeners.ts";

interface Parts<M, C> {
	prepared: PreparedRequest<M>;
	context: C;
	/** The user's `model` option. */
	model: Model | undefined;
	isShadow: boolean;
	recallName: string | undefined;
	listeners: Listeners<C>;
	writeNote: WriteNote<M> | undefined;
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
	writeNote(findWriter: FindWriter<M>): void {
		this.#parts.writeNote?.(findWriter, (usage, modelId) => this.#bill(usage, { modelId }));
	}

	/** Call it once, when the reply is complete. */
	replied(usage: Usage): void {
		this.#bill(usage);
	}

	/** Tells of a call in the reply, so that `answerRecall` finds the setting for it by its id and input. */
	sawCall(name: unknown, callId: unknown, input: unknown): void {
		if (name !== undefined && name === this.#parts.recallName) expectRecall(callId, input, this.recallSetting);
	}

	/** With a `writer`, the usage is that of its note. */
	#bill(usage: Usage, writer?: { modelId: string | undefined }): void {
		const { prepared, context, model, isShadow, listeners } = this.#parts;
		listeners.usage(() => {
			const payer = writer && writer.modelId !== context.model ? writer : { model, modelId: context.model };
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
