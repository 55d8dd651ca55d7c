import { recallTool } from "../../../core/index.ts";
import { choicesIn } from "../command/choices.ts";
import { isAnswer, isOnlyForAnswers, registerCommand } from "../command/version-2.ts";
import { modelNamed } from "../host.ts";
import { windowOf } from "../model.ts";
import type { PruningOptions } from "../options.ts";
import { Orders } from "../orders.ts";
import { answerOf } from "../recall.ts";
import { type SessionRequest, Steering } from "../steering.ts";
import type { Host, HostRequest, RequestKind, Tool } from "./host.ts";
import { type JoinedMessage, joined, promptFor, withVersion1Messages } from "./messages.ts";
import { figuresFor, listedModel, markersFor } from "./model.ts";
import { OpenRequests } from "./open-requests.ts";
import { VERSION_2 } from "./reader.ts";
import { type Prompts, writerOf } from "./writer.ts";

/** Registers the hooks and the tool with opencode 2, and gives the function that it calls to end the plugin. */
export async function setUp(host: Host, given: PruningOptions): Promise<() => Promise<void>> {
	const { protect, timeOf, usageOf, foldBefore, ...options } = given;
	const steering = new Steering(VERSION_2, options);
	const { pruner } = steering;
	const [open, ending] = [new OpenRequests(), new AbortController()];
	const notePrompts: Prompts = new Orders();

	/** `all` has the answers to `/secateur` too, which the model is never sent. */
	async function read(request: HostRequest): Promise<SessionRequest<JoinedMessage> & { all: JoinedMessage[] }> {
		const { sessionID, system, tools, agent } = request;
		const [{ parentID, metadata }, stored, model] = await Promise.all([
			host.session.get({ sessionID }),
			host.session.context({ sessionID }),
			listedModel(host, request.model),
		]);
		const all = joined(request.messages, stored);
		const messages = all.filter((message) => !isAnswer(message));
		return {
			// A part's metadata repeats its text, and is not sent.
			system: system.map(({ type, text, cache }) => ({ type, text, cache })),
			tools,
			messages,
			context: {
				model: model.modelID,
				provider: model.providerID,
				conversationId: sessionID,
				parentId: parentID,
				agent,
			},
			observed: { toolNames: Object.keys(tools), markers: markersFor(model) },
			overrides: { ...figuresFor(model, options), ...withVersion1Messages(given, messages, request) },
			choices: choicesIn(metadata),
			window: windowOf(model),
			all,
		};
	}

	/** Gives what is to change in the request. */
	async function prune(kind: RequestKind, request: HostRequest): Promise<Partial<HostRequest> | undefined> {
		const { all, ...asked } = await read(kind === "compaction" ? { ...request, agent: kind } : request);
		if (kind === "context" && isOnlyForAnswers(all)) {
			await host.session.interrupt({ sessionID: request.sessionID, resume: true });
			return undefined;
		}
		const { exchange } = await steering.begin(asked);
		if (kind !== "generate") open.add(request.sessionID, kind, exchange);
		if (kind === "context")
			exchange.writeNote(() => writerOf(host, notePrompts, request, modelNamed(pruner.noteModel)));
		if (exchange.pruned) return promptFor(exchange.pruned, request);
		const answers = new Set(all.filter(isAnswer).map(({ id }) => id));
		return { messages: request.messages.filter(({ id }) => !answers.has(id)) };
	}

	async function watch(): Promise<void> {
		for await (const event of host.event.subscribe({ signal: ending.signal })) {
			open.hear(event);
			if (event.type === "session.deleted") void steering.forget(event.data.sessionID);
		}
	}

	await registerCommand(host, steering, read);
	for (const kind of ["context", "compaction", "generate"] as const) {
		await host.session.hook(kind, async (request) => {
			const forNote = notePrompts.get(request.messages.at(-1)?.content[0]?.text);
			Object.assign(request, forNote ?? (await pruner.guard(undefined, () => prune(kind, { ...request }))));
		});
	}
	if (pruner.recallName !== undefined && !pruner.isShadow) {
		const tool = recallToolFor(pruner.recallName, open);
		await host.tool.transform((tools) => tools.add(tool));
	}
	watch().catch((error) => pruner.listeners.log("opencode's events could not be read", error));
	return () => {
		ending.abort();
		return notePrompts.end();
	};
}

function recallToolFor(name: string, open: OpenRequests): Tool {
	const { description, parameters: input } = recallTool({ format: "opencode-2", name });
	const execute: Tool["execute"] = async (args, { sessionID }) => {
		const { found, text, files } = answerOf(open.newestOf(sessionID)?.recall(args));
		const content = [{ type: "text", text }, ...files.map(({ url, ...file }) => ({ ...file, uri: url }))];
		// A page is bounded already, and must be exact. opencode cuts no output that says whether it is truncated.
		return { content, metadata: { found, truncated: false } };
	};
	// In code mode the model could reach it only from a script.
	return { name, description, input, options: { codemode: false }, execute };
}
