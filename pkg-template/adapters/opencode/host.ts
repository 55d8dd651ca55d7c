// The parts of opencode 1's plugin API that are used here. Its own types would bring its SDK, zod and Effect with them.

import type { Fields } from "../../host/fields.ts";

export interface ModelName {
	providerID: string;
	modelID: string;
}

export interface Tokens {
	input: number;
	output: number;
	reasoning: number;
	cache: { read: number; write: number };
}

/** One piece of a message. Which fields it has depends on `type`. */
export interface Part {
	/** Such as `text`, `tool`, `reasoning` or `file`. */
	type: string;
	/** The id of its session. Version 2 leaves it out. */
	sessionID?: string;
	/** On a text and on reasoning. */
	text?: string;
	/** On a text that only the user sees. */
	ignored?: boolean;
	/** What a plugin or a provider has stored with it. */
	metadata?: Fields;
	/** On a tool's part: the tool's name. */
	tool?: string;
	/** On a tool's part: the id of the call. */
	callID?: string;
	/** On a tool's part: the call's arguments, and its result or its error. */
	state?: { input?: unknown; output?: string; error?: string; time?: { compacted?: number | undefined } };
	/** On the part that ends a reply. */
	tokens?: Tokens;
	/** On the part that asks for a compaction: the first of the older messages that stay. */
	tail_start_id?: string;
}

/** What opencode records of a message, beside its parts. */
export interface Info {
	/** opencode's id for the message. */
	id: string;
	/** The id of its session. */
	sessionID: string;
	/** Only version 2 has system messages. */
	role: "user" | "assistant" | "system";
	/** Such as `build` or `plan`. */
	agent: string;
	/** In ms. */
	time: { created: number };
	/** On a reply: the id of the message that it answers. */
	parentID?: string;
	/** `true` on the reply that is a compaction's summary. */
	summary?: unknown;
	/** On a reply that failed or was stopped. */
	error?: { name: string; data?: { message?: string } };
	/** On a reply: the usage that the provider reported. */
	tokens?: Tokens | undefined;
	/** Why a reply ended. */
	finish?: string;
}

export interface UserInfo extends Info {
	model: ModelName & { variant?: string };
	system?: string;
	tools?: Record<string, boolean>;
}

/** A message, as your functions get it. */
export interface Message {
	/** Who it is from, and when. */
	info: Info;
	/** Its texts, files and calls. A call holds its own result. */
	parts: Part[];
}

export interface Prices {
	input: number;
	output: number;
	cache: { read: number; write: number };
}

export interface HostModel {
	api: { id: string; npm: string };
	cost: Prices & { tiers?: (Prices & { tier: { size: number } })[]; experimentalOver200K?: Prices };
	/** A `context` of 0 is unknown. */
	limit: { context: number; input?: number; output: number };
}

export interface Rule {
	permission: string;
	pattern: string;
	action: string;
}

export interface Session {
	id: string;
	parentID?: string;
	permission?: Rule[];
	metadata?: Fields;
	/** After an `/undo`: the first message that the next prompt will delete. */
	revert?: { messageID: string };
}

export interface Config {
	/** Those in the folders of plugins too. */
	plugin?: unknown[];
	command?: Record<string, { template: string; description: string }>;
	compaction?: { reserved?: number };
	agent?: { compaction?: { model?: string } };
}

type Answer<T> = Promise<{ data?: T; error?: unknown }>;
type OfSession = { path: { id: string } };

export interface Client {
	app: {
		agents(): Answer<{ name: string; permission: Rule[] }[]>;
		log(request: { body: Fields }): Answer<unknown>;
	};
	config: { providers(): Answer<{ providers: { id: string; models: Record<string, HostModel> }[] }> };
	session: {
		get(request: OfSession): Answer<Session>;
		messages(request: OfSession & { query?: { limit: number } }): Answer<Message[]>;
		status(): Answer<Record<string, { type: string }>>;
		update(request: OfSession & { body: Fields }): Answer<Session>;
		create(request: { body: Fields }): Answer<Session>;
		prompt(request: OfSession & { body: Fields }): Answer<Message>;
		abort(request: OfSession): Answer<unknown>;
		delete(request: OfSession): Answer<unknown>;
	};
	tui: { showToast(request: { body: Fields }): Answer<unknown> };
}

export interface ToolResult {
	title: string;
	output: string;
	metadata: Fields;
	attachments?: { type: "file"; mime: string; url: string }[];
}

export interface Tool {
	description: string;
	args: Fields;
	execute(args: unknown, call: { sessionID: string }): Promise<ToolResult>;
}

export interface HostEvent {
	type: string;
	properties: { sessionID?: string; part?: Part };
}

export type InSession = { sessionID: string };

export interface Hooks {
	config?(config: Config): Promise<void>;
	event?(input: { event: HostEvent }): Promise<void>;
	dispose?(): Promise<void>;
	tool?: Record<string, Tool>;
	"tool.definition"?(input: { toolID: string }, output: { jsonSchema?: unknown }): Promise<void>;
	"tool.execute.before"?(input: InSession): Promise<void>;
	"tool.execute.after"?(input: { tool: string }, output: ToolResult): Promise<void>;
	"command.execute.before"?(input: InSession & { command: string; arguments: string }): Promise<void>;
	"chat.message"?(): Promise<void>;
	"chat.params"?(input: InSession & { agent: string }, output: { options: Fields }): Promise<void>;
	"experimental.chat.system.transform"?(input: Partial<InSession>, output: { system: string[] }): Promise<void>;
	"experimental.chat.messages.transform"?(input: unknown, output: { messages: Message[] }): Promise<void>;
	"experimental.session.compacting"?(input: InSession, output: { context: string[] }): Promise<void>;
}

/** The client gives a refusal as a value. This throws it. */
export async function dataOf<T>(answer: Answer<T>): Promise<T> {
	const { data, error } = await answer;
	if (data === undefined) throw new Error(`opencode answered ${JSON.stringify(error)}`);
	return data;
}

/** Reads a name such as `openrouter/anthropic/claude-sonnet-4.5`. */
export function modelNamed(name: string | undefined): ModelName | undefined {
	const [providerID, ...rest] = name?.split("/") ?? [];
	return providerID ? { providerID, modelID: rest.join("/") } : undefined;
}
