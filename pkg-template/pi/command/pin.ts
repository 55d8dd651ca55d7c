// `/secateur pin` and `unpin`: from what the user typed to a pin, and back to words.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { amount, printable, shortName } from "../../host/command/words.ts";
import { messagesOf, originals, tokensOf } from "../branch.ts";
import { filesIn } from "../file-lists.ts";
import { isOhMyPi, type PiContext, type StoredMessage, textOf } from "../host.ts";
import { type Pin, pinsOn, record } from "../ledger.ts";
import { heldBy, isSamePin, projectPath } from "../pins.ts";
import type { Session } from "../session.ts";

const NAME_LENGTH = 48;
const MESSAGES_LISTED = 12;
const USAGE = "Name a file, a skill or some words of a message, or type /secateur pin last.";

/** What to tell the user, or undefined if they closed the list. */
export async function pin(session: Session, typed: string): Promise<string | undefined> {
	const pins = pinsOn(session.branch);
	const recent = conversation(session).filter(isAskOrAnswer).slice(0, MESSAGES_LISTED).map(messagePin);
	if (!typed && (session.ctx.mode !== "tui" || recent.length === 0)) return `secateur: ${listOf(pins)} ${USAGE}`;
	const chosen = typed ? pinFor(session, unquoted(typed)) : await choose(session.ctx, "Pin which message?", recent);
	if (!chosen) return undefined;
	if (pins.some((other) => isSamePin(other, chosen))) return `secateur: ${describePin(chosen)} is already pinned.`;

	record(session.host, "secateur_pins", { pins: [...pins, chosen] });
	const tokens = tokensOf(heldBy(chosen, session));
	const effect = tokens > 0 ? `Its ${amount(tokens)} tokens stay whole` : "It stays whole once the model has read it";
	return `secateur: pinned ${describePin(chosen)}. ${effect}.`;
}

export async function unpin(session: Session, typed: string): Promise<string | undefined> {
	const pins = pinsOn(session.branch);
	if (pins.length === 0) return "secateur: nothing is pinned.";
	let going = pins;
	if (typed && typed !== "all") {
		going = [pinNamed(session, unquoted(typed), pins)];
	} else if (!typed && pins.length > 1) {
		if (session.ctx.mode !== "tui") return `secateur: ${listOf(pins)} Name one, or type /secateur unpin all.`;
		const chosen = await choose(session.ctx, "Unpin which?", pins);
		if (!chosen) return undefined;
		going = [chosen];
	}
	record(session.host, "secateur_pins", { pins: pins.filter((it) => !going.includes(it)) });
	return `secateur: unpinned ${going.map(describePin).join(", ")}.`;
}

export function describePin({ kind, name }: Pin): string {
	return kind === "message" ? `the message "${printable(name)}"` : `the ${kind} ${printable(name)}`;
}

/** For completion: the skills, and the files that the model has seen, the latest first. */
export function pinChoices(session: Session): string[] {
	const messages = messagesOf(originals(session.branch));
	const files = filesIn(messages, isOhMyPi(session.host)).map(([, path]) => projectPath(session.ctx.cwd, path));
	return [...new Set(["last", ...skillsOf(session).map(({ name }) => name), ...files.reverse()])];
}

export function unpinChoices(session: Session): string[] {
	const names = pinsOn(session.branch).map(({ name }) => name);
	return names.length > 0 ? [...names, "all"] : [];
}

const listOf = (pins: Pin[]): string =>
	pins.length === 0 ? "nothing is pinned." : `pinned now: ${pins.map(describePin).join(", ")}.`;

/** pi completes a path as `@path`, and puts quotes around one with a space. */
const unquoted = (typed: string): string => typed.replace(/^@/, "").replace(/^(["'])(.+)\1$/s, "$2");

/** The first of these that the text names: the last answer, a skill, a file, a message. */
function pinFor(session: Session, text: string): Pin {
	if (text === "last") {
		const answer = conversation(session).find((item) => item.message.role === "assistant" && isAskOrAnswer(item));
		if (!answer) throw new Error("the model has not answered yet, so there is nothing to pin");
		return messagePin(answer);
	}
	const skill = skillsOf(session).find(({ name }) => name === text.replace(/^\/?skill:/, ""));
	if (skill) return skill;

	const file = filePin(session.ctx, text);
	const found = kindAt(resolve(session.ctx.cwd, file.name));
	if (found === "folder") throw new Error(`${text} is a folder. Pin its files one by one.`);
	if (found === "file" || heldBy(file, session).length > 0) return file;

	const results = originals(session.branch).filter(({ message }) => message.role === "toolResult");
	const item = [...conversation(session), ...results.reverse()].find((it) => hasWords(it, text));
	if (!item) throw new Error(`no file, skill or message matches "${text}"`);
	return messagePin(item);
}

function pinNamed(session: Session, text: string, pins: Pin[]): Pin {
	const names = [text, text.replace(/^\/?skill:/, ""), filePin(session.ctx, text).name];
	const items = originals(session.branch);
	const messagePins = pins.filter((it) => it.kind === "message");
	const holdsWords = ({ entryId }: { entryId: string }) =>
		items.some((item) => item.entry.id === entryId && hasWords(item, text));
	const named =
		pins.find(({ name }) => names.includes(name)) ??
		(text === "last" ? messagePins.at(-1) : messagePins.findLast(holdsWords));
	if (!named) throw new Error(`no pin matches "${text}"; ${listOf(pins)}`);
	return named;
}

const filePin = (ctx: PiContext, path: string): Pin => ({ kind: "file", name: projectPath(ctx.cwd, path) });

function kindAt(path: string): "file" | "folder" | undefined {
	try {
		return statSync(path).isDirectory() ? "folder" : "file";
	} catch {
		// Words from a message need not even make a valid path.
		return undefined;
	}
}

function skillsOf(session: Session): Pin[] {
	return session.host.getCommands().flatMap(({ name, source, sourceInfo, path = sourceInfo?.path }) => {
		return source === "skill" && path ? [{ kind: "skill", name: name.replace(/^skill:/, ""), path }] : [];
	});
}

/** What the user and the model said, newest first. */
function conversation(session: Session): StoredMessage[] {
	const isSaid = ({ message }: StoredMessage) =>
		["user", "assistant"].includes(message.role) && textOf(message).trim() !== "";
	return originals(session.branch).filter(isSaid).reverse();
}

/** Not a remark beside a call, of which a long task has hundreds. */
const isAskOrAnswer = ({ message }: StoredMessage): boolean => message.stopReason !== "toolUse";

function hasWords({ message }: StoredMessage, words: string): boolean {
	const plain = (text: string) => text.replace(/\s+/g, " ").toLowerCase();
	return plain(textOf(message)).includes(plain(words));
}

function messagePin({ entry, message }: StoredMessage): Pin {
	return { kind: "message", name: shortName(textOf(message), NAME_LENGTH), entryId: entry.id };
}

async function choose(ctx: PiContext, title: string, pins: Pin[]): Promise<Pin | undefined> {
	// The numbers tell apart two messages that open alike.
	const labels = pins.map(({ name }, index) => `${index + 1}. ${printable(name)}`);
	const label = await ctx.ui.select(title, labels);
	return label === undefined ? undefined : pins[labels.indexOf(label)];
}
