// Calls the options that are functions of a message, since those cannot cross into the wasm. Their answers cross instead.

import { SecateurError } from "../error.ts";
import type { PruneOptions } from "../types.ts";
import type { OnUnreadable } from "./flatten.ts";
import { plainOptions } from "./options.ts";

/** With `onUnreadable`, a function that throws has its answers end there, and is no error. */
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
			const error = new SecateurError("invalid-option", `option \`${name}\` threw for message ${index}`, { cause });
			if (!onUnreadable) throw error;
			onUnreadable(index, error);
		}
		return answers;
	};
	const times = () => answersOf("timeOf", (message, index) => plainTime(options?.timeOf?.(message, index)));
	const pinnedIndexes = () => {
		const answers = answersOf("protect.messages", (message, index) => options?.protect?.messages?.(message, index));
		return answers.flatMap((isPinned, index) => (isPinned ? [index] : []));
	};
	return plainOptions(options, { timeOf: times, "protect.messages": pinnedIndexes }) as PruneOptions | undefined;
}

function plainTime(time: unknown): unknown {
	// A `Date` gives its ISO text.
	const plain = (time as { toJSON?(): unknown } | undefined)?.toJSON?.() ?? time;
	return typeof plain === "number" || typeof plain === "string" ? plain : undefined;
}
