// One launch of Codex: hands its requests to the core, answers its recalls, and totals what was saved.

import type { IncomingHttpHeaders } from "node:http";
import { prepareBody, recallFromBodies } from "../core/body.ts";
import { type Answered, type Savings, savings } from "../core/cost.ts";
import { type PruneOptions, type RecallResult, recallTool } from "../core/index.ts";
import type { Usage } from "../host/events.ts";
import { fieldsOf } from "../host/fields.ts";
import { Listeners, type Warn } from "../host/listeners.ts";
import { NO_HISTORY } from "../host/recalled.ts";
import { compactedAt, limitsFor } from "./compaction.ts";
import { decodeZstd } from "./libraries.ts";
import { Threads } from "./threads.ts";

const format = "openai-responses";
/** Codex's reviewer of approvals. What it is shown decides what may run, so it is never edited. */
const REVIEWER = /^guardian/;
/**
 * The core's warnings that concern Codex's user, each as a heading and a sentence. Its own words are for a programmer.
 * It takes a subagent's share of its parent's history for a window that slides, so that warning is not here.
 */
const UNREAD: Warning = ["some steps were not pruned", "this secateur does not know their kind, but a newer one may"];
const WARNINGS: Partial<Record<string, Warning>> = {
	"unknown-model": [
		"the model is unknown",
		"its prices and its window are a guess; set model_context_window in Codex's config.toml",
	],
	"unknown-content": UNREAD,
	"unread-history": UNREAD,
	"already-pruned": ["a thread held a digest already", "what that digest replaced cannot be recalled"],
	"user-words-dropped": ["your oldest messages are out of the model's view", "it can still recall them"],
	"over-limit": ["a request was too long even when pruned", "the instructions and the newest step are never set aside"],
};

type Warning = [heading: string, sentence: string];

export interface Turn {
	/** What to send in place of the body, not packed. Left out, the request goes as it came. */
	pruned?: Uint8Array | undefined;
	/** Takes the reply's usage, once it is known. */
	replied(usage: Promise<Usage | undefined>): void;
}

export class Session {
	/** Whether any request for a provider came to the proxy, answered or not. */
	wasAsked = false;
	readonly listeners: Listeners<undefined>;
	readonly #options: PruneOptions;
	readonly #compactionLimit: number;
	readonly #isShadow: boolean;
	readonly #threads = new Threads();
	readonly #answered: Promise<Answered | undefined>[] = [];
	/** Those of the last request. */
	#limits: PruneOptions["limits"];

	constructor(options: PruneOptions, compactionLimit: number, isShadow: boolean, warn: Warn) {
		this.listeners = new Listeners({}, warn);
		this.#options = { ...options, format, recall: true };
		this.#compactionLimit = compactionLimit;
		this.#isShadow = isShadow;
	}

	/** Never throws. Without a turn the request goes as it came. */
	begin(headers: IncomingHttpHeaders, bytes: Uint8Array, takesMarkers: boolean): Turn | undefined {
		if (REVIEWER.test(String(headers["x-openai-subagent"]))) return undefined;
		return this.listeners.attempt("pruning a request", () => this.#begin(headers, bytes, takesMarkers));
	}

	/** It reads only the calling thread's own history. */
	recall(threadId: unknown, args: unknown): RecallResult {
		const thread = typeof threadId === "string" ? this.#threads.get(threadId) : undefined;
		if (!thread) return NO_HISTORY;
		const [bodies, maxTokens] = [thread.windows.map(({ body }) => body), thread.recallTokens];
		return (
			this.listeners.attempt("a recall", () => recallFromBodies(bodies, args, { format, maxTokens })) ?? NO_HISTORY
		);
	}

	async saved(): Promise<Savings> {
		return savings((await Promise.all(this.#answered)).flatMap((request) => request ?? []));
	}

	#begin(headers: IncomingHttpHeaders, bytes: Uint8Array, takesMarkers: boolean): Turn {
		const isShadow = this.#isShadow;
		const body = headers["content-encoding"] === "zstd" ? decodeZstd(bytes) : bytes;
		const { bytes: pruned, prepared } = this.#prepare(body, {
			isLive: true,
			// OpenAI caches up to a request's end by itself, so only the anchor needs a marker.
			markers: takesMarkers && !isShadow ? { provider: "openai", isEndMarked: true } : undefined,
			// In shadow the recall tool is not offered, but the figures are for what would be done with it.
			toolNames: isShadow ? [recallTool().name] : undefined,
		});
		const { report, effect, profile, recallTokens } = prepared;
		const model = { ...profile, contextWindow: compactedAt(profile.contextWindow, this.#compactionLimit) };
		for (const warning of report.warnings.map(({ code }) => WARNINGS[code]))
			if (warning) this.listeners.log(...warning);
		if (!isShadow) this.#remember(headers, body, recallTokens);
		return {
			pruned: isShadow ? undefined : pruned,
			replied: (usage) => void this.#answered.push(usage.then((usage) => usage && { usage, model, effect, isShadow })),
		};
	}

	/** The limits depend on the model, which only the core reads from the body. It is nearly always the last one. */
	#prepare(body: Uint8Array, observed: Parameters<typeof prepareBody>[2]) {
		const prepare = () => prepareBody(body, { ...this.#options, limits: this.#limits }, observed);
		const first = prepare();
		const limits = limitsFor(first.prepared.profile.contextWindow, this.#compactionLimit);
		if (limits?.tokens === this.#limits?.tokens) return first;
		this.#limits = limits;
		return prepare();
	}

	#remember(headers: IncomingHttpHeaders, body: Uint8Array, recallTokens: number): void {
		const [threadId, windowId] = [headers["thread-id"], String(headers["x-codex-window-id"])];
		if (typeof threadId !== "string") return;
		const { request_kind: kind = "turn" } = fieldsOf(JSON.parse(String(headers["x-codex-turn-metadata"] ?? "{}")));
		const last = this.#threads.get(threadId)?.windows.find(({ id }) => id === windowId);
		// Before it compacts a history that is too long, Codex blanks results in it. The last turn then has more.
		const isWhole = kind === "turn" || (kind === "compaction" && body.length >= (last?.body.length ?? 0));
		if (isWhole) this.#threads.remember(threadId, { id: windowId, body }, recallTokens);
	}
}
