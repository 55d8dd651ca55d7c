// Puts a session's choices into its requests, and keeps the figures for `/secateur`. Both versions come through here.

import { type Answered, type Savings, savings } from "../../core/cost.ts";
import type { PreparedRequest } from "../../core/request.ts";
import type { Format, PruneReport } from "../../core/types.ts";
import { foldPoints } from "../../host/command/fold.ts";
import type { Mode } from "../../host/command/index.ts";
import { hasNewBatch } from "../../host/command/status.ts";
import type { Context, UsageEvent } from "../../host/events.ts";
import { Exchange } from "../../host/exchange.ts";
import type { Warn } from "../../host/listeners.ts";
import type { AdapterOptions } from "../../host/options.ts";
import { type HostRequest, Pruner } from "../../host/pruner.ts";
import { type NoteStore, storeFor } from "../../notes/store.ts";
import type { Choices } from "./command/choices.ts";
import { NoteFiles } from "./note-files.ts";
import type { PruningContext } from "./options.ts";

/** A server's figures are kept for this many sessions: those that were answered last. */
const MOST_TALLIED_SESSIONS = 100;

/** A part of a message, under one of the status's `KINDS`. */
export interface Piece {
	kind: string;
	text: string;
	tokens: number;
	/** On a result. */
	callId?: string | undefined;
}

/** Reads the messages of one version of opencode. */
export interface MessageReader<M> {
	format: Format;
	/** When it was created, if it is a reply that is sent. */
	replyTimeOf(message: M): number | undefined;
	isResult(message: M): boolean;
	piecesOf(message: M): Piece[];
	/** A stand-in for the user's next message, after this one. */
	askAfter(message: M): M;
}

export interface SessionRequest<M> extends HostRequest<M, PruningContext> {
	choices: Choices;
	/** The most that the model takes, or 0 if opencode does not know. */
	window: number;
}

type Options<M> = AdapterOptions<M, PruningContext, string>;
type Tally = { answered: Answered[]; batches: number };

export class Steering<M> {
	readonly pruner: Pruner<M, PruningContext, string>;
	/** What is known of each request that was planned, until its usage comes. */
	readonly #planned = new WeakMap<PruneReport, Answered>();
	readonly #tallies = new Map<string, Tally>();

	constructor(
		readonly reader: MessageReader<M>,
		private readonly options: Options<M>,
		warn?: Warn,
	) {
		this.pruner = new Pruner(reader.format, { ...options, onUsage: (event) => this.#bill(event) }, warn);
	}

	modeOf({ mode }: Choices): Mode {
		return mode ?? this.options.preset ?? "balanced";
	}

	/**
	 * Whether the request goes unpruned because the session is off. Pruning may have let the history outgrow the window,
	 * and opencode could then neither send nor summarise it. So such a one is still pruned, and so is the summariser's.
	 */
	goesWhole(request: SessionRequest<M>): boolean {
		if (request.choices.mode !== "off" || request.context.agent === "compaction") return false;
		const { tokens = 0, tokensSetAside = 0, scale = 1 } = this.pruner.preview(request).effect;
		return request.window === 0 || (tokens + tokensSetAside) * scale <= request.window;
	}

	/** If the request goes whole, the exchange is only for recall, and the listeners hear of nothing else. */
	async begin(request: SessionRequest<M>): Promise<{ exchange: Exchange<M, PruningContext>; isOff: boolean }> {
		const { pruner } = this;
		if (this.goesWhole(request)) {
			const untouched = { isShadow: true, listeners: pruner.listeners };
			return { exchange: new Exchange(untouched, request, pruner.preview(request), undefined), isOff: true };
		}
		const exchange = await pruner.begin(this.#steered(request));
		const model = exchange.pruned?.profile ?? request.context.model;
		this.#planned.set(exchange.report, { model, effect: exchange.effect, isShadow: pruner.isShadow });
		return { exchange, isOff: false };
	}

	/** What would be sent, with the notes that are stored and with a fold that waits for the next message. */
	async preview(request: SessionRequest<M>): Promise<PreparedRequest<M>> {
		const { messages } = request;
		const last = messages.at(-1);
		const ask = last && this.#foldsIn(request).has(messages.length) ? [this.reader.askAfter(last)] : [];
		const steered = this.#steered({ ...request, messages: [...messages, ...ask] });
		const { pruned } = await this.#onlooker().begin(steered);
		const prepared = pruned as PreparedRequest<M>;
		return { ...prepared, messages: prepared.messages.filter((message) => !ask.includes(message)) };
	}

	savingsOf(sessionId: string): Savings & { batches: number } {
		const { answered = [], batches = 0 } = this.#tallies.get(sessionId) ?? {};
		return { ...savings(answered), batches };
	}

	/** For a session that the user has deleted. Notes may have been on when it ran, so they are looked for in any case. */
	async forget(sessionId: string): Promise<void> {
		this.#tallies.delete(sessionId);
		const failed = (error: unknown) => this.pruner.listeners.log("a deleted session's notes remain", error);
		await new NoteFiles(sessionId).deleteAll().catch(failed);
	}

	/**
	 * A pruner that tells no one, waits for no note and stores none. Stored messages hold no transient.
	 * It serves one preview, since it would remember as missing a note that was still being written.
	 */
	#onlooker(): Pruner<M, PruningContext, string> {
		const { onReport, onUsage, onRecall, shadow, transient, notes, ...options } = this.options;
		const given = typeof notes === "object" ? notes.store : undefined;
		const readOnly = given && {
			store: (context: Context): NoteStore => {
				const store = storeFor(given, context);
				return { get: (key) => store?.get(key), set() {} };
			},
			waitMs: 0,
		};
		return new Pruner(this.reader.format, { ...options, notes: readOnly }, () => {});
	}

	#steered(request: SessionRequest<M>): SessionRequest<M> {
		const { choices, overrides } = request;
		const folds = this.#foldsIn(request);
		const given = overrides?.foldBefore ?? this.options.foldBefore;
		const foldBefore = (message: M, index: number) => folds.has(index) || (given?.(message, index) ?? false);
		const preset = choices.mode === "off" ? undefined : choices.mode;
		return { ...request, overrides: { ...overrides, foldBefore, ...(preset && { preset }) } };
	}

	#foldsIn({ messages, choices }: SessionRequest<M>): Set<number> {
		const times = new Set<number | undefined>(choices.foldedAfter);
		return foldPoints(messages, (message) => times.has(this.reader.replyTimeOf(message)), this.reader.isResult);
	}

	#bill(event: UsageEvent<PruningContext>): unknown {
		const { report, context, usage, isNote } = event;
		const planned = this.#planned.get(report);
		if (!planned) return undefined;
		const tally = this.#tallies.get(context.conversationId) ?? { answered: [], batches: 0 };
		tally.answered.push(isNote ? { usage, model: context.model } : { ...planned, usage });
		if (!isNote && hasNewBatch(report)) tally.batches++;
		this.#tallies.delete(context.conversationId);
		this.#tallies.set(context.conversationId, tally);
		for (const id of [...this.#tallies.keys()].slice(0, -MOST_TALLIED_SESSIONS)) this.#tallies.delete(id);
		// It may be a promise, whose rejection the pruner catches.
		return this.options.onUsage?.(event);
	}
}
