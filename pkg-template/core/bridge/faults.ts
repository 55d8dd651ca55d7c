// What is said when one of the caller's functions fails.

import { SecateurError } from "../error.ts";

export type OnFault = (option: string, index: number, cause: unknown) => void;

/** The function returned, but with something that it may not give. */
export class BadAnswer extends Error {}

export function faultOf(option: string, index: number, cause: unknown): SecateurError {
	const reason = cause instanceof Error ? `: ${cause.message}` : "";
	const fault =
		cause instanceof BadAnswer ? `for message ${index} ${cause.message}` : `threw for message ${index}${reason}`;
	return new SecateurError("invalid-option", `option \`${option}\` ${fault}`, { cause });
}

export function shown(value: unknown): string {
	if (value instanceof Promise) {
		// Nobody else will see it fail, and a rejection that nobody sees ends the process.
		value.catch(() => {});
		return "a promise";
	}
	return typeof value === "number" ? String(value) : typeof value;
}
