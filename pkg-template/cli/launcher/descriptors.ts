// Passes on the extra file descriptors that the user gave, as in `--settings /dev/fd/3 3<file`.
// Node does not tell those from its own, so only the ones that the host is told to open are passed.

import { fstatSync, lstatSync, readdirSync, type Stats } from "node:fs";

const IN_ARGUMENT = /^(?:-[\w-]+=)?\/(?:dev|proc\/self)\/fd\/(\d+)$/;
const VARIABLE = /_FILE_DESCRIPTOR$/;
const STANDARD_STREAMS = 3;

/** For `spawn`: the standard streams, and each descriptor that is named, under its own number. */
export function stdioFor(args: string[], env: NodeJS.ProcessEnv): ("inherit" | "ignore" | number)[] {
	const inArgs = args.map((arg) => arg.match(IN_ARGUMENT)?.[1]);
	const inEnv = Object.entries(env).map(([name, value]) => (VARIABLE.test(name) ? value : undefined));
	const named = [...inArgs, ...inEnv].map(Number).filter((fd) => fd >= STANDARD_STREAMS && isUsers(fd));
	const length = Math.max(STANDARD_STREAMS, ...named.map((fd) => fd + 1));
	return Array.from({ length }, (_, fd) => (fd < STANDARD_STREAMS ? "inherit" : named.includes(fd) ? fd : "ignore"));
}

/** A number that the user never opened can be one of Node's. Those are no files, or pipes with both ends here. */
function isUsers(fd: number): boolean {
	const stats = statsOf(fd);
	if (!stats) return false;
	if (!stats.isFIFO()) return stats.isFile() || stats.isSocket();
	// The permissions of a descriptor's entry say which way it is open.
	const modes = readdirSync("/dev/fd").flatMap((name) => {
		const other = statsOf(Number(name));
		return other?.dev === stats.dev && other.ino === stats.ino ? [lstatSync(`/dev/fd/${name}`).mode] : [];
	});
	return new Set(modes).size <= 1;
}

function statsOf(fd: number): Stats | undefined {
	try {
		return fstatSync(fd);
	} catch {
		return undefined;
	}
}
