import { type MarkerOptions, type PreparedRequest, prepare, type Request } from "../core/request.ts";
import type { Format, PruneOptions, Warning } from "../core/types.ts";
import { Notes } from "../notes/index.ts";
import type { Context } from "./events.ts";
import { Exchange } from "./exchange.ts";
import { Listeners, type Warn } from "./listeners.ts";
import { type AdapterOptions, checkOptions, pruneOptionsIn, recallName } from "./options.ts";

/** What an adapter reads off one of its host's requests. */
export interface HostRequest<M, C = Context> extends Request<M> {
	/** Its `model` is the one that is planned for, unless the options name another. */
	context: C;
	toolNames: readonly unknown[];
	/** Left out, none are added. */
	markers?: MarkerOptions | undefined;
	/** What the host knows better than our defaults, such as `timeOf`. The user's own options win. */
	defaults?: PruneOptions<M> | undefined;
	/** The adapter's own, for the report. */
	warnings?: Warning[] | undefined;
}

/**
 * What the adapters share. It keeps nothing of a conversation but its notes, so any number of them can use one.
 *
 * For each request an adapter calls `begin` inside `guard`, sends `exchange.pruned` if there is one, and tells the
 * exchange how to write a note and what the reply held.
 */
export class Pruner<M, C extends Context = Context, W = unknown> {
	readonly recallName: string | undefined;
	/** The adapter must then change nothing that is sent, and so add no recall tool. */
	readonly isShadow: boolean;
	/** The model that the user chose to write notes, if any. */
	readonly noteModel: W | undefined;
	readonly listeners: Listeners<C>;
	readonly #options: PruneOptions<M>;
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
		this.#options = { ...withoutUndefined(pruneOptionsIn(options)), format };
		const log = (what: string, error: unknown): void => this.listeners.log(what, error);
		this.#notes = notes && !shadow ? new Notes(notesOptions, log) : undefined;
	}

	/** Runs an adapter's work on a request. If that fails, the request goes as it came. */
	async guard<R>(request: R, work: () => R | PromiseLike<R>): Promise<R> {
		try {
			return await work();
		} catch (error) {
			this.listeners.log("the request was sent unpruned", error);
			return request;
		}
	}

	async begin(hostRequest: HostRequest<M, C>): Promise<Exchange<M, C>> {
		const { context, toolNames, markers, defaults, warnings = [], ...request } = hostRequest;
		const name = this.recallName;
		// In shadow the tool is not offered, but the report is on what would be done with it.
		const recall = name !== undefined && (this.isShadow || toolNames.includes(name)) ? name : false;
		const options = { ...defaults, ...this.#options, recall };
		const host = { modelId: context.model, markers, listsMissingNotes: this.#notes !== undefined };
		const prepareWith = (notes: PruneOptions["notes"], withMarkers: boolean): PreparedRequest<M> =>
			prepare(request, { ...options, notes }, withMarkers ? host : { ...host, markers: undefined });

		const noted = await this.#notes?.prepare({ ...request, options, context, prepare: prepareWith });
		const prepared = noted?.prepared ?? prepareWith(undefined, true);
		prepared.report.warnings.push(...warnings);
		this.listeners.report(prepared.report, context);
		const { isShadow, listeners, recallName } = this;
		return new Exchange({
			prepared,
			context,
			model: options.model,
			isShadow,
			listeners,
			recallName,
			writeNote: noted?.writeNote,
		});
	}
}

function withoutUndefined<T extends object>(options: T): T {
	return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as T;
}
