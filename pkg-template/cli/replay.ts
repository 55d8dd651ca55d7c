import { parseArgs } from "node:util";
import { type Preset, prune, SecateurError } from "../core/index.ts";
import { limitDetail } from "../report/budget.ts";
import { count } from "../report/figures.ts";
import { reportHtml } from "../report/html.ts";
import { isUnused, overviewOf, replay, replayAll } from "../report/replay.ts";
import { SAMPLE_NAME, sampleSession } from "../report/sample.ts";
import type { ReplayOptions, SessionReplay, Skipped } from "../report/types.ts";
import { findFiles, isFreeForPage, usualFolders, writePrivately } from "./files.ts";
import { OPTION_FLAGS, optionsOf, SWITCH, TEXT } from "./flags.ts";
import { table } from "./table.ts";
import { complain, EXIT, Progress, reasonOf, UsageError } from "./terminal.ts";

/** About how much of a replay's time goes on reading and unpacking the file. */
const READING_SHARE = 0.05;

export async function replayCommand(args: string[]): Promise<number> {
	const { values, positionals } = parseArgs({
		args,
		allowPositionals: true,
		options: { ...OPTION_FLAGS, html: TEXT, json: SWITCH, sample: SWITCH },
	});
	if (values.sample && positionals.length > 0) throw new UsageError("--sample takes no PATH");
	if (values.html !== undefined && !isFreeForPage(values.html)) {
		throw new UsageError(`--html would overwrite ${values.html}, which is not a page`);
	}
	const options = optionsOf(values);
	// A bad flag is one usage error, not a failure of every file.
	const { warnings } = prune([], options).report;
	if (warnings.some(({ code }) => code === "unknown-model")) {
		throw new UsageError(`unknown model "${options.model}"; give its prices as a profile in JSON`);
	}

	const settings = { ...options, detail: values.html !== undefined };
	const { sessions, skipped } = values.sample
		? { sessions: [await replay(sampleSession(), { ...settings, name: SAMPLE_NAME })], skipped: [] }
		: await replayFiles(positionals, settings);

	if (values.json) {
		const summaries = sessions.map((session) => ({ ...session, detail: undefined }));
		const { total, advice, notices } = overviewOf(sessions);
		console.log(JSON.stringify({ version: 1, sessions: summaries, total, advice, notices, skipped }, null, 2));
	} else if (sessions.length > 0) {
		console.log(table(sessions, skipped, options.preset ?? "balanced", process.stdout.columns));
	}
	if (sessions.length === 0 && skipped.length === 0) {
		const places = positionals.length > 0 ? positionals : usualFolders();
		complain(`no sessions in ${places.join(", ")}. Name a file, or try --sample.`);
	}
	if (sessions.length > 0 && values.html !== undefined) writeReport(values.html, sessions, skipped, options.preset);
	return sessions.length > 0 && skipped.length === 0 ? EXIT.ok : EXIT.failed;
}

async function replayFiles(paths: string[], options: ReplayOptions) {
	const sessions: SessionReplay[] = [];
	const skipped: Skipped[] = [];
	const progress = new Progress();
	const say = (message: string) => {
		progress.clear();
		complain(message);
	};
	const skip = (path: string, error: unknown) => {
		skipped.push({ path, reason: reasonOf(error) });
		say(`skipped ${path}: ${reasonOf(error)}`);
	};

	const counted = new Set<string>();
	const files = findFiles(paths, skip);
	const allBytes = files.reduce((sum, { bytes }) => sum + bytes, 1);
	let [doneBytes, withoutReply] = [0, 0];
	for (const [index, { path, bytes, isNamed, open }] of files.entries()) {
		const name = path === "-" ? "standard input" : path;
		const show = (part: number) => progress.show((doneBytes + part) / allBytes, `${index + 1}/${files.length} ${name}`);
		try {
			const file = open((bytesRead) => show(Math.min(bytesRead, bytes) * READING_SHARE));
			const onProgress = (share: number) => show(bytes * (READING_SHARE + share * (1 - READING_SHARE)));
			for (const session of await replayAll(file, { ...options, name, counted, onProgress })) {
				for (const warning of session.warnings) say(`${session.name}: ${warning}`);
				sessions.push(session);
			}
			limitDetail(sessions);
		} catch (error) {
			if (error instanceof SecateurError && error.code === "invalid-option") throw error;
			// Hosts leave a file for every session that was opened, used or not.
			if (!isNamed && isUnused(error)) withoutReply++;
			else skip(name, error);
		}
		doneBytes += bytes;
	}
	progress.clear();
	if (withoutReply > 0) complain(`passed over ${count(withoutReply, "file")} with no reply from a model`);
	return { sessions, skipped };
}

function writeReport(path: string, sessions: SessionReplay[], skipped: Skipped[], preset?: Preset): void {
	try {
		writePrivately(path, reportHtml(sessions, { skipped, preset }));
	} catch (cause) {
		throw new Error(`cannot write ${path}: ${reasonOf(cause)}`, { cause });
	}
	complain(`wrote ${path}`);
}
