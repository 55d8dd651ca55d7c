import { price } from "../core/cost.ts";
import { recall } from "../core/index.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { Model, PruneReport, RecallResult } from "../core/types.ts";
import type { FindWriter, WriteNote } from "../notes/index.ts";
import type { Context, Usage } from "./events.ts";
import type { Listeners } from "./listeners.ts";
import { NO_HISTORY } from "./recalled.ts";

interface Parts<M, C> {
	history: readonly M[];
	prepared: PreparedRequest<M>;
	context: C;
	/** The user's `model` option. */
	model: Model | undefined;
	isShadow: boolean;
	listeners: Listeners<C>;
	writeNote: WriteNote<M> | undefined;
}

/** One request and its reply. None of its methods throws. */
export class Exchange<M, C extends Context = Context> {
	/** What to send. In shadow there is none, and the request goes as it came. */
	readonly pruned: PreparedRequest<M> | undefined;
	readonly report: PruneReport;
	/** The messages that pruning read, after the host's own masks and edits. */
	readonly history: readonly M[];
	readonly #parts: Parts<M, C>;

	constructor(parts: Parts<M, C>) {
		const { prepared, isShadow, history } = parts;
		this.#parts = parts;
		this.pruned = isShadow ? undefined : prepared;
		this.report = prepared.report;
		this.history = history;
	}

	/** If a note is wanted, has it written in the background. */
	writeNote(findWriter: FindWriter<M>): void {
		this.#parts.writeNote?.(findWriter, (usage, modelId) => this.#bill(usage, { modelId }));
	}

	/** Call it once, when the reply is complete. */
	replied(usage: Usage): void {
		this.#bill(usage);
	}

	/**
	 * Answers a call of the recall tool in the reply, with a page that the next request can hold. It reads the history
	 * that pruning read, so it gives only what the model could have been sent. `earlier` is what a summary has replaced.
	 */
	recall(args: unknown, earlier: readonly M[] = []): RecallResult {
		const { context, listeners } = this.#parts;
		const options = { format: this.report.format, maxTokens: this.pruned?.recallTokens };
		let result = NO_HISTORY;
		try {
			result = recall([...earlier, ...this.history], args, options);
		} catch (error) {
			listeners.log("a recall failed", error);
		}
		listeners.recall({ args, found: result.found, context });
		return result;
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
