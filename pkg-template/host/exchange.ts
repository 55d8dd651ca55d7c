import { type Effect, savings } from "../core/cost.ts";
import { recall } from "../core/index.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { PruneReport, RecallResult } from "../core/types.ts";
import type { FindWriter, WriteNote } from "../notes/index.ts";
import type { Context, Usage, UsageEvent } from "./events.ts";
import type { Listeners } from "./listeners.ts";
import type { HostRequest } from "./pruner.ts";
import { NO_HISTORY } from "./recalled.ts";
import type { Stamp } from "./stamps.ts";

type Bill = Pick<UsageEvent, "cost" | "saved">;

/** One request and its reply. It belongs to the run that made the request. None of its methods throws. */
export class Exchange<M, C extends Context = Context> {
	/** What to send. In shadow, and where the provider holds the history, there is none: the request goes as it came. */
	readonly pruned: PreparedRequest<M> | undefined;
	readonly report: PruneReport;
	/** What pruning did, for a host that stores it and has `savings` total a session later. */
	readonly effect: Effect;
	/** The messages that pruning read, after the host's own masks and edits. */
	readonly history: readonly M[];
	readonly #context: C;
	readonly #listeners: Listeners<C>;
	readonly #profile: PreparedRequest<M>["profile"];
	readonly #writeNote: WriteNote<M> | undefined;
	readonly #stamp: Stamp | undefined;

	constructor(
		{ isShadow, listeners }: { isShadow: boolean; listeners: Listeners<C> },
		request: HostRequest<M, C>,
		prepared: PreparedRequest<M>,
		writeNote: WriteNote<M> | undefined,
		stamp?: Stamp,
	) {
		this.pruned = isShadow || request.observed.providerHoldsHistory ? undefined : prepared;
		this.report = prepared.report;
		this.effect = prepared.effect;
		this.history = request.messages;
		this.#context = request.context;
		this.#listeners = listeners;
		this.#profile = prepared.profile;
		this.#writeNote = writeNote;
		this.#stamp = stamp;
	}

	/**
	 * What to store with the reply. Leave out `usage` until it is known, and where the provider ran tools of its own,
	 * since it then adds up several requests.
	 */
	stamp(usage?: Usage): Stamp | undefined {
		// In shadow, the planned request is the one that is sent only until the first edit.
		if (!this.#stamp || !usage || (!this.pruned && this.report.edits.length > 0)) return this.#stamp;
		return { ...this.#stamp, input: usage.input + usage.cacheRead + usage.cacheWrite, output: usage.output };
	}

	/** If a note is wanted, has it written in the background. */
	writeNote(findWriter: FindWriter<M>): void {
		this.#writeNote?.(findWriter, (usage, model) => this.#bill(usage, undefined, { ...this.#context, model }));
	}

	/** Call it once, when the reply is complete. */
	replied(usage: Usage): Bill | undefined {
		return this.#bill(usage, this.effect, this.#context);
	}

	/**
	 * Answers a call of the recall tool in the reply, with a page that the next request can hold. It reads the history
	 * that pruning read, so it gives only what the model could have been sent. `earlier` is what a summary has replaced.
	 */
	recall(args: unknown, earlier: readonly M[] = []): RecallResult {
		const options = { format: this.report.format, maxTokens: this.pruned?.recallTokens };
		const searched = [...earlier, ...this.history];
		const result = this.#listeners.attempt("a recall", () => recall(searched, args, options));
		const { found, hits } = result ?? NO_HISTORY;
		const messageAt = (index: number) => searched[index];
		this.#listeners.tell("onRecall", { args, found, hits, messageAt, context: this.#context });
		return result ?? NO_HISTORY;
	}

	/** A note's request has no effect. */
	#bill(usage: Usage, effect: Effect | undefined, context: C): Bill | undefined {
		return this.#listeners.attempt("pricing a request", () => {
			const model = context.model === this.#context.model ? this.#profile : context.model;
			const { cost, dollars: saved } = savings([{ usage, model, effect, isShadow: !this.pruned }]);
			this.#listeners.tell("onUsage", { report: this.report, context, usage, cost, saved, isNote: !effect });
			return { cost, saved };
		});
	}
}
