// Notes in pi: the ledger is their store, and one of pi's models their writer.
import type { NotesOptions } from "../../host/options.ts";
import { HostStore } from "../../notes/store.ts";
import { findModel, hasFailed, isOhMyPi, keyOf, type PiMessage } from "../host.ts";
import { record } from "../ledger.ts";
import type { Session, Subscribe } from "../session.ts";
import type { NotesSetting } from "../settings.ts";
import { writerOf } from "./writer.ts";

/** oh-my-pi gives up on a hook after 30 seconds, and would send the request unpruned. */
const LONGEST_WAIT_IN_OH_MY_PI_MS = 20_000;

/** The session's file. Each request is pruned with all the notes in it, so only those that it lacks are asked for. */
class LedgerStore extends HostStore {
	readonly holds = "one conversation";
	readonly get = () => undefined;

	constructor(readonly set: (key: string, text: string) => unknown) {
		super();
	}
}

/** Undefined while notes are off. */
export function notesSetting({ settings, options }: Session): NotesSetting | undefined {
	const setting = settings.ours.notes ?? options.notes;
	return setting === true ? {} : setting || undefined;
}

export function notesOptions(session: Session): NotesOptions | false {
	const setting = notesSetting(session);
	if (!setting) return false;
	const store = new LedgerStore((key, text) => record(session.host, "secateur_note", { key, text }));
	const longestMs = isOhMyPi(session.host) ? LONGEST_WAIT_IN_OH_MY_PI_MS : Infinity;
	return { store, waitMs: setting.waitMs && Math.min(setting.waitMs, longestMs) };
}

/** To be registered after our own edit of the payload. */
export function registerNotes(on: Subscribe): void {
	on("before_provider_request", ({ payload }, { last }) => {
		if (last?.exchange.pruned?.noteRequest) last.payload ??= payload;
	});
	// Once the agent's reply begins, all of its request is in the cache.
	on("message_start", ({ message }, session) => {
		if (message.role === "assistant" && !hasFailed(message)) writeNote(session, message);
	});
}

function writeNote(session: Session, reply: PiMessage): void {
	const { host, ctx, last, pruner } = session;
	if (!last?.exchange.pruned?.noteRequest) return;
	if (host.pi?.settings.get("secrets.enabled")) {
		pruner.listeners.log("notes are off", "oh-my-pi would not hide your secrets in their requests");
		return;
	}
	const agents = ctx.modelRegistry.find(reply.provider, reply.model) ?? ctx.model;
	const [chosen, standing] = [notesSetting(session)?.model, session.standing.after(last.exchange.history)];
	last.exchange.writeNote(() => {
		const model = chosen === undefined ? agents : findModel(ctx, chosen);
		if (!model) throw new Error(`pi has no model "${chosen}". Give notes.model as provider/id.`);
		return writerOf({
			session,
			model,
			isAgents: keyOf(model) === keyOf(agents),
			agentsPayload: last.payload,
			standing,
		});
	});
}
