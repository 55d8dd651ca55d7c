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
	tool: { transform(edit: (tools: { add(tool: Tool): void }) => void): Promise<unknown> };
	session: {
		hook(kind: RequestKind, callback: (request: HostRequest) => Promise<void>): Promise<unknown>;
		get(session: InSession): Promise<{ parentID?: string }>;
		/** The stored messages since the last compaction. */
		context(session: InSession): Promise<StoredMessage[]>;
		create(session: { parentID: string; title: string; agent: string; model: ModelRef }): Promise<{ id: string }>;
		remove(session: InSession): Promise<unknown>;
		generate(ask: InSession & { prompt: string }): Promise<{ text: string }>;
	};
}
