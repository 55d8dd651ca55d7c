import { prune, SecateurError } from "../core/index.ts";
import type { Format, Model, PruneOptions, PruneReport } from "../core/types.ts";

const DEFAULT_RECALL_NAME = "recall_history";

export interface AdapterOptions<M> extends Omit<PruneOptions<M>, "format"> {
	/** By default the model in use. An object without an `id` changes only the fields it gives. */
	model?: Model | undefined;
	/** The recall tool's name, or `false` to do without it. It is mentioned only in requests that offer it. */
	recall?: boolean | string | undefined;
	/** Called before each request. What it throws is logged, and the request goes on. */
	onReport?: ((report: PruneReport) => void) | undefined;
}

/** Throws now what `prune` would throw on every request. */
export function checkOptions<M>(format: Format, options: AdapterOptions<M>): void {
	if (typeof options !== "object" || options === null || Array.isArray(options)) {
		throw new SecateurError("invalid-option", "the options must be an object");
	}
	const { onReport, ...pruneOptions } = options;
	if (onReport !== undefined && typeof onReport !== "function") {
		throw new SecateurError("invalid-option", "option `onReport` must be a function");
	}
	if ("format" in options && options.format !== undefined && options.format !== format) {
		throw new SecateurError("invalid-option", `option \`format\` must be left out: this adapter reads "${format}"`);
	}
	prune([], { ...pruneOptions, format });
}

export function recallName(recall: boolean | string | undefined): string | undefined {
	if (recall === false) return undefined;
	return typeof recall === "string" ? recall : DEFAULT_RECALL_NAME;
}
