// Version 2 makes a note's request with the agent's system prompt and tools, which so reads from the warm cache, and
// its hook lets us put in the messages. It runs no tool, and gives back only the text.
// So we cannot tell what a note cost, or that its writer was cut off.

import { randomUUID } from "node:crypto";
import type { HostWriter } from "../../../notes/writer.ts";
import type { ModelName } from "../host.ts";
import type { Orders } from "../orders.ts";
import type { Host, HostRequest } from "./host.ts";
import { type JoinedMessage, promptFor } from "./messages.ts";
import { listedModel } from "./model.ts";

/** What to put in a note's request, by the text that stands in for it until the hook runs. */
export type Prompts = Orders<Partial<HostRequest>>;

export async function writerOf(
	host: Host,
	prompts: Prompts,
	agents: HostRequest,
	other: ModelName | undefined,
): Promise<HostWriter<JoinedMessage>> {
	const { sessionID: parentID, agent, options } = agents;
	const model = other ? { providerID: other.providerID, id: other.modelID } : agents.model;
	const { modelID, settings } = await listedModel(host, model);
	return {
		// The tools that a plugin is shown are all opencode's own.
		settings: { modelId: modelID, tools: [], providerOptions: [options, settings] },
		async write(request) {
			// A session has one model. So another writes in a child session, which is then deleted.
			const child = other && (await host.session.create({ parentID, agent, model, title: "Secateur's note" }));
			const [sessionID, prompt] = [child?.id ?? parentID, `Write a handover note. ${randomUUID()}`];
			// opencode works the thinking budget out from the cap on output, and another budget would miss the cache.
			const filling = { ...promptFor(request, agents), ...(!child && { options }) };
			const clear = async () => child && host.session.remove({ sessionID });
			const { text } = await prompts.place(prompt, filling, () => host.session.generate({ sessionID, prompt }), clear);
			return { text, calledTool: false, stopReason: undefined, usage: undefined };
		},
	};
}
