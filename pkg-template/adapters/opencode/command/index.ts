// `/secateur` in both versions of opencode: what each word gathers and stores.

import { describeDigest } from "../../../host/command/digest.ts";
import { describeFold, NO_FOLD_IN_SHADOW, NO_FOLD_WHILE_OFF, NOTHING_TO_FOLD } from "../../../host/command/fold.ts";
import { answer, describeHelp, WORDS } from "../../../host/command/index.ts";
import { describeSetAside, describeStatus, KINDS, type Size } from "../../../host/command/status.ts";
import { printable } from "../../../host/command/words.ts";
import { causeOf } from "../../../host/fields.ts";
import type { Piece, SessionRequest, Steering } from "../steering.ts";
import type { Choices } from "./choices.ts";

export const COMMAND = {
	name: "secateur",
	description: `See and steer what the model is sent: ${Object.keys(WORDS).join(", ")}`,
};

const HELP = describeHelp(
	[],
	[
		"A preset lasts for this session. To start each session with one, in opencode.json:",
		'  "plugin": [["/path/to/secateur", { "preset": "lean" }]]',
	],
);
const TOO_LONG = "The history does not fit the model's window, so it is still pruned until you run /compact.";
const NO_HISTORY = "secateur: this session has no messages yet.";

/** The session in which the command was typed. */
export interface Conversation<M> {
	choices: Choices;
	store(choices: Choices): Promise<unknown>;
	/** The request that its stored messages would make, if it has any. */
	nextRequest(): Promise<SessionRequest<M> | undefined>;
}

/** The text to show, also where the command fails. */
export async function runCommand<M>(typed: string, steering: Steering<M>, conversation: Conversation<M>) {
	const { choices, store, nextRequest } = conversation;
	const aboutNext = (describe: (request: SessionRequest<M>) => Promise<string>, otherwise: string) => async () => {
		const request = await nextRequest();
		return request ? describe(request) : otherwise;
	};
	try {
		const text = await answer(typed.trim(), {
			status: aboutNext((it) => statusOf(steering, it), `secateur: ${steering.modeOf(choices)}. No messages yet.`),
			digest: aboutNext((it) => digestOf(steering, it), NO_HISTORY),
			fold: aboutNext((it) => fold(steering, it, conversation), NO_HISTORY),
			setMode: (mode) => store({ ...choices, mode }),
			help: () => HELP,
		});
		const request = typed.trim() === "off" && !steering.pruner.isShadow ? await nextRequest() : undefined;
		const isTooLong = request && !steering.goesWhole({ ...request, choices: { ...choices, mode: "off" } });
		return isTooLong ? `${text} ${TOO_LONG}` : text;
	} catch (error) {
		return `secateur: ${printable(causeOf(error))}`;
	}
}

async function statusOf<M>(steering: Steering<M>, request: SessionRequest<M>): Promise<string> {
	const { messages, report, overheadTokens, profile, effect } = await steering.preview(request);
	const [mode, isWhole] = [steering.modeOf(request.choices), steering.goesWhole(request)];
	const pieces = (isWhole ? request.messages : messages).flatMap(steering.reader.piecesOf);
	const status = describeStatus({
		mode,
		isShadow: steering.pruner.isShadow,
		sizes: [[KINDS.system, overheadTokens], ...pieces.map(({ kind, tokens }): Size => [kind, tokens])],
		window: request.window || profile.contextWindow,
		limit: isWhole ? undefined : request.overrides?.limits?.tokens,
		scale: effect.scale,
		setAside: isWhole ? "nothing" : describeSetAside(report),
		saved: { ...steering.savingsOf(request.context.conversationId), period: "since opencode started" },
	});
	return mode === "off" && !isWhole ? `${status}\n${TOO_LONG}` : status;
}

async function digestOf<M>(steering: Steering<M>, request: SessionRequest<M>): Promise<string> {
	const { piecesOf } = steering.reader;
	const { messages, report } = await steering.preview(request);
	const isWhole = steering.pruner.isShadow || steering.goesWhole(request);
	const evictions = report.edits.filter(({ kind }) => kind === "evict");
	const evicted = evictions.flatMap(({ start, end }) => request.messages.slice(start, end)).flatMap(piecesOf);
	const originals = new Map(evicted.map(({ callId, text }) => [callId, text]));
	const isStub = ({ callId, text }: Piece) => callId && originals.has(callId) && originals.get(callId) !== text;
	const standIns = (isWhole ? request.messages : messages)
		.flatMap(piecesOf)
		.filter((piece) => piece.kind === KINDS.digest || piece.kind === KINDS.summary || isStub(piece));
	const tokens = standIns.reduce((sum, piece) => sum + piece.tokens, 0);
	return describeDigest(standIns.map(({ text }) => text).filter(Boolean), tokens);
}

async function fold<M>(steering: Steering<M>, request: SessionRequest<M>, { choices, store }: Conversation<M>) {
	if (steering.modeOf(choices) === "off") return NO_FOLD_WHILE_OFF;
	if (steering.pruner.isShadow) return NO_FOLD_IN_SHADOW;
	const lastReply = request.messages.map(steering.reader.replyTimeOf).findLast((time) => time !== undefined);
	if (lastReply === undefined) return NOTHING_TO_FOLD;
	const folded = { ...choices, foldedAfter: [...choices.foldedAfter, lastReply] };
	const outcome = describeFold(
		await steering.preview(request),
		await steering.preview({ ...request, choices: folded }),
	);
	if (outcome) await store(folded);
	return outcome ?? NOTHING_TO_FOLD;
}
