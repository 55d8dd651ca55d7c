import type { ErrorCode } from "generated:types";

/** The last two arise before the wasm is reached. */
export type SecateurErrorCode = ErrorCode | "too-large" | "not-initialized";

/** The only error that Secateur throws. The message names the option or the message index, and what was expected. */
export class SecateurError extends Error {
	override readonly name = "SecateurError";
	readonly code: SecateurErrorCode;

	constructor(code: SecateurErrorCode, message: string, options?: { cause?: unknown }) {
		super(message, options);
		this.code = code;
	}
}

export const invalidOption = (message: string): SecateurError => new SecateurError("invalid-option", message);
