// Has notes written. A plugin cannot call a model, so each note is asked for in a child session that lasts for one
// request. With the same agent it has the same system prompt and tools, and so reads from the agent's warm cache.

import type { Usage } from "../../host/events.ts";
import type { NoteAnswer } from "../../notes/writer.ts";
import { type Client, dataOf, type Message, type ModelName, type Params, type Session, type UserInfo } from "./host.ts";

interface Order {
	/** The agent's session, and the message that it is answering. */
	session: Session;
	user: UserInfo;
	/** Left out, the agent's own. */
	model: ModelName | undefined;
	messages: Message[];
}

export class Writer {
	usage: Usage | undefined;
	/** Whether the model went on with the task, so that opencode came back for a second request. */
	wentOn = false;
	#messages: Message[] | undefined;

	constructor(
		readonly id: string,
		readonly client: Client,
		readonly parentId: string,
		messages: Message[],
	) {
		this.#messages = messages;
	}

	/** The messages to send in place of the child session's own. There is no second request. */
	async takeMessages(): Promise<Message[]> {
		const messages = this.#messages;
		this.#messages = undefined;
		if (messages) return messages;
		this.wentOn = true;
		await this.stop();
		return [];
	}

	adjust(params: Params): void {
		// Some providers keep a cache for each key, and opencode's key is the session's id.
		for (const [name, value] of Object.entries(params.options)) {
			if (value === this.id) params.options[name] = this.parentId;
		}
	}

	async stop(): Promise<void> {
		await this.client.session.abort({ path: { id: this.id } }).catch(() => {});
	}
}

export class Writers {
	readonly #client: Client;
	readonly #bySession = new Map<string, { writer: Writer; done: Promise<unknown> }>();
	#isEnding = false;

	constructor(client: Client) {
		this.#client = client;
	}

	of(sessionId: string | undefined): Writer | undefined {
		return this.#bySession.get(sessionId ?? "")?.writer;
	}

	async write(order: Order, signal: AbortSignal): Promise<NoteAnswer> {
		const { id: parentID, permission } = order.session;
		const { id } = await dataOf(
			this.#client.session.create({ body: { parentID, permission, title: "Secateur's note" } }),
		);
		const writer = new Writer(id, this.#client, parentID, order.messages);
		const done = ask(writer, order, signal).finally(async () => {
			await this.#client.session.delete({ path: { id } }).catch(() => {});
			this.#bySession.delete(id);
		});
		this.#bySession.set(id, { writer, done });
		// A note that is cut off by quitting has not failed. Left unanswered, it is asked for again after a resume.
		return done.catch((error) => (this.#isEnding ? new Promise<never>(() => {}) : Promise.reject(error)));
	}

	/** Leaves no child session behind when opencode ends. */
	async stopAll(): Promise<void> {
		this.#isEnding = true;
		await Promise.allSettled([...this.#bySession.values()].flatMap(({ writer, done }) => [writer.stop(), done]));
	}
}

async function ask(writer: Writer, { user, model }: Order, signal: AbortSignal): Promise<NoteAnswer> {
	signal.throwIfAborted();
	signal.addEventListener("abort", () => writer.stop());
	const { variant, ...agentsModel } = user.model;
	const { agent, system, tools } = user;
	const choice = model ? { model } : { model: agentsModel, variant };
	const body = { agent, system, tools, ...choice, parts: [{ type: "text", text: "Write a handover note." }] };
	const { info, parts } = await dataOf(writer.client.session.prompt({ path: { id: writer.id }, body }));
	if (info.error && !writer.wentOn) throw new Error(info.error.data?.message ?? info.error.name);
	const text = parts.flatMap((part) => (part.type === "text" ? (part.text ?? []) : [])).join("\n");
	const calledTool = writer.wentOn || parts.some(({ type }) => type === "tool");
	return { text, calledTool, stopReason: info.finish, usage: writer.usage };
}
