// Calls the options that are functions of a message, since those cannot cross into the wasm. Their answers cross instead.

import { SecateurError } from "../error.ts";
import type { PruneOptions, ReportedUsage } from "../types.ts";
import type { OnUnreadable } from "./flatten.ts";
import { plainOptions } from "./options.ts";

class BadAnswer extends Error {}

/** With `onUnreadable`, a function that throws or gives a bad answer has its answers end there, and is no error. */
export function optionsWithAnswers<M>(
	history: readonly M[],
	options: PruneOptions<M> | undefined,
	onUnreadable?: OnUnreadable,
): PruneOptions | undefined {
	const answersOf = (name: string, ask: (message: M, index: number) => unknown): unknown[] => {
		const answers: unknown[] = [];
		try {
			for (const message of Array.isArray(history) ? history : []) answers.push(ask(message, answers.length));
		} catch (cause) {
			const index = answers.length;
			const fault = cause instanceof BadAnswer ? `for message ${index} ${cause.message}` : `threw for message ${index}`;
			const error = new SecateurError("invalid-option", `option \`${name}\` ${fault}`, { cause });
			if (!onUnreadable) throw error;
			onUnreadable(index, error);
		}
		return answers;
	};
	const times = () => answersOf("timeOf", (message, index) => plainTime(options?.timeOf?.(message, index)));
	const usage = () => answersOf("usageOf", (message, index) => plainUsage(options?.usageOf?.(message, index)));
	const pinnedIndexes = () => {
		const answers = answersOf("protect.messages", (message, index) => options?.protect?.messages?.(message, index));
		return answers.flatMap((isPinned, index) => (isPinned ? [index] : []));
	};
	const standIns = { timeOf: times, usageOf: usage, "protect.messages": pinnedIndexes };
	return plainOptions(options, standIns) as PruneOptions | undefined;
}

function plainUsage(usage: ReportedUsage | undefined): ReportedUsage | undefined {
	if (usage === undefined || usage === null) return undefined;
	const { input, output } = usage;
	if ([input, output].every((count) => Number.isFinite(count) && count >= 0)) return { input, output };
	const given = typeof usage === "object" ? `{ input: ${shown(input)}, output: ${shown(output)} }` : shown(usage);
	throw new BadAnswer(`gave ${given}: it must give { input, output }, each a number from 0, or undefined`);
}

const shown = (value: unknown): string => (typeof value === "number" ? String(value) : typeof value);

function plainTime(time: unknown): unknown {
	// A `Date` gives its ISO text.
	const plain = (time as { toJSON?(): unknown } | undefined)?.toJSON?.() ?? time;
	return typeof plain === "number" || typeof plain === "string" ? plain : undefined;
}
