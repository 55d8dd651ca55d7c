import { type Call, idOf, isSearchResult, type Reply, type Seen } from "./model.ts";
import { logPaths } from "./task.ts";

const LOG = /^\[(\d+)\.0\] worker/;
/** A log, or a stub or the digest in its place. */
const NOT_THE_USERS = /^(\[|<session-digest)/;
const HELP = `Try "Read logs 1 to 30", or "How long did deployment 3 take?". I have logs 1 to ${logPaths.length}.`;

/** A scripted model to chat with. Like the other, it knows only what the request still shows. */
export function chatReply(seen: Seen): Reply {
	const ask = seen.texts.findLast((text) => !NOT_THE_USERS.test(text) && !isSearchResult(text)) ?? "";
	const [first, last] = (ask.match(/\d+/g) ?? []).map(Number);
	if (!first || !logPaths[first - 1]) return answer(HELP);
	if (!/\bread\b/i.test(ask)) return tellDuration(first, seen);

	const justRead = Number(seen.texts.at(-1)?.match(LOG)?.[1] ?? first - 1);
	const end = Math.min(last ?? first, logPaths.length);
	if (justRead < end) return read(justRead + 1);
	return answer(end < first ? HELP : `I have read ${end - first + 1} of the logs, and all their checks passed.`);
}

function tellDuration(number: number, { texts }: Seen): Reply {
	const log = texts.find((text) => text.match(LOG)?.[1] === String(number));
	if (log) return answer(`The log ends: "${log.split("\n").at(-1)}".`);
	const path = String(logPaths[number - 1]);
	const id = idOf(path, texts);
	if (id) return call({ name: "recall_history", args: { id } });
	// The digest gives up its oldest calls. A search still finds them.
	const maySearch = texts.some((text) => text.includes("recall_history")) && !isSearchResult(texts.at(-1));
	return maySearch ? call({ name: "recall_history", args: { query: path } }) : read(number);
}

const read = (number: number): Reply => call({ name: "read_file", args: { path: logPaths[number - 1] } });

function call(it: Call): Reply {
	return { id: crypto.randomUUID(), thought: "I need that log.", text: undefined, calls: [it] };
}

function answer(text: string): Reply {
	return { id: crypto.randomUUID(), thought: "Time to answer.", text, calls: [] };
}
