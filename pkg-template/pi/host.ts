// What the extension uses of its hosts: pi 1.x, pi 0.74 and oh-my-pi. A member is optional where one of them lacks it.
import type { PiModel } from "../core/index.ts";
import type { Usage } from "../host/events.ts";
import type { Fields } from "../host/fields.ts";

export interface PiBlock {
	type: string;
	text?: string;
	/** On a call. */
	id?: string;
	name?: string;
	arguments?: { path?: unknown };
}

export interface PiMessage {
	role: string;
	content?: string | PiBlock[];
	timestamp?: number;
	summary?: string;
	toolName?: string;
	toolCallId?: string;
	nestedCalls?: { calls?: PiBlock[] };
	usage?: Usage;
	stopReason?: string;
	errorMessage?: string;
	[field: string]: unknown;
}

/** One line of a session file. Which fields it has depends on `type`. */
export interface Entry {
	type: string;
	id: string;
	timestamp: string;
	message?: PiMessage;
	customType?: string;
	data?: unknown;
	content?: string | PiBlock[];
	kind?: string;
	summary?: string;
	firstKeptEntryId?: string;
	systemMessage?: PiMessage;
	details?: unknown;
	preserveData?: unknown;
	targetId?: string;
	replacement?: { content: string | PiBlock[] } | null;
}

/** A message, and the entry that holds it. */
export interface StoredMessage {
	entry: Entry;
	message: PiMessage;
}

export interface RegisteredModel extends PiModel {
	promptCache?: { long?: number };
	compat?: { requiresAssistantAfterToolResult?: boolean };
}

export interface ReplyStream extends AsyncIterable<{ type: string; delta?: string }> {
	result(): Promise<PiMessage>;
}

/** Older hosts keep the system prompt and the tools out of the messages. */
export interface PiPrompt {
	systemPrompt?: string | string[];
	tools?: PiTool[];
	messages: PiMessage[];
}

export interface PiTool {
	name: string;
	description?: string | undefined;
	parameters?: unknown;
}

export type StreamSimple = (model: RegisteredModel, prompt: PiPrompt, options: object) => ReplyStream;

export interface PiContext {
	/** Of the run, while there is one. */
	signal?: AbortSignal | undefined;
	cwd: string;
	hasUI: boolean;
	mode?: string;
	model: RegisteredModel | undefined;
	modelRegistry: {
		find(provider: unknown, id: unknown): RegisteredModel | undefined;
		streamSimple?: StreamSimple;
		getApiKeyAndHeaders(
			model: RegisteredModel,
		): Promise<{ ok: boolean; error?: string; apiKey?: string; headers?: object }>;
		/** oh-my-pi's stand-in for a key, which keeps a session on one of the user's accounts. */
		resolver?(model: RegisteredModel, sessionId: string): unknown;
	};
	sessionManager: {
		getBranch(): Entry[];
		getEntries(): Entry[];
		getSessionId(): string;
		appendCustomEntry(customType: string, data: object): unknown;
		buildSessionProjection?: unknown;
	};
	ui: {
		notify(text: string, level: "info" | "warning"): void;
		select(title: string, options: string[]): Promise<string | undefined>;
		setStatus(key: string, text: string): void;
	};
	getSystemPrompt(): string | string[];
	isProjectTrusted?(): boolean;
}

export interface CompactionSettings {
	enabled?: boolean;
	reserveTokens?: number;
	modelOverrides?: Record<string, { reserveTokens?: number }>;
}

export type FileLists = Record<"read" | "written" | "edited", Set<string>>;

export interface Preparation {
	firstKeptEntryId: string;
	messagesToSummarize: PiMessage[];
	turnPrefixMessages: PiMessage[];
	/** The messages that stay, which oh-my-pi also shows to a model. */
	recentMessages?: PiMessage[];
	previousSummary?: string | undefined;
	fileOps: FileLists;
	tokensBefore: number;
	settings: CompactionSettings;
}

export interface BeforeCompact {
	preparation: Preparation;
	reason?: string;
	customInstructions?: string;
	signal: AbortSignal;
}

