// A plugin of version 1 cannot call a model, so each note is asked for in a child session that lasts for one request.
// With the same agent it has the same system prompt and tools, and so reads from the agent's warm cache.

import type { Usage } from "../../host/events.ts";
import type { NoteAnswer } from "../../notes/writer.ts";
import { type Client, dataOf, type Message, type ModelName, type Session, type UserInfo } from "./host.ts";
import type { Orders } from "./orders.ts";

export interface Order {
	/** The agent's session, and the message that it is answering. */
	session: Session;
	user: UserInfo;
	/** Left out, the agent's own. */
	model: ModelName | undefined;
	/** These are sent in place of the child session's own. */
	messages: Message[];
	/** More than one means that the model went on with the task. */
	requests: number;
	usage?: Usage;
}

export async function askForNote(client: Client, orders: Orders<Order>, order: Order, signal: AbortSignal) {
	const { id: parentID, permission } = order.session;
	const { id } = await dataOf(client.session.create({ body: { parentID, permission, title: "Secateur's note" } }));
	const path = { id };
	const stop = () => client.session.abort({ path }).catch(() => {});
	async function ask(): Promise<NoteAnswer> {
		signal.throwIfAborted();
		signal.addEventListener("abort", stop);
		const { variant, ...agentsModel } = order.user.model;
		const { agent, system, tools } = order.user;
		const choice = order.model ? { model: order.model } : { model: agentsModel, variant };
		const body = { agent, system, tools, ...choice, parts: [{ type: "text", text: "Write a handover note." }] };
		const { info, parts } = await dataOf(client.session.prompt({ path, body }));
		const wentOn = order.requests > 1;
		if (info.error && !wentOn) throw new Error(info.error.data?.message ?? info.error.name);
		const text = parts.flatMap((part) => (part.type === "text" ? (part.text ?? []) : [])).join("\n");
		const calledTool = wentOn || parts.some(({ type }) => type === "tool");
		return { text, calledTool, stopReason: info.finish, usage: order.usage };
	}
	return orders.place(id, order, ask, () => stop().then(() => client.session.delete({ path })));
}

/** The child session gets no second request. */
export async function messagesOf(order: Order, client: Client, id: string): Promise<Message[]> {
	if (++order.requests === 1) return order.messages;
	await client.session.abort({ path: { id } }).catch(() => {});
	return [];
}
