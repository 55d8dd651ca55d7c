import { type Observed, type PreparedRequest, prepare, type Request } from "../core/request.ts";
import type { Format, PruneOptions } from "../core/types.ts";
import { Notes } from "../notes/index.ts";
import type { Context } from "./events.ts";
import { Exchange } from "./exchange.ts";
import { Listeners, type Warn } from "./listeners.ts";
import {
	type AdapterOptions,
	checkOptions,
	joinedTools,
	pruneOptionsIn,
	recallName,
	refuse,
	withoutUndefined,
} from "./options.ts";
import { newStamp, optionsFromStamps, type Stamp, type StampsFound } from "./stamps.ts";

/** One request, as a host hands it over. */
export interface HostRequest<M, C = Context> extends Request<M> {
	/** For the listeners. Its `model` is the one that is planned for, unless the options name another. */
	context: C;
	observed: Omit<Observed, "modelId" | "isLive" | "unreadable" | "listsMissingNotes">;
	/** What the host knows better than our defaults, such as `timeOf`. The caller's options win over these. */
	defaults?: PruneOptions<M> | undefined;
	/** What the host's own user has chosen. These win over the caller's options. */
	overrides?: PruneOptions<M> | undefined;
	/** For a host whose messages have no time or usage of their own. With `stampsReply` it stores `exchange.stamp`. */
	stamps?: { found: StampsFound; stampsReply: boolean } | undefined;
	/** Other conversations may have the same `conversationId`, so it alone does not say whose a note is. */
	isIdShared?: boolean | undefined;
	/** Ends the wait for a note. */
	signal?: AbortSignal | undefined;
}

/**
 * The path that every host's requests take. It keeps nothing of a conversation but its notes, so any number can use one.
 *
 * For each request a host calls `begin` inside `guard`, and sends `exchange.pruned` if there is one. It keeps the
 * exchange with its own run until the reply has come and the tools have run.
 */
export class Pruner<M, C extends Context = Context, W = unknown> {
	readonly recallName: string | undefined;
	/** The host must then change nothing that is sent. */
	readonly isShadow: boolean;
	/** The model that the user chose to write notes, if any. */
	readonly noteModel: W | undefined;
	readonly listeners: Listeners<C>;
	readonly #options: PruneOptions<M>;
	readonly #wasRecallAskedFor: boolean;
	readonly #usesStamps: boolean;
	readonly #notes: Notes | undefined;

	/** `warn` is for a host in which the console is no place for a warning. */
	constructor(format: Format, options: AdapterOptions<M, C, W>, warn?: Warn) {
		checkOptions(format, options);
		const { shadow = false, notes = false } = options;
		const notesOptions = typeof notes === "object" ? notes : {};
		this.recallName = recallName(options.recall);
		this.isShadow = shadow;
		this.noteModel = notesOptions.model;
		this.listeners = new Listeners(options, warn);
		this.#options = { ...withoutUndefined(pruneOptionsIn(options)), format, recall: this.recallName ?? false };
		this.#wasRecallAskedFor = options.recall !== undefined;
		this.#usesStamps = options.stampTimes ?? true;
		const log = (what: string, error: unknown): void => this.listeners.log(what, error);
		this.#notes = notes && !shadow ? new Notes(notesOptions, log) : undefined;
	}

	expectNoteModel(isValid: (model: unknown) => boolean, expected: string): void {
		if (this.noteModel !== undefined && !isValid(this.noteModel)) refuse("notes.model", `must be ${expected}`);
	}

	/**
	 * Whether a host may give this agent the recall tool. Unless the caller asked for the tool, it must not change what
	 * the agent does: a first tool can make a request invalid, and a recall could take the place of a call that counts.
	 */
	addsRecallTo(agent: { hasTools: boolean; needsOwnCall: boolean }): boolean {
		if (this.recallName === undefined || this.isShadow) return false;
		return this.#wasRecallAskedFor || (agent.hasTools && !agent.needsOwnCall);
	}

	/** Runs a host's work on a request. If that fails, the request goes as it came. */
	async guard<R>(request: R, work: () => R | PromiseLike<R>): Promise<R> {
		try {
			return await work();
		} catch (error) {
			this.listeners.log("the request was sent unpruned", error);
			return request;
		}
	}

	async begin(request: HostRequest<M, C>): Promise<Exchange<M, C>> {
		const { stamps, observed, context } = request;
		const isStamped = this.#usesStamps && stamps?.stampsReply && !observed.providerHoldsHistory;
		const stamp = isStamped ? newStamp(stamps.found, context.model) : undefined;
		const options = this.#optionsFor(request, stamp);
		const prepareWith = (notes: PruneOptions["notes"], withMarkers: boolean): PreparedRequest<M> => {
			const observed = { ...this.#observedIn(request), listsMissingNotes: this.#notes !== undefined };
			if (!withMarkers) observed.markers = undefined;
			return prepare(request, { ...options, notes: { ...options.notes, ...notes } }, observed);
		};
		const noted = await this.#notes?.prepare({ ...request, options, prepare: prepareWith });
		const prepared = noted?.prepared ?? prepareWith(undefined, true);
		this.listeners.report(prepared.report, request.context);
		return new Exchange(this, request, prepared, noted?.writeNote, stamp);
	}

	/** What `begin` would send, but with no event and no wait, and with only the notes that the request itself brings. */
	preview(request: HostRequest<M, C>): PreparedRequest<M> {
		return prepare(request, this.#optionsFor(request), this.#observedIn(request));
	}

	#optionsFor({ defaults, overrides, stamps, context }: HostRequest<M, C>, next?: Stamp): PruneOptions<M> {
		const stamped = this.#usesStamps && stamps && optionsFromStamps(stamps.found, next, context.model, defaults);
		const tools = joinedTools(defaults?.tools, this.#options.tools);
		return { ...defaults, ...stamped, ...this.#options, tools, ...overrides };
	}

	#observedIn({ observed, context }: HostRequest<M, C>): Observed {
		// In shadow the recall tool is not offered, but the report is on what would be done with it.
		return { ...observed, modelId: context.model, ...(this.isShadow && { toolNames: undefined }) };
	}
}
