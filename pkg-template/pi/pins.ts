// What the user has pinned with `/secateur pin`, and which messages that keeps whole.
import { homedir } from "node:os";
import { relative, resolve, sep } from "node:path";
import type { PruneOptions } from "../core/index.ts";
import { fileCopies } from "../core/request.ts";
import { messagesOf, originals } from "./branch.ts";
import { identityOf, type PiMessage, type StoredMessage, textOf } from "./host.ts";
import { type Pin, pinsOn } from "./ledger.ts";
import type { Session } from "./session.ts";

export const isSamePin = (a: Pin, b: Pin): boolean =>
	a.kind === "message" && b.kind === "message" ? a.entryId === b.entryId : a.kind === b.kind && a.name === b.name;

const pathFrom = (folder: string, absolute: string): string => relative(folder, absolute).replaceAll(sep, "/");

/** A path that the user or the model wrote, from the project's folder. pi's tools drop a leading `@` and expand `~`. */
export function projectPath(cwd: string, written: string): string {
	const path = written.replace(/^@/, "").replace(/^~(?=[/\\])/, homedir());
	return pathFrom(cwd, resolve(cwd, path));
}

/** The messages that a pin holds now. A file that the model has not read yet has none. */
export function heldBy(pin: Pin, { ctx, branch, tools }: Session): PiMessage[] {
	const items = originals(branch);
	switch (pin.kind) {
		case "message":
			return messagesOf(items.filter(({ entry }) => entry.id === pin.entryId));
		case "file":
			return copiesOf(pin.name, items, ctx.cwd, tools);
		case "skill": {
			// The user brings a skill in with `/skill:name`, and the model by reading its file.
			const invokes = (message: PiMessage) =>
				message.role === "user" && textOf(message).startsWith(`<skill name="${pin.name}"`);
			const invoked = messagesOf(items).findLast(invokes);
			return [...(invoked ? [invoked] : []), ...copiesOf(pin.path, items, ctx.cwd, tools)];
		}
	}
}

function copiesOf(path: string, items: StoredMessage[], cwd: string, tools: PruneOptions["tools"]): PiMessage[] {
	const messages = messagesOf(items);
	const absolute = resolve(cwd, path);
	const paths = [absolute, pathFrom(cwd, absolute), `~/${pathFrom(homedir(), absolute)}`];
	const spellings = paths.flatMap((it) => [it, `@${it}`]);
	return fileCopies(messages, spellings, { format: "pi", tools }).flatMap((index) => messages[index] ?? []);
}

/** Knows the messages that the user has pinned, and these `others`, among a hook's copies too. */
export function pinnedIn(session: Session, others: PiMessage[]): (message: PiMessage) => boolean {
	const held = pinsOn(session.branch).flatMap((pin) => heldBy(pin, session));
	const identities = new Set([...held, ...others].map(identityOf));
	return (message) => identities.size > 0 && identities.has(identityOf(message));
}
