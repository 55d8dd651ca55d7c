import type { Call, Reply, Seen } from "./model.ts";
import { logPaths } from "./task.ts";

const RECALL_ID = /\br\d{12}\b/;
const LOG = /^\[(\d+)\.0\] worker/;
/** A log, or a stub or the digest in its place. */
const NOT_THE_USERS = /^(\[|<session-digest)/;
const HELP = `Try "Read logs 1 to 30", or "How long did deployment 3 take?". I have logs 1 to ${logPaths.length}.`;

/** A scripted model to chat with. Like the other, it knows only what the request still shows. */
export function chatReply(seen: Seen): Reply {
	const ask = seen.texts.findLast((text) => !NOT_THE_USERS.test(text)) ?? "";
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
	// Several calls can share a line of the digest, and each is followed by its id.
	const lines = texts.flatMap((text) => text.split("\n"));
	const [id] = lines.flatMap((line) => line.split(String(logPaths[number - 1]))[1]?.match(RECALL_ID) ?? []);
	return id ? call({ name: "recall_history", args: { id } }) : read(number);
}

const read = (number: number): Reply => call({ name: "read_file", args: { path: logPaths[number - 1] } });

function call(it: Call): Reply {
	return { id: crypto.randomUUID(), thought: "I need that log.", text: undefined, calls: [it] };
}

function answer(text: string): Reply {
	return { id: crypto.randomUUID(), thought: "Time to answer.", text, calls: [] };
}
