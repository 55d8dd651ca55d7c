// What the user has pinned with `/secateur pin`, and which messages that keeps whole.
import { homedir } from "node:os";
import { relative, resolve, sep } from "node:path";
import type { PruneOptions } from "../core/index.ts";
import { fileCopies } from "../core/request.ts";
import { messagesOf, originals } from "./branch.ts";
import { type Context, type Item, identityOf, type Message, textOf } from "./host.ts";
import type { Pin } from "./ledger.ts";

type ToolKinds = PruneOptions["tools"];

export const isSamePin = (a: Pin, b: Pin): boolean =>
	a.kind === "message" && b.kind === "message" ? a.entryId === b.entryId : a.kind === b.kind && a.name === b.name;

const pathFrom = (folder: string, absolute: string): string => relative(folder, absolute).replaceAll(sep, "/");

/** A path that the user or the model wrote, from the project's folder. pi's tools drop a leading `@` and expand `~`. */
export function projectPath(cwd: string, written: string): string {
	const path = written.replace(/^@/, "").replace(/^~(?=[/\\])/, homedir());
	return pathFrom(cwd, resolve(cwd, path));
}

/** The messages that a pin holds now. A file that the model has not read yet has none. */
export function heldBy(pin: Pin, ctx: Context, tools: ToolKinds): Message[] {
	const items = originals(ctx.sessionManager.getBranch());
	switch (pin.kind) {
		case "message":
			return messagesOf(items.filter(({ entry }) => entry.id === pin.entryId));
		case "file":
			return copiesOf(pin.name, items, ctx.cwd, tools);
		case "skill": {
			// The user brings a skill in with `/skill:name`, and the model by reading its file.
			const invokes = (message: Message) =>
				message.role === "user" && textOf(message).startsWith(`<skill name="${pin.name}"`);
			const invoked = messagesOf(items).findLast(invokes);
			return [...(invoked ? [invoked] : []), ...copiesOf(pin.path, items, ctx.cwd, tools)];
		}
	}
}

function copiesOf(path: string, items: Item[], cwd: string, tools: ToolKinds): Message[] {
	const messages = messagesOf(items);
	const absolute = resolve(cwd, path);
	const paths = [absolute, pathFrom(cwd, absolute), `~/${pathFrom(homedir(), absolute)}`];
	const spellings = paths.flatMap((it) => [it, `@${it}`]);
	return fileCopies(messages, spellings, { format: "pi", tools }).flatMap((index) => messages[index] ?? []);
}

/** Knows the pinned messages among a hook's copies. Several hooks ask on each request, so it keeps the last answer. */
export class PinnedMessages {
	#askedFor = "";
	#identities: ReadonlySet<string> = new Set();

	identities(pins: Pin[], ctx: Context, tools: ToolKinds): ReadonlySet<string> {
		const askedFor = JSON.stringify([pins, ctx.sessionManager.getBranch().at(-1)?.id]);
		if (askedFor !== this.#askedFor) {
			this.#identities = new Set(pins.flatMap((pin) => heldBy(pin, ctx, tools)).map(identityOf));
			this.#askedFor = askedFor;
		}
		return this.#identities;
	}
}
