// `/secateur` in version 2. Its answer is a notice: a stored message whose description only the user is shown.

import { randomUUID } from "node:crypto";
import { fieldsOf } from "../../../host/fields.ts";
import type { SessionRequest, Steering } from "../steering.ts";
import type { Host, HostRequest } from "../version-2/host.ts";
import type { JoinedMessage } from "../version-2/messages.ts";
import { choicesIn, withChoices } from "./choices.ts";
import { COMMAND, runCommand } from "./index.ts";

export const isAnswer = ({ stored }: JoinedMessage): boolean => fieldsOf(stored.metadata).secateur === true;

/**
 * An answer waits in the session's inbox until the next prompt. If a `/compact` comes first, opencode then takes the
 * answer alone for input. This tells such a request, which nobody has asked for.
 */
export function isOnlyForAnswers(all: JoinedMessage[]): boolean {
	const last = all.findLast((message) => !isAnswer(message) && message.role !== "system");
	const isSummary =
		last?.id !== undefined && all.some(({ id, stored }) => id === last.id && stored.type === "compaction");
	const endsTurn = last === undefined || last.role === "assistant" || isSummary;
	return endsTurn && all.slice(last ? all.indexOf(last) : 0).some(isAnswer);
}

type ReadRequest = (request: HostRequest) => Promise<SessionRequest<JoinedMessage>>;

export async function registerCommand(host: Host, steering: Steering<JoinedMessage>, read: ReadRequest) {
	const peek = await peekingAt(host);

	async function execute({ sessionID, prompt }: { sessionID: string; prompt: { text: string } }): Promise<void> {
		const { metadata } = await host.session.get({ sessionID });
		const description = await runCommand(prompt.text, steering, {
			choices: choicesIn(metadata),
			store: (choices) => host.session.update({ sessionID, metadata: withChoices(metadata, choices) }),
			nextRequest: async () => {
				const request = await read(await peek(sessionID));
				return request.messages.length > 0 ? request : undefined;
			},
		});
		// A busy agent would take the notice for input, and reply once more.
		await host.session.wait({ sessionID });
		await host.session.synthetic({ sessionID, text: "", description, metadata: { secateur: true }, resume: false });
	}

	await host.command.transform((commands) => commands.add({ ...COMMAND, execute }));
}

/**
 * Only a hook is shown a session's messages as they are sent. So this has opencode build a side request, takes a copy
 * in the hook, and throws there, before anything reaches the model. It must be registered before the hook that prunes.
 */
async function peekingAt(host: Host): Promise<(sessionID: string) => Promise<HostRequest>> {
	const waiting = new Map<string | undefined, (request: HostRequest) => void>();
	await host.session.hook("generate", async (request) => {
		const take = waiting.get(request.messages.at(-1)?.content[0]?.text);
		if (!take) return;
		take({ ...request, messages: request.messages.slice(0, -1) });
		throw new Error("secateur only looked at this request, so it is not sent. This is no fault.");
	});
	return (sessionID) => {
		const prompt = `A look at the context. ${randomUUID()}`;
		return new Promise<HostRequest>((resolve, reject) => {
			waiting.set(prompt, resolve);
			host.session.generate({ sessionID, prompt }).then(() => reject(new Error("opencode showed no request")), reject);
		}).finally(() => waiting.delete(prompt));
	};
}
