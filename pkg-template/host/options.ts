import { prune, SecateurError } from "../core/index.ts";
import type { Format, Model, PruneOptions, PruneReport, ToolKind, ToolPolicy } from "../core/types.ts";
import type { KeeperOptions } from "../notes/keeper.ts";
import type { Context, RecallEvent, UsageEvent } from "./events.ts";
import { fieldsOf, isRecord } from "./fields.ts";

const DEFAULT_RECALL_NAME = "recall_history";

/**
 * The options of `prune`, and those that every adapter adds. A bad one throws a `SecateurError` when the adapter is
 * made. `M` is the host's message, `C` what it knows of a conversation, and `W` its kind of model.
 */
export interface AdapterOptions<M, C = Context, W = unknown> extends Omit<PruneOptions<M>, "format" | "notes"> {
	/**
	 * The model to plan and price for. By default the one in use. An id replaces it, as for an Azure deployment. An
	 * object such as `{ contextWindow: 32_000 }` changes only the fields that it gives.
	 */
	model?: Model | undefined;
	/**
	 * `true` or a name offers the tool that gives the model back what was set aside, and `false` does without it. By
	 * default it is `recall_history`, and is not added to an agent that it could change: one with no tools of its own, or
	 * one that must call a tool. In the AI SDK you add `recallTools()` yourself.
	 */
	recall?: boolean | string | undefined;
	/**
	 * Sends each request exactly as it came, with no cache marker, note or recall tool, and reports what would have been
	 * done and saved. By default `false`.
	 */
	shadow?: boolean | undefined;
	/**
	 * Whether each reply's time and usage are stored in its metadata, which no provider is sent. Later requests learn
	 * from them when the cache has expired, and how the provider counts. Pass `false` if your storage drops metadata. By
	 * default `true`.
	 */
	stampTimes?: boolean | undefined;
	/**
	 * Has a model write down the facts that should outlast a fold, about once in 30,000 to 40,000 tokens. A fold that you
	 * ask for gets no note of its own. Give `true`, or settings. By default `false`, since each note is one more request.
	 */
	notes?: boolean | NotesOptions<W> | undefined;
	/**
	 * Called before each request, with what was done to it. What a listener throws is logged once, and the run goes on.
	 * By default there is none, and each warning goes to `console.warn` once.
	 */
	onReport?: ((report: PruneReport, context: C) => void) | undefined;
	/**
	 * Called after each complete reply, streamed or not, with its tokens, its cost and what pruning saved. By default
	 * there is none.
	 */
	onUsage?: ((event: UsageEvent<C>) => void) | undefined;
	/** Called when a call of the recall tool has been answered. By default there is none. */
	onRecall?: ((event: RecallEvent<C>) => void) | undefined;
}

/** Who writes the notes, and where they are kept. */
export interface NotesOptions<W = unknown> extends KeeperOptions {
	/**
	 * The model that writes the notes. By default the agent's own, which reads the request from its warm cache. Any other
	 * pays for all of it, and must accept the same messages and tools.
	 */
	model?: W | undefined;
}

/** The options that go on to the core. */
export function pruneOptionsIn<M, C, W>(options: AdapterOptions<M, C, W>): PruneOptions<M> {
	const { shadow, stampTimes, notes, onReport, onUsage, onRecall, ...pruneOptions } = options;
	return pruneOptions;
}

/** Throws now what would otherwise go wrong on every request. */
export function checkOptions<M, C, W>(format: Format, options: AdapterOptions<M, C, W>): void {
	if (!isRecord(options as unknown)) throw new SecateurError("invalid-option", "the options must be an object");
	for (const name of ["onReport", "onUsage", "onRecall"] as const) expectType(name, options[name], "function");
	for (const name of ["shadow", "stampTimes"] as const) expectType(name, options[name], "boolean");
	if (options.notes !== undefined && typeof options.notes !== "boolean") checkNotes(options.notes);
	if ("format" in options && options.format !== undefined && options.format !== format) {
		refuse("format", `must be left out: this adapter reads "${format}"`);
	}
	prune([], { ...pruneOptionsIn(options), format });
}

function checkNotes(notes: NotesOptions): void {
	if (!isRecord(notes as unknown)) refuse("notes", "must be a boolean, or an object such as { model, store }");
	const { model, store, waitMs, waitUntil, ...others } = notes;
	for (const name of Object.keys(others)) refuse(`notes.${name}`, "is unknown: use model, store, waitMs or waitUntil");
	const isStore = [fieldsOf(store).get, fieldsOf(store).set].every((it) => typeof it === "function");
	if (store !== undefined && !isStore && typeof store !== "function") {
		refuse("notes.store", "must have the functions get and set, or be a function that gives such a store");
	}
	if (waitMs !== undefined && !(Number.isFinite(waitMs) && waitMs >= 0)) refuse("notes.waitMs", "must be 0 or more");
	expectType("notes.waitUntil", waitUntil, "function");
}

function expectType(name: string, value: unknown, type: "function" | "boolean"): void {
	if (value !== undefined && typeof value !== type) refuse(name, `must be a ${type}`);
}

export function refuse(name: string, fault: string): never {
	throw new SecateurError("invalid-option", `option \`${name}\` ${fault}`);
}

export function recallName(recall: boolean | string | undefined): string | undefined {
	if (recall === false) return undefined;
	return typeof recall === "string" ? recall : DEFAULT_RECALL_NAME;
}

/** The options which say that these tools run subagents, whose findings stay. */
export function asReports(toolNames: readonly string[]): Pick<PruneOptions, "tools"> {
	return { tools: Object.fromEntries(toolNames.map((name) => [name, "report"])) };
}

/** Lays one set of tools' policies over another, field by field. So a kind alone leaves an `outcome` that is there. */
export function joinedTools(
	under: PruneOptions["tools"] = {},
	over: PruneOptions["tools"] = {},
): PruneOptions["tools"] {
	const policyOf = (entry: ToolKind | ToolPolicy) =>
		typeof entry === "string" ? { kind: entry } : withoutUndefined(entry);
	const joined = { ...under, ...over };
	for (const [name, lower] of Object.entries(under)) {
		const upper = Object.hasOwn(over, name) ? over[name] : undefined;
		if (lower && upper) joined[name] = { ...policyOf(lower), ...policyOf(upper) };
	}
	return joined;
}

export function withoutUndefined<T extends object>(options: T): T {
	return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as T;
}
