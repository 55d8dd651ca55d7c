// `/secateur` in version 1. There a command is a prompt for the model, and a plugin can only stop it by throwing.

import { isMainThread } from "node:worker_threads";
import { newestUserInfo, sinceCompaction } from "../history.ts";
import { type Client, dataOf, type Message, type Session } from "../host.ts";
import { showToast } from "../notices.ts";
import type { Requests } from "../requests.ts";
import { choicesIn, withChoices } from "./choices.ts";
import { runCommand } from "./index.ts";

const TOAST_MS = 15_000;

/** opencode sends no `ignored` text. But other plugins may add to its message, and the planner would take it for an ask. */
export function withoutAnswers(messages: Message[]): Message[] {
	return messages.filter(({ parts }) => !parts.some((part) => part.ignored && part.metadata?.secateur));
}

export async function answerCommand(client: Client, requests: Requests, id: string, typed: string): Promise<never> {
	const path = { id };
	const session = await dataOf(client.session.get({ path }));
	const messages = sinceCompaction(withoutAnswers(await dataOf(client.session.messages({ path }))), session);
	const user = newestUserInfo(messages);
	const text = await runCommand(typed, requests.steering, {
		choices: choicesIn(session.metadata),
		store: (choices) =>
			dataOf(client.session.update({ path, body: { metadata: withChoices(session.metadata, choices) } })),
		nextRequest: async () => user && requests.requestFor(session, user, messages),
	});
	// As under `opencode run --command`, which draws neither a toast nor a message of the user's.
	if (isMainThread) console.log(text);
	if (user && (await takesMessage(client, session))) {
		// The newest message of the user's decides which agent and model the terminal offers next.
		const { variant, ...model } = user.model;
		const parts = [{ type: "text", text, ignored: true, metadata: { secateur: true } }];
		await dataOf(client.session.prompt({ path, body: { noReply: true, agent: user.agent, model, variant, parts } }));
	} else {
		await showToast(client, text, "info", TOAST_MS);
	}
	throw new Error("secateur has answered this command, so the model is not asked. This is no fault.");
}

/** A new message would make a busy agent reply once more, and would make an `/undo` final. */
async function takesMessage(client: Client, { id, revert }: Session): Promise<boolean> {
	const status = (await dataOf(client.session.status()))[id];
	return !revert && (status === undefined || status.type === "idle");
}
