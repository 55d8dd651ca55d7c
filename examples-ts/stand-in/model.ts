import { logPaths, wantedPath } from "./task.ts";

export interface Call {
	name: string;
	args: Record<string, unknown>;
}

/** What a request shows the model, whichever API carried it. */
export interface Seen {
	tools: string[];
	calls: Call[];
	/** The user's texts and the tools' results, in order. */
	texts: string[];
}

export interface Reply {
	/** Unique within a conversation, and the same whenever the conversation is run. */
	id: string;
	thought: string;
	text: string | undefined;
	calls: Call[];
}

export type Script = (seen: Seen) => Reply;

const RECALL_ID = /\br\d{12}\b/;
const NOTE_REQUEST = "request for a handover note";
export const NOTE = "Every deployment passed all its checks.";

/** A scripted model. It keeps no state, so all it knows is what the request still shows. */
export function reply(seen: Seen): Reply {
	if (seen.texts.at(-1)?.includes(NOTE_REQUEST))
		return answer(`${NOTE} That is up to call ${seen.calls.length} in view.`);

	const last = seen.calls.at(-1);
	if (last && isSearchResult(seen.texts.at(-1))) return recalling(last.name, seen);
	if (last && last.name !== "read_file") return answer(`The last line is: ${seen.texts.at(-1)?.split("\n").at(-1)}`);

	const wanted = Number(seen.texts.join("\n").match(/^Read (\d+) deployment logs/m)?.[1] ?? 0);
	const next = logPaths.indexOf(String(last?.args.path)) + 1;
	if (next < wanted) {
		const paths = logPaths.slice(next, Math.min(wanted, next + (next % 7 === 5 ? 2 : 1)));
		const calls = paths.map((path) => ({ name: "read_file", args: { path } }));
		return { id: `read${next}`, thought: `${next} logs read so far.`, text: undefined, calls };
	}

	const name = seen.tools.find((tool) => tool !== "read_file");
	const isSetAside = seen.texts.some((text) => RECALL_ID.test(text));
	return name && isSetAside ? recalling(name, seen) : answer("I have no way to recall that log.");
}

/** The digest gives up its oldest calls. A search still finds them. */
function recalling(name: string, { texts }: Seen): Reply {
	const id = idOf(wantedPath, texts);
	const calls = [{ name, args: id ? { id } : { query: wantedPath } }];
	return { id: id ? "recall" : "search", thought: "That log was set aside.", text: undefined, calls };
}

export const isSearchResult = (text = ""): boolean => text.startsWith("Quoted from earlier");

/** The id of a file that was set aside, as the search just made gives it, or else the digest. */
export function idOf(path: string, texts: string[]): string | undefined {
	if (isSearchResult(texts.at(-1))) return texts.at(-1)?.match(RECALL_ID)?.[0];
	const lines = texts.flatMap((text) => text.split("\n"));
	// Several calls can share a line of the digest, and each is followed by its id.
	return lines.flatMap((line) => line.split(path)[1]?.match(RECALL_ID) ?? [])[0];
}

function answer(text: string): Reply {
	return { id: "answer", thought: "Time to answer.", text, calls: [] };
}
