import type { ErrorCode } from "generated:types";

/** The kind of fault, for a program to tell errors apart. */
export type SecateurErrorCode = ErrorCode | "too-large" | "not-initialized";

/** The only error that Secateur throws. The message names the option or the message index, and what was expected. */
export class SecateurError extends Error {
	/** The same for every kind. `code` tells them apart. */
	override readonly name = "SecateurError";
	/**
	 * The kind of fault.
	 *
	 * - `"invalid-option"`: an option is misspelt, negative, `NaN` or of the wrong type, or a function among them failed.
	 * - `"invalid-message"`: content of the wrong type, a getter that throws, a cycle, or nesting past 256 levels.
	 * - `"mixed-formats"`: messages of two formats, or of another than the one named.
	 * - `"ambiguous-format"`: an edit would rest on a guess. Pass `format`.
	 * - `"unsupported-format"`: the AI SDK's `UIMessage[]`. Call `convertToModelMessages` first.
	 * - `"too-large"`: a history or a file past 512 MB.
	 * - `"unreadable-session"`: a file that `replay` cannot read.
	 * - `"not-initialized"`: `secateur/slim` before `init`, or a wasm file that would not load.
	 * - `"internal"`: a fault of Secateur's own. The next call starts afresh.
	 */
	readonly code: SecateurErrorCode;

	constructor(
		code: SecateurErrorCode,
		message: string,
		options?: {
			/** The error that led to this one. By default there is none. */
			cause?: unknown;
		},
	) {
		super(message, options);
		this.code = code;
	}
}

export const invalidOption = (message: string): SecateurError => new SecateurError("invalid-option", message);
