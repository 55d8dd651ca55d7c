import { causeOf } from "../../host/fields.ts";
import { Pruner } from "../../host/pruner.ts";
import { usageOf } from "./history.ts";
import type { Client, Hooks, HostEvent, Message } from "./host.ts";
import { announce, warn } from "./notices.ts";
import { type PruningOptions, settled } from "./options.ts";
import { isOnlyPlugin, recallHooks } from "./recall.ts";
import { Requests } from "./requests.ts";
import type { Host } from "./version-2/host.ts";
import { setUp } from "./version-2/plugin.ts";
import { messagesOf } from "./writer.ts";

/** What opencode expects as a plugin's default export. Version 1 calls `server`, and version 2 `setup`. */
export interface PluginModule {
	id: string;
	server(input: { client: unknown }, options?: Record<string, unknown>): Promise<object>;
	setup(context: object): Promise<(() => Promise<void>) | undefined>;
}

/** A plugin with options that JSON cannot hold, such as callbacks. Those in opencode.json are laid over them. */
export function createPlugin(options: PruningOptions = {}): PluginModule {
	const optionsWith = (configured?: object) => settled(configured ? { ...options, ...configured } : options);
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

const plugin: PluginModule = createPlugin();
export default plugin;

function hooksFor(client: Client, options: PruningOptions): Hooks {
	const pruner = new Pruner("opencode", options, (what, error) => warn(client, `${what}: ${causeOf(error)}`));
	const requests = new Requests(client, pruner, options);
	const { orders } = requests;
	const recallName = pruner.isShadow ? undefined : pruner.recallName;

	async function messagesToSend(messages: Message[]): Promise<Message[]> {
		const sessionId = messages[0]?.info.sessionID;
		if (sessionId === undefined) return messages;
		const order = orders.get(sessionId);
		if (order) return messagesOf(order, client, sessionId);
		const exchange = await requests.begin(sessionId, messages);
		announce(client, exchange.report, pruner.isShadow);
		return exchange.pruned?.messages ?? messages;
	}

	function watch({ type, properties }: HostEvent): void {
		if (type === "session.idle" && properties.sessionID) requests.forget(properties.sessionID);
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
