import { causeOf, type Fields } from "../../host/fields.ts";
import { COMMAND } from "./command/index.ts";
import { answerCommand, withoutAnswers } from "./command/version-1.ts";
import { usageOf } from "./history.ts";
import type { Client, Hooks, HostEvent, Message } from "./host.ts";
import { warn } from "./notices.ts";
import { overlaid, type PruningOptions, settled } from "./options.ts";
import { VERSION_1 } from "./reader.ts";
import { isOnlyPlugin, recallHooks } from "./recall.ts";
import { Requests } from "./requests.ts";
import { Steering } from "./steering.ts";
import type { Host } from "./version-2/host.ts";
import { setUp } from "./version-2/plugin.ts";
import { messagesOf } from "./writer.ts";

/** An opencode plugin, to be a file's default export. One object serves both versions of opencode. */
export interface PluginModule {
	/** The name under which opencode lists it: `secateur`. */
	id: string;
	/** Version 1 calls this, with the options in opencode.json. It gives the plugin's hooks. */
	server(
		input: {
			/** The client through which a plugin reaches opencode's server. */
			client: unknown;
		},
		options?: Record<string, unknown>,
	): Promise<object>;
	/** Version 2 calls this. It gives the function that ends the plugin. */
	setup(context: object): Promise<(() => Promise<void>) | undefined>;
}

/**
 * Makes the plugin with options that JSON cannot hold, such as functions. Export it from a file in `.opencode/plugins/`,
 * in place of listing the package. With no options it is the same as the default export. Options in opencode.json are laid
 * over these. With a bad option nothing is pruned: version 1 names it in a notice, and version 2 in its log.
 *
 * @example
 * import { appendFile } from "node:fs/promises";
 * import { createPlugin } from "secateur/opencode";
 *
 * export default createPlugin({
 * 	tools: { webfetch: { keep: "briefly" } },
 * 	onUsage: ({ context, saved }) => appendFile("savings.csv", `${context.conversationId},${saved}\n`),
 * });
 */
export function createPlugin(options: PruningOptions = {}): PluginModule {
	const optionsWith = (configured?: Fields) => settled(overlaid(options, configured));
	return {
		id: "secateur",
		async server(input, configured) {
			const client = input.client as Client;
			try {
				return hooksFor(client, optionsWith(configured));
			} catch (error) {
				// opencode would only log a throw, and its UI is not yet there to be told.
				return { "chat.message": async () => warn(client, `nothing is pruned: ${causeOf(error)}`) } satisfies Hooks;
			}
		},
		async setup(context) {
			// Version 1 calls this too, but gives it no sessions.
			if (!("session" in context)) return undefined;
			// Version 2 has no notices. If an option is refused, it logs that the plugin failed and goes on without it.
			const host = context as Host;
			return setUp(host, optionsWith(host.options));
		},
	};
}

/**
 * The plugin that opencode loads from the package's folder, with the defaults or the options in opencode.json. It
 * prunes each request when that pays, and adds the `recall_history` tool and the `/secateur` command. To load it, put
 * `{ "plugin": ["/path/to/secateur"] }` in opencode.json.
 */
const plugin: PluginModule = createPlugin();
export default plugin;

function hooksFor(client: Client, options: PruningOptions): Hooks {
	const steering = new Steering(VERSION_1, options, (what, error) => warn(client, `${what}: ${causeOf(error)}`));
	const { pruner } = steering;
	const requests = new Requests(client, steering, options);
	const { orders } = requests;
	const recallName = pruner.isShadow ? undefined : pruner.recallName;

	async function messagesToSend(messages: Message[]): Promise<Message[]> {
		const sessionId = messages[0]?.info.sessionID;
		if (sessionId === undefined) return messages;
		const order = orders.get(sessionId);
		return order ? messagesOf(order, client, sessionId) : requests.begin(sessionId, withoutAnswers(messages));
	}

	function watch({ type, properties }: HostEvent): void {
		if (type === "session.idle" && properties.sessionID) requests.forget(properties.sessionID);
		if (type === "session.deleted" && properties.sessionID) void steering.forget(properties.sessionID);
		const part = type === "message.part.updated" ? properties.part : undefined;
		if (part?.type !== "step-finish" || !part.tokens) return;
		const order = orders.get(part.sessionID);
		if (order) order.usage = usageOf(part.tokens);
		else requests.newestOf(part.sessionID)?.exchange.replied(usageOf(part.tokens));
	}

	return {
		...(recallName !== undefined && recallHooks(recallName, client, requests)),
		config: async (config) => {
			requests.config = config;
			config.command = { ...config.command, [COMMAND.name]: { template: "", description: COMMAND.description } };
		},
		"command.execute.before": async ({ command, sessionID, arguments: typed }) => {
			if (command === COMMAND.name) await answerCommand(client, requests, sessionID, typed);
		},
		"experimental.chat.messages.transform": async (_, { messages }) => {
			const sent = await pruner.guard(messages, () => messagesToSend(messages));
			// opencode goes on with its own array, whatever the hook assigns or returns.
			if (sent !== messages) messages.splice(0, messages.length, ...sent);
		},
		"experimental.session.compacting": async ({ sessionID }, { context }) => {
			requests.compacting.add(sessionID);
			if (recallName !== undefined && isOnlyPlugin(requests.config)) context.push(recallAdvice(recallName));
		},
		"experimental.chat.system.transform": async ({ sessionID }, { system }) => {
			const request = requests.newestOf(sessionID);
			// The first is the agent's own. A request for the session's title can follow it.
			if (request) request.system ??= system;
		},
		"chat.params": async ({ sessionID, agent }, params) => {
			// Some providers keep a cache for each key, and opencode's key is the session's id. A note needs the agent's.
			for (const [name, value] of Object.entries(params.options)) {
				if (value === sessionID) params.options[name] = orders.get(sessionID)?.session.id ?? value;
			}
			// With nothing to summarise, the messages did not say whose they were.
			requests.compacting.delete(sessionID);
			const request = requests.newestOf(sessionID);
			if (request?.user.agent !== agent) return;
			request.cachesAutomatically = params.options.cacheControl !== undefined;
			requests.writeNote(request, params.options);
		},
		"tool.execute.before": async ({ sessionID }) => {
			if (orders.get(sessionID)) throw new Error("The writer of a note may not use tools.");
		},
		event: async ({ event }) => pruner.listeners.attempt("reading an event", () => watch(event)),
		dispose: () => orders.end(),
	};
}

const recallAdvice = (tool: string): string =>
	`Say in the summary that the ${tool} tool can still fetch anything from before it, by a query or by an id. Beside a result that may be needed again, keep its id (r and 12 digits) if it is shown.`;
