import { withPatches } from "../../../core/bridge/patch.ts";
import type { PreparedRequest } from "../../../core/request.ts";
import type { Exchange } from "../../../host/exchange.ts";
import type { Pruner } from "../../../host/pruner.ts";
import type { HostWriter } from "../../../notes/writer.ts";
import { usageOf } from "../history.ts";
import { modelNamed } from "../host.ts";
import type { Figures } from "../model.ts";
import type { PruningContext } from "../options.ts";
import type { Host, HostEvent, HostRequest, Prompt, RequestKind } from "./host.ts";
import { type Callbacks, type JoinedMessage, joined, unjoined, withVersion1Messages } from "./messages.ts";
import { figuresFor, listedModel, markersFor } from "./model.ts";
import type { Writers } from "./writers.ts";

interface Request {
	kind: RequestKind;
	sentAt: number;
	exchange: Exchange<JoinedMessage, PruningContext>;
}

interface Parts {
	host: Host;
	pruner: Pruner<JoinedMessage, PruningContext, string>;
	writers: Writers;
	figures: Figures;
	callbacks: Callbacks;
}

/** The event that tells of the reply, for each kind of request that has one. */
const ANSWERED: Record<string, RequestKind> = {
	"session.step.ended": "context",
	"session.compaction.ended": "compaction",
};
const ENDS_OF_WORK = ["session.execution.succeeded", "session.execution.failed", "session.execution.interrupted"];

/** Prunes opencode's requests, and keeps each until it is answered and its tools have run. */
export class Requests {
	readonly #parts: Parts;
	/** By session, oldest first. */
	readonly #open = new Map<string, Request[]>();

	constructor(parts: Parts) {
		this.#parts = parts;
	}

	newestOf(sessionId: string): Request | undefined {
		return this.#open.get(sessionId)?.findLast(({ kind }) => kind === "context");
	}

	/** Changes the request in place, and only once nothing more can fail. */
	async prune(kind: RequestKind, request: HostRequest): Promise<void> {
		const { host, pruner, figures, callbacks } = this.#parts;
		const { sessionID, system, tools } = request;
		const [session, stored, model] = await Promise.all([
			host.session.get({ sessionID }),
			host.session.context({ sessionID }),
			listedModel(host, request.model),
		]);
		const history = joined(request.messages, stored);
		const exchange = await pruner.begin({
			// A part's metadata repeats its text, and is not sent.
			system: system.map(({ type, text, cache }) => ({ type, text, cache })),
			tools,
			messages: history,
			context: {
				model: model.modelID,
				provider: model.providerID,
				conversationId: sessionID,
				parentId: session.parentID,
				agent: kind === "compaction" ? kind : request.agent,
			},
			observed: { toolNames: Object.keys(tools), markers: markersFor(model) },
			defaults: { ...figuresFor(model, figures), ...withVersion1Messages(callbacks, history, request) },
		});
		if (kind !== "generate") {
			this.#open.set(sessionID, [...(this.#open.get(sessionID) ?? []), { kind, sentAt: Date.now(), exchange }]);
		}
		const unpruned = { ...request };
		if (kind === "context") exchange.writeNote(() => this.#writerFor(unpruned));
		if (exchange.pruned) Object.assign(request, promptFor(exchange.pruned, request));
	}

	/** An event often arrives after the next request has begun, so only its time says which one it is about. */
	watch({ type, created, data }: HostEvent): void {
		const endsWork = ENDS_OF_WORK.includes(type);
		if (!endsWork && !ANSWERED[type]) return;
		const { sessionID, tokens } = data;
		const open = this.#open.get(sessionID) ?? [];
		const ended = open.filter(({ kind, sentAt }) => sentAt < created && (endsWork || kind === ANSWERED[type]));
		if (tokens) ended.at(-1)?.exchange.replied(usageOf(tokens));
		const left = open.filter((request) => !ended.includes(request));
		if (left.length > 0) this.#open.set(sessionID, left);
		else this.#open.delete(sessionID);
	}

	async #writerFor(agents: HostRequest): Promise<HostWriter<JoinedMessage>> {
		const { host, pruner, writers } = this.#parts;
		const name = pruner.noteModel === undefined ? undefined : modelNamed(pruner.noteModel);
		const other = name && { providerID: name.providerID, id: name.modelID };
		const model = await listedModel(host, other ?? agents.model);
		return {
			// The tools that a plugin is shown are all opencode's own.
			settings: { modelId: model.modelID, tools: [], providerOptions: [agents.options, model.settings] },
			write: (asking) => writers.write(agents, other, promptFor(asking, agents)),
		};
	}
}

function promptFor({ messages, systemPatch }: PreparedRequest<JoinedMessage>, { system }: Prompt): Prompt {
	const [marked] = withPatches([{ content: system }], systemPatch ? [{ index: 0, patch: systemPatch }] : []);
	return { system: marked?.content ?? system, messages: messages.map(unjoined) };
}
