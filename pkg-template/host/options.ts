import { prune, SecateurError } from "../core/index.ts";
import type { Format, Model, PruneOptions, PruneReport } from "../core/types.ts";
import type { KeeperOptions } from "../notes/keeper.ts";
import type { Context, RecallEvent, UsageEvent } from "./events.ts";
import { fieldsOf, isRecord } from "./fields.ts";

const DEFAULT_RECALL_NAME = "recall_history";

/** `M` is the host's message, `C` what it knows of a conversation, and `W` its kind of model. */
export interface AdapterOptions<M, C = Context, W = unknown> extends Omit<PruneOptions<M>, "format" | "notes"> {
	/** By default the model in use. An object without an `id` changes only the fields it gives. */
	model?: Model | undefined;
	/** The recall tool's name, or `false` to do without it. By default only an agent that it cannot change gets it. */
	recall?: boolean | string | undefined;
	/** Sends each request exactly as it came, and reports what would have been done. No note is written. */
	shadow?: boolean | undefined;
	/** `false` keeps an SDK's replies from being stamped with their time and usage, which later requests plan by. */
	stampTimes?: boolean | undefined;
	/** Has a model write a note for each fold. Off by default, since each is one more request. */
	notes?: boolean | NotesOptions<W> | undefined;
	/** Called before each request. What a callback throws is logged, and the request goes on. */
	onReport?: ((report: PruneReport, context: C) => void) | undefined;
	/** Called after each reply, streamed or not. */
	onUsage?: ((event: UsageEvent<C>) => void) | undefined;
	/** Called when a call of the recall tool has been answered. */
	onRecall?: ((event: RecallEvent<C>) => void) | undefined;
}

export interface NotesOptions<W = unknown> extends KeeperOptions {
	/** By default the agent's own, which reads the request from its warm cache. Any other pays for all of it. */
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
	if (store !== undefined && [fieldsOf(store).get, fieldsOf(store).set].some((it) => typeof it !== "function")) {
		refuse("notes.store", "must have the functions get and set");
	}
	if (waitMs !== undefined && !(Number.isFinite(waitMs) && waitMs >= 0)) refuse("notes.waitMs", "must be 0 or more");
	expectType("notes.waitUntil", waitUntil, "function");
}

export function expectType(name: string, value: unknown, type: "function" | "boolean"): void {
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
