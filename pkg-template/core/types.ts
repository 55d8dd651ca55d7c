// The public types. Those from "generated:types" are written by the build, from the Rust types of the same names.

import type { PruneReport } from "generated:types";

export type {
	DigestOptions,
	Edit,
	Format,
	FormatOptions,
	MarkCacheOptions,
	Model,
	ModelCost,
	ModelOverrides,
	ModelProfile,
	PiModel,
	Preset,
	Prices,
	PruneOptions,
	PruneReport,
	RecalledImage,
	RecallHit,
	RecallOptions,
	RecallResult,
	ReportedUsage,
	ToolKind,
	ToolPolicy,
	ToolResult,
	ValidateOptions,
	Violation,
	Warning,
} from "generated:types";

/** A request in which a model writes down what should outlast the next fold. */
export interface NoteRequest<M> {
	/** Store the answer under this, in the `notes` that you pass to `prune`. If the request fails, store `""`. */
	key: string;
	/**
	 * The pruned request, and one more user message that asks for the note. Send them with the agent's own system prompt
	 * and tools, or they miss the cache.
	 */
	messages: M[];
}

/** What `prune` gives: the messages to send, and what was done to them. */
export interface PruneResult<M> {
	/**
	 * Send these, and keep the history itself for storing and for `recall`. An untouched message is the same object, and
	 * an edited one is a copy with every other field intact.
	 */
	messages: M[];
	/** The sizes before and after, the edits and any warnings. */
	report: PruneReport;
}
