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

export interface NoteRequest<M> {
	/** Store the answer under this. */
	key: string;
	messages: M[];
}

export interface PruneResult<M> {
	/** For sending, not for storing. */
	messages: M[];
	report: PruneReport;
}
