// `/secateur digest`: the text that the model is sent in place of the past.

import { amount, printable } from "./words.ts";

export const isChapterText = (text: string): boolean => text.startsWith("<session-digest");

/** `texts` are a summary, the chapters and the stubs, in the order in which they are sent. */
export function describeDigest(texts: readonly string[], tokens: number): string {
	if (texts.length === 0) return "secateur: there is no digest. The model sees the conversation as it happened.";
	return [
		...texts.map((text) => text.split(/\r?\n/).map(printable).join("\n")),
		// This comes last, since the start of a long text has scrolled away.
		`secateur: the model sees the ${amount(tokens)} tokens above in place of the past.`,
	].join("\n\n");
}
