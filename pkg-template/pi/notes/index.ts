// Handover notes in pi. The keeper does the rest: this gives it the ledger as its store, and pi's model as its writer.
import type { PruneOptions } from "../../core/index.ts";
import type { PreparedRequest } from "../../core/request.ts";
import { Notes as CommonNotes, type WriteNote } from "../../notes/index.ts";
import { HostStore } from "../../notes/keeper.ts";
import { type Context, findModel, hasFailed, isOhMyPi, keyOf, type Message, type Usage } from "../host.ts";
import { record } from "../ledger.ts";
import { causeOf } from "../notices.ts";
import type { Session, Subscribe } from "../session.ts";
import type { NotesSetting } from "../settings.ts";
import { type View, viewOf } from "../view.ts";
import { writerOf } from "./writer.ts";

/** oh-my-pi gives up on a hook after 30 seconds, and would send the request unpruned. */
const LONGEST_WAIT_IN_OH_MY_PI_MS = 20_000;

/** To be registered after our own edit of the payload. */
export function registerNotes(on: Subscribe): void {
	on("before_provider_request", ({ payload }, _ctx, { notes }) => notes.sawPayload(payload));
	on("message_start", ({ message }, ctx, { notes }) => notes.sawMessageStart(message, ctx));
	on("session_shutdown", (_event, _ctx, { notes }) => notes.close());
}

/** The session's file. Each request is pruned with all the notes in it, so only those that it lacks are asked for. */
class LedgerStore extends HostStore {
	readonly holds = "one conversation";
	readonly get = () => undefined;

	constructor(readonly set: (key: string, text: string) => unknown) {
		super();
	}
}

interface Wanted {
	writeNote: WriteNote<Message>;
	agentsPayload?: unknown;
}

export class Notes {
	readonly #session: Session;
	#common: CommonNotes | undefined;
	/** Aborts when the session closes, after which nothing may be written to it. */
	#open = new AbortController();
	/** The note that the request now on its way can ask for. */
	#wanted: Wanted | undefined;

	constructor(session: Session) {
		this.#session = session;
	}

	/** The setting, if notes are on and this host can write them. */
	setting(ctx: Context): NotesSetting | undefined {
		const { host, notices, options } = this.#session;
		const setting = this.#session.settings(ctx).ours.notes ?? options.notes;
		if (!setting) return undefined;
		if (host.pi?.settings.get("secrets.enabled")) {
			notices.warn(ctx, "notes", "notes are off, since oh-my-pi would not hide your secrets in their requests.");
			return undefined;
		}
		return setting === true ? {} : setting;
	}

	/** Prunes a request, after a short wait for a note that its fold is due to hold. */
	async view(ctx: Context, history: Message[], setting: NotesSetting): Promise<View> {
		const session = this.#session;
		this.#wanted = undefined;
		this.#common ??= this.#newCommon(ctx, setting);
		const options = session.pruneOptions(ctx);
		let marked: PreparedRequest<Message> | undefined;
		const prepare = (notes: PruneOptions["notes"], withMarkers: boolean): PreparedRequest<Message> => {
			// pi's messages get no markers, so there is none to leave out.
			if (withMarkers || !marked)
				marked = session.prepare(ctx, history, { ...options, notes: { ...options.notes, ...notes } }, true);
			return marked;
		};
		const request = { messages: history, options, context: { model: ctx.model?.id }, signal: ctx.signal, prepare };
		const { prepared, writeNote } = await this.#common.prepare(request);
		if (prepared.noteRequest) this.#wanted = { writeNote };
		return viewOf(history, prepared);
	}

	sawPayload(payload: unknown): void {
		if (this.#wanted) this.#wanted.agentsPayload ??= payload;
	}

	/** Once the agent's reply begins, all of its request is in the cache. */
	sawMessageStart(message: Message, ctx: Context): void {
		const wanted = this.#wanted;
		if (message.role !== "assistant" || !wanted) return;
		this.#wanted = undefined;
		if (!hasFailed(message)) this.#write(wanted, message, ctx);
	}

	close(): void {
		this.#open.abort();
		this.#open = new AbortController();
		this.#common = undefined;
	}

	#write({ writeNote, agentsPayload }: Wanted, reply: Message, ctx: Context): void {
		const { host } = this.#session;
		const closed = this.#open.signal;
		const agents = ctx.modelRegistry.find(reply.provider, reply.model) ?? ctx.model;
		const chosen = this.setting(ctx)?.model;
		const findWriter = () => {
			const model = chosen === undefined ? agents : findModel(ctx, chosen);
			if (!model) throw new Error(`pi has no model "${chosen}". Give notes.model as provider/id.`);
			const onUsage = (usage: Usage) =>
				closed.aborted || record(host, "secateur_note_usage", { model: keyOf(model), usage });
			return writerOf({ host, ctx, model, isAgents: keyOf(model) === keyOf(agents), agentsPayload, closed, onUsage });
		};
		writeNote(findWriter, () => {});
	}

	#newCommon(ctx: Context, { waitMs }: NotesSetting): CommonNotes {
		const { host, notices } = this.#session;
		const closed = this.#open.signal;
		const store = new LedgerStore((key, text) => closed.aborted || record(host, "secateur_note", { key, text }));
		const isTooLong = isOhMyPi(host) && waitMs !== undefined && waitMs > LONGEST_WAIT_IN_OH_MY_PI_MS;
		return new CommonNotes({ store, waitMs: isTooLong ? LONGEST_WAIT_IN_OH_MY_PI_MS : waitMs }, (what, error) => {
			if (!closed.aborted) notices.warn(ctx, what, `${what}: ${causeOf(error)}`);
		});
	}
}
