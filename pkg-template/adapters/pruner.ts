import { type MarkerOptions, type PreparedRequest, prepare, type Request } from "../core/request.ts";
import type { Format, PruneReport } from "../core/types.ts";
import { type AdapterOptions, checkOptions, recallName } from "./options.ts";

/** What an adapter reads off one of its host's requests. */
export interface HostRequest<M> extends Request<M> {
	modelId: string | undefined;
	toolNames: readonly unknown[];
	markers: MarkerOptions;
}

/** What the adapters share. It keeps nothing of a conversation, so any number of them can use one. */
export class Pruner<M> {
	readonly recallName: string | undefined;
	readonly #format: Format;
	readonly #options: Omit<AdapterOptions<M>, "onReport">;
	readonly #onReport: AdapterOptions<M>["onReport"];
	readonly #logged = new Set<string>();

	constructor(format: Format, options: AdapterOptions<M>) {
		checkOptions(format, options);
		const { onReport, ...rest } = options;
		this.recallName = recallName(options.recall);
		this.#format = format;
		this.#options = rest;
		this.#onReport = onReport;
	}

	/** Runs an adapter's work on a request. If that throws, the request goes as it came. */
	guard<R>(request: R, work: () => R): R {
		try {
			return work();
		} catch (error) {
			this.#log("the request was sent unpruned", error);
			return request;
		}
	}

	prepare({ modelId, toolNames, markers, ...request }: HostRequest<M>): PreparedRequest<M> {
		const name = this.recallName;
		const recall = name !== undefined && toolNames.includes(name) ? name : false;
		const prepared = prepare(request, { ...this.#options, format: this.#format, recall }, { modelId, markers });
		this.#report(prepared.report);
		return prepared;
	}

	#report(report: PruneReport): void {
		const onReport = this.#onReport;
		if (onReport) {
			// The promise catches a throw and a rejection alike.
			new Promise((resolve) => resolve(onReport(report))).catch((error) => this.#log("`onReport` failed", error));
			return;
		}
		for (const { code, message } of report.warnings) {
			if (code === "prune-failed") this.#log("pruning failed", message);
			if (code === "cache-unmarked") this.#log("the prompt may not be cached", message);
		}
	}

	/** Once for each kind: the same fault would come back on every request. */
	#log(what: string, error: unknown): void {
		if (!this.#logged.has(what)) console.warn(`secateur: ${what}:`, error);
		this.#logged.add(what);
	}
}
