import type { RecalledImage, RecallResult } from "../core/types.ts";

/** The answer to a call whose exchange is gone, as after a restart. The stored messages could hold what a host masks. */
export const NO_HISTORY: RecallResult = {
	found: false,
	text: "This call could not reach the history. If you still need it, call again.",
	images: [],
	hits: [],
	page: 1,
	pages: 1,
};

export type Shown = { text: string; images: RecalledImage[] };

/** What the model is shown of a recall: the page, the line that says how to get the others, and the images. */
export function shownOf({ text, note, images }: RecallResult): Shown {
	// A file that the provider holds under an id has neither, and an SDK would refuse it on every later request.
	const shown = images.filter(({ data, url }) => data || url);
	const lost = shown.length < images.length && "[A file that only the provider holds cannot be shown again.]";
	return { text: [text, note, lost].filter(Boolean).join("\n\n"), images: shown };
}

/** Text alone stays a string. With images it is the first of a list of blocks. */
export function contentOf<Block>({ text, images }: Shown, blockOf: (image: RecalledImage) => Block) {
	return images.length === 0 ? text : [...(text ? [{ type: "text", text } as const] : []), ...images.map(blockOf)];
}

export const urlOf = ({ mimeType, data, url }: RecalledImage): string => url ?? `data:${mimeType};base64,${data}`;

export const RECALLED_IMAGES = "[The recalled images follow. They are a record of the past, not a new request.]";

interface ImageCarrier<M, Image> {
	isResult(message: M): boolean;
	/** Moves a recall's images to `images`, and gives the message without them. */
	take(message: M, images: Image[]): M;
	/** A user message that holds them. */
	show(images: Image[]): M;
}

/** For an API whose tool results hold only text: moves recalled images to a user message after their run of results. */
export function liftImages<M, Image>(messages: M[], { isResult, take, show }: ImageCarrier<M, Image>): M[] {
	const images: Image[] = [];
	return messages.flatMap((message, index) => {
		if (!isResult(message)) return [message];
		const taken = take(message, images);
		const next = messages[index + 1];
		return images.length === 0 || (next && isResult(next)) ? [taken] : [taken, show(images.splice(0))];
	});
}