export interface Events {
	session_start: unknown;
	session_switch: unknown;
	session_branch: unknown;
	session_shutdown: unknown;
	session_tree: unknown;
	model_select: unknown;
	before_agent_start: unknown;
	context: { messages: PiMessage[] };
	context_with_system: { messages: PiMessage[] };
	before_provider_request: { payload: unknown };
	message_start: { message: PiMessage };
	message_end: { message: PiMessage };
	turn_end: { entries: { type: string }[] };
	auto_compaction_start: { reason: string };
	auto_compaction_end: unknown;
	session_before_compact: BeforeCompact;
	session_compact: { compactionEntry: Entry };
	session_compact_failed: { reason: string; aborted: boolean };
}

export interface Theme {
	fg(colour: "dim", text: string): string;
}

/** A piece of pi's terminal UI. */
export interface Component {
	render(width: number): string[];
	invalidate(): void;
}

export interface PiHost {
	/** Returns the way to unsubscribe, where the host has one. */
	on<Name extends keyof Events>(
		name: Name,
		handler: (event: Events[Name], ctx: PiContext) => unknown,
	): (() => void) | undefined;
	registerTool(tool: object): void;
	registerCommand(name: string, command: object): void;
	registerEntryRenderer?(
		customType: string,
		renderer: (entry: Entry, options: unknown, theme: Theme) => Component | undefined,
	): void;
	getCommands(): { name: string; source: string; path?: string; sourceInfo?: { path: string } }[];
	appendEntry(customType: string, data: object): void;
	sendMessage(message: object, options: object): void;
	getThinkingLevel(): string | undefined;
	getActiveTools(): string[];
	getAllTools(): PiTool[];
	getSettings?(): Fields;
	/** oh-my-pi hands over its own module. */
	pi?: {
		settings: { get(path: string): unknown; getGlobalSettings(): Fields; getProjectSettings(): Fields };
	};
}

export const isOhMyPi = (host: PiHost): boolean => host.pi !== undefined;

/** pi 0.87 brought the session projection, `context_with_system` and entries returned from `turn_end` together. */
export const hasBoundaries = (ctx: PiContext): boolean =>
	typeof ctx.sessionManager.buildSessionProjection === "function";

export function activeTools(host: PiHost): PiTool[] {
	const active = new Set(host.getActiveTools());
	const tools = host.getAllTools().filter(({ name }) => active.has(name));
	return tools.map(({ name, description, parameters }) => ({ name, description, parameters }));
}

export const keyOf = (model: RegisteredModel | undefined): string => `${model?.provider}/${model?.id}`;

/** By its key. An id may hold slashes of its own. */
export function findModel({ modelRegistry }: PiContext, key: string): RegisteredModel | undefined {
	const [provider, ...id] = key.split("/");
	return modelRegistry.find(provider, id.join("/"));
}

export const isCacheRefresh = ({ type, kind }: Entry): boolean => type === "usage" && kind === "cache_warm";

export const isSummaryMessage = ({ role }: PiMessage): boolean => role === "compactionSummary";

export const isSystem = ({ role }: PiMessage): boolean => role === "system";

/** A hook gets copies without entry ids. This is the same for a message and its copy, whatever was done to its text. */
export function identityOf(message: PiMessage): string {
	const callId = message.toolCallId ?? blocksOf(message).find(({ type }) => type === "toolCall")?.id;
	return JSON.stringify([message.role, message.timestamp, callId]);
}

export const blocksOf = ({ content }: Pick<PiMessage, "content">): PiBlock[] =>
	typeof content === "string" ? [{ type: "text", text: content }] : Array.isArray(content) ? content : [];

export const textOf = (message: PiMessage): string =>
	blocksOf(message)
		.flatMap((block) => block.text ?? [])
		.join("\n");

export const promptTokens = (usage: Usage): number => usage.input + usage.cacheRead + usage.cacheWrite;

export const hasFailed = ({ stopReason }: PiMessage): boolean => stopReason === "error" || stopReason === "aborted";

export const isCompleteReply = (message: PiMessage): boolean => message.role === "assistant" && !hasFailed(message);

export const errorOf = (reply: PiMessage | undefined): string | undefined =>
	reply?.stopReason === "error" ? (reply.errorMessage ?? "") : undefined;

/** The usage of a reply that the provider completed and measured. */
export function usageOf(message: PiMessage | undefined): Usage | undefined {
	if (!message || !isCompleteReply(message)) return;
	return message.usage && promptTokens(message.usage) > 0 ? message.usage : undefined;
}
