// Calls the options that are functions of a message, since those cannot cross into the wasm. Their answers cross instead.

import type { SecateurError } from "../error.ts";
import type { PruneOptions, ReportedUsage } from "../types.ts";
import { BadAnswer, faultOf, type OnFault, shown } from "./faults.ts";
import type { OnUnreadable } from "./flatten.ts";
import { type History, type Purpose, withHistory } from "./histories.ts";
import { plainOptions, type StandIns } from "./options.ts";
import { Outcomes } from "./outcomes.ts";
import { wholeTape } from "./tape.ts";

type Ask<M> = (message: M, index: number) => unknown;

/** For a host, which a function of its user's must not break. Without these, a function that fails is an error. */
export interface Tolerance {
	/** For a function that can be done without: `foldBefore` or an `outcome`. It gives no answer where it fails. */
	onSkipped: (error: SecateurError) => void;
	/** For a message that cannot be read, and for the other functions. Their answers end where they fail. */
	onUnreadable?: OnUnreadable;
}

/** For a host's call beside its requests. Those report the same faults. */
export const SKIPPING: Tolerance = { onSkipped: () => {} };

/** Opens the history, and gives `work` the options as they can cross. */
export function withOptions<M, T>(
	messages: readonly M[],
	purpose: Purpose,
	options: PruneOptions<M> | undefined,
	work: (history: History, options: PruneOptions | undefined) => T,
	tolerance?: Tolerance,
): T {
	// The first fault of each function. It would most likely fail alike for many messages.
	const skipped = new Map<string, SecateurError>();
	const skip: OnFault = (option, index, cause) => {
		if (!skipped.has(option)) skipped.set(option, faultOf(option, index, cause));
	};
	const outcomes = new Outcomes(skip);
	const standIns = { ...answersFor(messages, skip, tolerance?.onUnreadable), ...outcomes.standIns(options?.tools) };
	const plain = plainOptions(options, standIns) as PruneOptions | undefined;
	const workWithOutcomes = (history: History): T => {
		if (!outcomes.isEmpty) history.askOutcomesOf(outcomes.ask);
		return work(history, plain);
	};
	const result = withHistory(messages, purpose, workWithOutcomes, tolerance?.onUnreadable);
	for (const error of skipped.values()) {
		if (!tolerance) throw error;
		tolerance.onSkipped(error);
	}
	return result;
}

function answersFor<M>(history: readonly M[], onSkipped: OnFault, onUnreadable: OnUnreadable | undefined): StandIns {
	const messages = Array.isArray(history) ? history : [];
	const answersOf = (name: string, ask: Ask<M>): unknown[] => {
		const answers: unknown[] = [];
		try {
			for (const message of messages) answers.push(ask(message, answers.length));
		} catch (cause) {
			const error = faultOf(name, answers.length, cause);
			if (!onUnreadable) throw error;
			onUnreadable(answers.length, error);
		}
		return answers;
	};
	const answerOrNo = (name: string, ask: Ask<M>, message: M, index: number): boolean => {
		try {
			return isYes(ask(message, index));
		} catch (cause) {
			onSkipped(name, index, cause);
			return false;
		}
	};
	return {
		// These two have an answer for each message. So many cross several times as fast on a tape.
		timeOf: (ask) => wholeTape(answersOf("timeOf", (message, index) => plainTime(ask(message, index)))),
		usageOf: (ask) => wholeTape(answersOf("usageOf", (message, index) => plainUsage(ask(message, index)))),
		"protect.messages": (ask) =>
			indexesOfYes(answersOf("protect.messages", (message, index) => isYes(ask(message, index)))),
		foldBefore: (ask) => indexesOfYes(messages.map((message, index) => answerOrNo("foldBefore", ask, message, index))),
	};
}

/** A promise would count as yes for every message. */
function isYes(answer: unknown): boolean {
	if (answer instanceof Promise) throw new BadAnswer(`gave ${shown(answer)}: it must give true or false`);
	return Boolean(answer);
}

function indexesOfYes(answers: unknown[]): number[] {
	const indexes: number[] = [];
	for (const [index, answer] of answers.entries()) if (answer) indexes.push(index);
	return indexes;
}

const isCount = (count: number): boolean => Number.isFinite(count) && count >= 0;

function plainUsage(usage: unknown): ReportedUsage | undefined {
	if (usage === undefined || usage === null) return undefined;
	const { input, output } = usage as ReportedUsage;
	if (isCount(input) && isCount(output)) return { input, output };
	const given = typeof usage === "object" ? `{ input: ${shown(input)}, output: ${shown(output)} }` : shown(usage);
	throw new BadAnswer(`gave ${given}: it must give { input, output }, each a number from 0, or undefined`);
}

function plainTime(time: unknown): unknown {
	// A `Date` gives its ISO text.
	const plain = (time as { toJSON?(): unknown } | undefined)?.toJSON?.() ?? time;
	return typeof plain === "number" || typeof plain === "string" ? plain : undefined;
}
