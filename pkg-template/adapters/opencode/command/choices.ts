// What the user chose with `/secateur`. It is stored under `secateur` in the session's metadata, so that it lasts
// through a restart and goes when the session does. Change its shape only with a new version.

import { isMode, type Mode } from "../../../host/command/index.ts";
import { type Fields, fieldsOf } from "../../../host/fields.ts";

const VERSION = 1;

export interface Choices {
	mode: Mode | undefined;
	/** When the last reply before each fold was created. A fork gives messages new ids, but keeps their times. */
	foldedAfter: number[];
}

export function choicesIn(metadata: Fields | undefined): Choices {
	const stored = fieldsOf(metadata?.secateur);
	const { mode, foldedAfter }: Fields = stored.version === VERSION ? stored : {};
	return {
		mode: isMode(mode) ? mode : undefined,
		foldedAfter: Array.isArray(foldedAfter) ? foldedAfter.filter(Number.isFinite) : [],
	};
}

/** opencode replaces the metadata whole, so what others have stored is written again. */
export function withChoices(metadata: Fields | undefined, { mode, foldedAfter }: Choices): Fields {
	return { ...metadata, secateur: { version: VERSION, ...(mode && { mode }), foldedAfter } };
}
