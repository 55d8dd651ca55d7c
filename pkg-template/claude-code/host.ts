// The part of Claude Code's interface for mods that we use.

import type { Mode } from "../host/command/index.ts";

export type Block = { type: string; [field: string]: unknown };

/** A row as the host lists it, and as a compaction takes and gives it. */
export interface ListedRow {
	role: "user" | "assistant";
	text: string;
	toolUses: { tool_use_id: string; tool: string; input: unknown }[];
	toolResults?: { tool_use_id: string; text: string; isError: boolean }[];
	/** The row's id. A listing has it as `uuid`, and a compaction as `handle`. */
	uuid?: string;
	handle?: string;
}

export interface Appended {
	uuid: string;
	/** How it came in, such as `prompt` or `tool-result`. */
	door: string;
	origin: { kind: string };
	agentId?: string;
	message: { type: string; name?: string; role?: "user" | "assistant"; isMeta?: true; content: Block[] };
}

export interface Compacting {
	trigger: "manual" | "auto" | "plugin" | "precompute";
	agentId?: string;
	messages: readonly ListedRow[];
}

export type Compacted = { messages: readonly ListedRow[] } | { skip: string };

/** As the API reports it. */
export interface ApiUsage {
	input_tokens?: number;
	output_tokens?: number;
	cache_read_input_tokens?: number;
	cache_creation_input_tokens?: number;
	ephemeral_1h_input_tokens?: number;
}

/** What we keep with a conversation. The host carries it through a resume, a fork and a rewind. */
export interface Stored {
	mode?: Mode;
	/** The id of the last reply before each `/secateur fold`, and each fold that made room in a full window. */
	folds?: string[];
	/** The files of this session and of those that it was forked from, oldest first. */
	transcripts?: string[];
}

/** The settings that say when the host compacts. */
export interface Threshold {
	percent: string | undefined;
	window: string | undefined;
}

/** What the host has made of those, of its flags and of its settings, as `/context` shows it. */
export interface Compaction {
	isAutoCompactEnabled: boolean;
	rawMaxTokens: number;
	/** Who set that window. With `auto` nobody did. */
	autocompactSource: string;
}

/** What `register.ts` makes of the host's `$`. It is good for one hook. */
export interface Host {
	/** The path of its file is empty if it keeps none. */
	session(): Promise<{ id: string; path: string }>;
	model(): Promise<{ id: string; window: number }>;
	/** The names of the tools that the main conversation's model can call. */
	tools(): Promise<string[]>;
	rows(): Promise<ListedRow[]>;
	stored(): Promise<Stored>;
	store(stored: Stored): Promise<unknown>;
	compaction(): Promise<Compaction | undefined>;
	threshold(): Promise<Threshold>;
	setThreshold(threshold: Threshold): Promise<void>;
	/** It rejects while a turn runs, and under `claude -p`. */
	compact(): Promise<unknown>;
	exists(path: string): Promise<boolean>;
	readBytes(path: string, offset: number, length: number): Promise<Uint8Array>;
	write(path: string, text: string): Promise<unknown>;
	show(line: string): void;
}

type Drawn = { requestId: string; props: { isExpanded?: boolean } };
type Key = { plugin: string; key: string };

/** The host's `$`. */
export interface Engine {
	wasm: { compile(path: string): Promise<WebAssembly.Module> };
	env: { get(name: string): Promise<string | undefined>; set(name: string, value?: string): Promise<unknown> };
	tool: { register(tool: object): Promise<unknown>; list(): Promise<{ name: string }[]> };
	command: { register(command: object): Promise<unknown> };
	ui: { log(text: string): void; resolve(event: Drawn): { Box(props: object): unknown } };
	state: {
		get(key: Key): Promise<{ value?: unknown }>;
		set(key: Key, value: Stored, options: object): Promise<unknown>;
	};
	fs: {
		exists(path: string): Promise<boolean>;
		read(path: string, options: object): Promise<{ base64: string }>;
		write(path: string, text: string): Promise<unknown>;
	};
	session: {
		id(): Promise<string>;
		info(): Promise<{ transcriptPath: string }>;
		model(): Promise<string>;
		usage(args?: { breakdown: "summary" }): Promise<{ context: { window: number; breakdown?: Compaction } }>;
		messages(range: { last: number }): Promise<ListedRow[]>;
		compact(args: object): Promise<unknown>;
	};
}

type Hook<E, R = unknown> = ($: Engine, event: E, next: (event: E) => Promise<R>) => R | Promise<R>;
type InLoop = { agentId?: string; subagentType?: string };
type Step = AsyncGenerator<unknown, { usage: ApiUsage | null }>;

export interface On {
	(name: "session.start" | "session.end" | "turn.start" | "turn.complete", hook: Hook<InLoop>): unknown;
	(name: "session.state", matcher: { status: "idle" }, hook: Hook<unknown>): unknown;
	(name: "classic.PostToolBatch", hook: Hook<{ agent_id?: string }>): unknown;
	(name: "ui.render", matcher: { component: string[] }, hook: Hook<Drawn>): unknown;
	(name: "session.append", hook: Hook<Appended, Partial<Appended>>): unknown;
	(name: "session.compact", hook: Hook<Compacting, Compacted>): unknown;
	(name: "turn.step", hook: ($: Engine, event: InLoop, next: (event: InLoop) => Step) => Step): unknown;
	(name: "tool.offer" | "tool.call", matcher: { tool: string }, hook: Hook<InLoop>): unknown;
	(name: "command.run", matcher: { command: string }, hook: Hook<{ args: string }>): unknown;
}
