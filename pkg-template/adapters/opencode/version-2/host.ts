// The parts of opencode 2's plugin API that are used here. Its own types would bring its client and Effect with them.

import type { Fields } from "../../../host/fields.ts";
import type { InSession, Prices, Tokens } from "../host.ts";

export interface ModelRef {
	providerID: string;
	id: string;
}

export interface ListedModel extends ModelRef {
	/** The provider's own id for it. */
	modelID: string;
	package?: string;
	settings?: { cache?: { ttl?: string } };
	cost: (Prices & { tier?: { size: number } })[];
	limit: { context: number; input?: number; output: number };
}

export interface RequestPart {
	type: string;
	text?: string;
	cache?: unknown;
	media?: { mediaType: string };
	/** On a call and on its result. */
	id?: string;
	name?: string;
	input?: unknown;
	result?: { type: string; value: unknown };
}

export interface RequestMessage {
	/** That of the stored message from which it was made. Results and system messages have none. */
	id?: string;
	role: string;
	content: RequestPart[];
}

export interface StoredMessage {
	id: string;
	type: string;
	time: { created: number };
	metadata: unknown;
	model: unknown;
	tokens: Tokens | undefined;
}

export interface Prompt {
	system: RequestPart[];
	messages: RequestMessage[];
}

/** A request that is about to be sent. A hook changes it in place. */
export interface HostRequest extends Prompt {
	sessionID: string;
	agent: string;
	model: ModelRef;
	tools: Fields;
	options: Fields;
}

export interface Tool {
	name: string;
	description: string;
	input: unknown;
	options: { codemode: boolean };
	execute(input: unknown, call: InSession): Promise<{ content: Fields[]; metadata: Fields }>;
}

export interface Command {
	name: string;
	description: string;
	execute(invocation: InSession & { prompt: { text: string } }): Promise<void>;
}

export interface HostEvent {
	type: string;
	created: number;
	data: { sessionID: string; tokens?: Tokens };
}

/** `context` is the agent's own. `generate` is any request that leaves no trace in the session. */
export type RequestKind = "context" | "compaction" | "generate";

export interface Host {
	options: Fields;
	event: { subscribe(options: { signal: AbortSignal }): AsyncIterable<HostEvent> };
	model: { list(): Promise<{ data: ListedModel[] }> };
	command: { transform(edit: (commands: { add(command: Command): void }) => void): Promise<unknown> };
	tool: { transform(edit: (tools: { add(tool: Tool): void }) => void): Promise<unknown> };
	session: {
		hook(kind: RequestKind, callback: (request: HostRequest) => Promise<void>): Promise<unknown>;
		get(session: InSession): Promise<{ parentID?: string; metadata?: Fields }>;
		update(session: InSession & { metadata: Fields }): Promise<unknown>;
		/** Until the session is idle. */
		wait(session: InSession): Promise<unknown>;
		interrupt(session: InSession & { resume: boolean }): Promise<unknown>;
		/** Adds a message that is not the user's. The model is sent its `text`, and the user is shown its `description`. */
		synthetic(
			notice: InSession & { text: string; description: string; metadata: Fields; resume: boolean },
		): Promise<unknown>;
		/** The stored messages since the last compaction. */
		context(session: InSession): Promise<StoredMessage[]>;
		create(session: { parentID: string; title: string; agent: string; model: ModelRef }): Promise<{ id: string }>;
		remove(session: InSession): Promise<unknown>;
		generate(ask: InSession & { prompt: string }): Promise<{ text: string }>;
	};
}
