// Has notes written. opencode makes a request with the agent's system prompt and tools, which so reads from the warm
// cache, and its hook lets us put in the messages. It runs no tool, and gives back only the text.

import { randomUUID } from "node:crypto";
import type { NoteAnswer } from "../../../notes/writer.ts";
import type { Host, HostRequest, ModelRef, Prompt } from "./host.ts";

export class Writers {
	readonly #host: Host;
	/** By the text that stands in for each until the hook runs. */
	readonly #waiting = new Map<string, Partial<HostRequest>>();
	readonly #children = new Set<string>();
	#isEnding = false;

	constructor(host: Host) {
		this.#host = host;
	}

	/** If the request is for a note, puts in what is to be sent and says so. */
	fillIn(request: HostRequest): boolean {
		const prompt = this.#waiting.get(request.messages.at(-1)?.content[0]?.text ?? "");
		if (!prompt) return false;
		Object.assign(request, prompt);
		return true;
	}

	/** A session has one model. So another `model` writes in a child session, which is then deleted. */
	async write(agents: HostRequest, model: ModelRef | undefined, prompt: Prompt): Promise<NoteAnswer> {
		const { session } = this.#host;
		const { sessionID: parentID, agent } = agents;
		const standIn = `Write a handover note. ${randomUUID()}`;
		const child = model && (await session.create({ parentID, agent, model, title: "Secateur's note" }));
		if (child) this.#children.add(child.id);
		// opencode works the thinking budget out from the cap on output, and another budget would miss the cache.
		this.#waiting.set(standIn, model ? prompt : { ...prompt, options: agents.options });
		try {
			const { text } = await session.generate({ sessionID: child?.id ?? parentID, prompt: standIn });
			return { text, calledTool: false, stopReason: undefined, usage: undefined };
		} catch (error) {
			// A note that is cut off by quitting has not failed. Left unanswered, it is asked for again after a resume.
			if (this.#isEnding) return new Promise<never>(() => {});
			throw error;
		} finally {
			this.#waiting.delete(standIn);
			if (child) await this.#remove(child.id);
		}
	}

	/** Leaves no child session behind when opencode ends. */
	async stopAll(): Promise<void> {
		this.#isEnding = true;
		await Promise.all([...this.#children].map((id) => this.#remove(id)));
	}

	async #remove(sessionID: string): Promise<void> {
		await this.#host.session.remove({ sessionID }).catch(() => {});
		this.#children.delete(sessionID);
	}
}
