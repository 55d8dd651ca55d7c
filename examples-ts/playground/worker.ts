// All of Secateur runs here, off the main thread. An agent's UI would call `prune` from a worker in the same way:
// the import needs no set-up.

import { type Model, prune } from "secateur";
import {
	compareSessionPaths,
	isUnused,
	limitDetail,
	replay,
	replayAll,
	reportHtml,
	type SessionReplay,
	sampleSession,
} from "secateur/replay";
import type { Copies } from "./files.ts";

export interface Job {
	input: Copies | "sample";
	/** An id or a profile as JSON, as for the command's `--model`. Empty for the model that each file recorded. */
	model: string;
}

export type Answer =
	{ working: string; progress: number } | { html: string } | { problem: string; isAboutModel: boolean };

const SAMPLE_NAME = "Sample session (generated, not a real recording)";

class ModelError extends Error {}

const answer = (message: Answer) => postMessage(message);
const reasonOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

self.onmessage = async ({ data: job }: MessageEvent<Job>) => {
	try {
		const model = readModel(job.model);
		if (job.input === "sample") {
			answer({ html: reportHtml([await replay(sampleSession(), { model, name: SAMPLE_NAME })]) });
		} else {
			answer({ html: await reportOn(job.input, model) });
		}
	} catch (error) {
		answer({ problem: reasonOf(error), isAboutModel: error instanceof ModelError });
	}
};

function readModel(text: string): Model | undefined {
	if (!text) return undefined;
	try {
		const model = text.startsWith("{") ? JSON.parse(text) : text;
		const { warnings } = prune([], { model }).report;
		if (!warnings.some(({ code }) => code === "unknown-model")) return model;
	} catch (cause) {
		throw new ModelError(`The model must be an id or a profile as JSON: ${reasonOf(cause)}`, { cause });
	}
	throw new ModelError(`Unknown model "${text}" (for a new one, give its prices as a profile in JSON)`);
}

async function reportOn({ files, skipped }: Copies, model: Model | undefined): Promise<string> {
	const sessions: SessionReplay[] = [];
	const counted = new Set<string>();
	files.sort((a, b) => compareSessionPaths(a.path, b.path));
	for (const [index, { path, bytes, isInFolder }] of files.entries()) {
		const working = `Replaying ${path}${files.length > 1 ? ` (${index + 1} of ${files.length})` : ""}`;
		const onProgress = (share: number) => answer({ working, progress: (index + share) / files.length });
		onProgress(0);
		try {
			sessions.push(...(await replayAll(bytes, { name: path, model, counted, onProgress })));
			limitDetail(sessions);
		} catch (error) {
			// Hosts leave a file for every session that was opened, used or not.
			if (!isInFolder || !isUnused(error)) skipped.push({ path, reason: reasonOf(error) });
		}
	}
	if (sessions.length > 0) return reportHtml(sessions, { skipped });
	const [first] = skipped;
	if (!first) throw new Error("No session was found there");
	const others = skipped.length > 1 ? `. Nor could ${skipped.length - 1} more be replayed` : "";
	throw new Error(`${first.path}: ${first.reason}${others}`);
}
