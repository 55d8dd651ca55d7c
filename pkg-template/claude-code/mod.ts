// What happens at each of the host's hooks. Each request is planned as in any other host. Where the plan differs from
// what the host holds, the host is made to compact, and is given the planned rows in place of a summary.

import { recall } from "../core/index.ts";
import type { PreparedRequest } from "../core/request.ts";
import type { Preset } from "../core/types.ts";
import type { Mode } from "../host/command/index.ts";
import { amount, printable } from "../host/command/words.ts";
import { causeOf } from "../host/fields.ts";
import { type HostRequest, Pruner } from "../host/pruner.ts";
import { contentOf, shownOf } from "../host/recalled.ts";
import type { View } from "./conversation.ts";
import type { ApiUsage, Appended, Compacted, Compacting, Host, ListedRow } from "./host.ts";
import { Meter, type Totals } from "./meter.ts";
import { Recorder, storedIn } from "./recorder.ts";
import { type Batch, batchFor, type Choices, FORMAT, RECALL_TOOL, requestOf, usageOf } from "./request.ts";
import { callsOf, type Row } from "./rows.ts";
import { Trigger } from "./trigger.ts";
import { Window } from "./window.ts";

const NOTHING_DUE = { skip: "secateur has nothing to set aside here" };
const NO_MID_TURN = "batches wait for the end of a turn, and `claude -p` gets none";
const DID_NOT_COMPACT = "Claude Code did not compact when asked. Is auto-compact turned off?";
export const NO_RECALL = "the model lacks the recall tool, so nothing is folded";
export const ALLOW_RECALL = `add ${RECALL_TOOL} to the agent's tools, or lift the rule that denies it`;
/** The doors by which a row can be the first after the host was idle. */
const OPENING_DOORS = ["prompt", "command"];

export interface Settings {
	/** From the plugin's options. */
	defaultPreset: Preset;
	/** From `secateur claude --preset`. It wins over what a resumed session had. */
	launchPreset: Preset | undefined;
	isShadow: boolean;
	/** Where `secateur claude` looks for the totals. */
	totalsPath: string | undefined;
}

export interface Planned {
	view: View;
	mode: Mode;
	/** An agent's list of tools or a deny rule can keep recall from the model. What is folded would then be lost. */
	lacksRecall: boolean;
	request: HostRequest<Row>;
	plan: PreparedRequest<Row>;
}

export class Mod {
	readonly settings: Settings;
	readonly recorder = new Recorder();
	readonly meter = new Meter();
	/** The user has asked for a fold. The host takes no compaction while a command runs. */
	hasFoldToMake = false;
	/** What the user chose with `/secateur`, in this run and this session. */
	#chosenMode: Mode | undefined;
	readonly #pruner: Pruner<Row>;
	readonly #trigger = new Trigger();
	readonly #window = new Window();
	readonly #warnings: string[] = [];
	#warningsShown = 0;
	/** From a prompt to the end of its turn. Meanwhile the host's listing can lack the newest rows. */
	#isRequestComing = false;
	#isReplyStreaming = false;
	/** The last request was not the planned one. */
	#isBehind = false;
	/** We have asked for a compaction, and the host has not put it to our hook. */
	#isAskingToCompact = false;
	#wasPassedOver = false;
	#wasTriggerLifted = false;
	#needsRecall = false;
	#recallTokens: number | undefined;
	#lastPlan: { basis: unknown[]; made: Pick<Planned, "request" | "plan"> } | undefined;

	constructor(settings: Settings) {
		this.settings = settings;
		const warn = (what: string, error: unknown) => this.#warnings.push(printable(`${what}: ${causeOf(error)}`));
		this.#pruner = new Pruner(FORMAT, { recall: RECALL_TOOL, shadow: settings.isShadow }, warn);
	}

	/** Runs our part of a hook. If that fails the user is told once, and the host goes on as it would without us. */
	async guard<T>(host: Host, work: () => T | Promise<T>): Promise<T | undefined> {
		const result = await this.#pruner.guard<T | undefined>(undefined, work);
		for (const warning of this.#warnings.slice(this.#warningsShown)) host.show(warning);
		this.#warningsShown = this.#warnings.length;
		return result;
	}

	/** `folds` are in addition to the stored ones. */
	async plan(host: Host, folds: string[] = []): Promise<Planned> {
		const [view, stored] = [this.recorder.view(), await storedIn(host)];
		const model = await this.#window.of(host, { isTriggerSet: this.#trigger.isSet });
		const mode = this.#chosenMode ?? this.settings.launchPreset ?? stored.mode ?? this.settings.defaultPreset;
		const preset = mode === "off" ? this.settings.defaultPreset : mode;
		const lacksRecall = !this.settings.isShadow && !(await host.tools()).includes(RECALL_TOOL);
		const made = this.#planFor(view, { model, preset, folds: [...(stored.folds ?? []), ...folds] });
		return { view, mode, lacksRecall, ...made };
	}

	/** A request is planned when its last row comes, and again as it is sent. Most often nothing has changed between. */
	#planFor(view: View, choices: Choices): Pick<Planned, "request" | "plan"> {
		const basis = [JSON.stringify(choices), view.head.length, ...view.head, ...view.history];
		const last = this.#lastPlan;
		if (last?.basis.length === basis.length && last.basis.every((it, index) => it === basis[index])) return last.made;
		const request = requestOf(view, choices);
		this.#lastPlan = { basis, made: { request, plan: this.#pruner.preview(request) } };
		return this.#lastPlan.made;
	}

	async setMode(host: Host, mode: Mode): Promise<void> {
		this.#chosenMode = mode;
		await host.store({ ...(await storedIn(host)), mode });
	}

	/** While the host is idle the user can resume, fork, clear, rewind or change a setting. */
	async catchUp(host: Host): Promise<void> {
		this.#window.forget();
		await this.#open(host);
		await this.recorder.catchUp(host);
	}

	async #open(host: Host): Promise<void> {
		if (!(await this.recorder.open(host))) return;
		this.#chosenMode = undefined;
		this.meter.restart();
	}

	async beforeAppend(host: Host, event: Appended): Promise<Appended> {
		if (!this.#isRequestComing && OPENING_DOORS.includes(event.door)) {
			this.#isRequestComing = event.door === "prompt";
			await this.catchUp(host);
		}
		return this.recorder.withoutRepeat(this.recorder.withoutEndedMode(event), {
			isBetweenTurns: !this.#isRequestComing,
		});
	}

	async appended(host: Host, event: Appended): Promise<void> {
		const isInput = this.recorder.add(event)?.role === "user";
		if (isInput && this.#isRequestComing && !this.#isReplyStreaming) await this.#setTriggerIfDue(host);
	}

	async turnStarted(host: Host): Promise<void> {
		[this.#isRequestComing, this.hasFoldToMake] = [true, false];
		await this.#open(host);
	}

	/** The user's hooks run between the last result and the request. They must not inherit a lowered threshold. */
	async beforeUsersHooks(host: Host): Promise<void> {
		this.#wasTriggerLifted ||= this.#trigger.isSet;
		await this.#trigger.putBack(host);
	}

	async afterUsersHooks(host: Host): Promise<void> {
		if (!this.#wasTriggerLifted) return;
		this.#wasTriggerLifted = false;
		await this.#setTriggerIfDue(host);
	}

	/** The host decides whether to compact just after the last row of a request is appended. */
	async #setTriggerIfDue(host: Host): Promise<void> {
		if (this.settings.isShadow || awaitsResults(this.recorder.view().history)) return;
		const planned = await this.plan(host);
		if (this.#batchFor(planned)?.rewrite) await this.#trigger.set(host, planned.plan.profile.contextWindow);
		else await this.#trigger.putBack(host);
	}

	/** Undefined leaves the compaction to the host. */
	async compact(host: Host, { trigger, agentId, messages }: Compacting): Promise<Compacted | undefined> {
		if (agentId !== undefined)
			return trigger !== "manual" && this.#trigger.mayHaveReached(agentId) ? NOTHING_DUE : undefined;
		const wasSet = this.#trigger.isSet;
		if (trigger === "precompute") return wasSet ? NOTHING_DUE : undefined;
		const isOurs = trigger === "plugin" ? this.#isAskingToCompact : trigger === "auto" && wasSet;
		if (isOurs) this.#isAskingToCompact = false;
		this.#isRequestComing ||= trigger === "auto";
		// If this fails, a compaction that we brought about must still not become a model's summary.
		const rows = await this.guard(host, async () => {
			await this.#trigger.putBack(host);
			// The host may have come to a limit that we have not heard of.
			if (!isOurs) this.#window.forget();
			await this.#open(host);
			await this.recorder.catchUp(host, messages);
			if (isOurs) return this.#makeBatch(host, messages);
			// A batch keeps the newest results. At the last chance the host's summary takes those too, and so lasts longer.
			if (trigger !== "auto" || this.#trigger.isLastChance) return undefined;
			await this.#makeRoom(host);
			return this.#makeBatch(host, messages);
		});
		this.recorder.expect(rows);
		if (trigger === "auto" && (rows || !isOurs)) this.#trigger.compacted();
		if (trigger === "auto" && wasSet) this.#trigger.ended({ madeBatch: rows !== undefined });
		if (rows) return { messages: rows };
		return isOurs ? NOTHING_DUE : undefined;
	}

	/**
	 * The window has filled before a batch could be made. If that keeps happening the host ends the turn, so this batch
	 * leaves only the last step, as the host's summary would.
	 */
	async #makeRoom(host: Host): Promise<void> {
		const planned = await this.plan(host);
		const { history } = planned.view;
		const before = history.slice(0, lastReplyIn(history).start).findLast(({ role }) => role === "assistant");
		if (before && this.#batchFor(planned)?.rewrite) await this.storeFold(host, before.uuid);
	}

	/** From now on, the step that this row ends is folded with all before it. */
	async storeFold(host: Host, uuid: string): Promise<void> {
		const stored = await storedIn(host);
		await host.store({ ...stored, folds: [...(stored.folds ?? []), uuid] });
	}

	async #makeBatch(host: Host, held: readonly ListedRow[]): Promise<ListedRow[] | undefined> {
		const planned = await this.plan(host);
		const rows = this.#batchFor(planned)?.rewrite?.(held);
		if (!rows) return undefined;
		this.meter.batched();
		const { tokensBefore, tokensAfter } = planned.plan.report;
		host.show(`${amount(tokensBefore - tokensAfter)} tokens are now set aside. See /secateur digest`);
		return rows;
	}

	hostCompacted(rows: readonly ListedRow[]): void {
		this.recorder.hostCompacted(rows);
		this.meter.restart();
	}

	async beforeRequest(host: Host, agentId: string | undefined): Promise<void> {
		this.#trigger.requested(agentId);
		if (agentId !== undefined) return;
		this.#isReplyStreaming = true;
		this.recorder.requested();
		if (this.#trigger.isSet) {
			await this.#trigger.putBack(host);
			this.#trigger.ended({ madeBatch: false });
		}
		if (this.#trigger.hasFailed) this.#pruner.listeners.log(NO_MID_TURN, DID_NOT_COMPACT);
		if (!this.settings.isShadow) await this.recorder.noteFile(host);
		const planned = await this.plan(host);
		this.#pruner.listeners.report(planned.plan.report, planned.request.context);
		const wouldFold = planned.mode !== "off" && planned.plan.report.edits.some(({ kind }) => kind !== "drop");
		if (planned.lacksRecall && wouldFold) this.#pruner.listeners.log(NO_RECALL, ALLOW_RECALL);
		const batch = this.#batchFor(planned);
		this.#isBehind = batch?.rewrite !== undefined;
		this.#recallTokens = planned.plan.recallTokens;
		if (this.settings.isShadow) this.meter.sendingInShadow(planned.plan);
		else this.meter.sending(planned.plan, this.#isBehind ? undefined : batch?.addedTokens);
	}

	/** A request that failed has no usage. */
	async replied(host: Host, usage: ApiUsage | null): Promise<void> {
		this.#isReplyStreaming = false;
		if (!usage) return this.#writeTotals(host);
		this.recorder.answered(usage);
		// The reply's rows are the same objects, but now have their usage.
		this.#lastPlan = undefined;
		this.meter.replied(usageOf(usage));
		// All its results may have come already.
		if (this.recorder.view().history.at(-1)?.kind === "result") await this.#setTriggerIfDue(host);
		await this.#writeTotals(host);
	}

	async #writeTotals(host: Host): Promise<void> {
		if (!this.settings.totalsPath) return;
		// Only a row that a batch built has no original.
		this.#needsRecall ||= this.recorder.view().held.some(({ original }) => !original);
		const { saved, batches } = this.meter;
		const totals: Totals = { saved, batches, needsRecall: this.#needsRecall, warnings: this.#warnings };
		await host.write(this.settings.totalsPath, JSON.stringify(totals));
	}

	async turnEnded(host: Host): Promise<void> {
		const wasBehind = this.#isBehind;
		await this.stopped(host);
		if (wasBehind) await this.#compactBetweenTurns(host);
	}

	async becameIdle(host: Host): Promise<void> {
		await this.#trigger.putBack(host);
		if (!this.hasFoldToMake) return;
		this.hasFoldToMake = false;
		await this.#compactBetweenTurns(host);
	}

	/** A turn or the session has ended, in whatever way. */
	async stopped(host: Host): Promise<void> {
		[this.#isRequestComing, this.#isReplyStreaming, this.#isBehind] = [false, false, false];
		this.#trigger.turnEnded();
		await this.#trigger.putBack(host);
	}

	/**
	 * Only from inside a hook: asked from a timer, the host passes over our hooks and has a model write a summary. Should
	 * it ever do so here, we never ask again. Where it refuses, the batch waits for the next request.
	 */
	async #compactBetweenTurns(host: Host): Promise<void> {
		if (this.#wasPassedOver || !this.#batchFor(await this.plan(host))?.rewrite) return;
		this.#isAskingToCompact = true;
		const wasTaken = await host.compact().then(
			() => true,
			() => false,
		);
		[this.#wasPassedOver, this.#isAskingToCompact] = [wasTaken && this.#isAskingToCompact, false];
		if (!wasTaken) return;
		await this.recorder.catchUp(host);
		await this.#writeTotals(host);
	}

	recall(args: unknown): unknown {
		const { earlier, head, history } = this.recorder.view();
		const maxTokens = this.#recallTokens;
		const shown = shownOf(recall([...earlier, ...head, ...history], args, { format: FORMAT, maxTokens }));
		return contentOf(shown, ({ mimeType, data, url }) => ({
			type: mimeType === "application/pdf" ? "document" : "image",
			source: data ? { type: "base64", media_type: mimeType, data } : { type: "url", url },
		}));
	}

	#batchFor({ view, mode, lacksRecall, plan }: Planned): Batch | undefined {
		const hasFailed = plan.report.warnings.some(({ code }) => code === "prune-failed");
		return this.settings.isShadow || mode === "off" || lacksRecall || hasFailed ? undefined : batchFor(view, plan);
	}
}

function lastReplyIn(history: Row[]): { start: number; end: number } {
	const end = history.findLastIndex(({ role }) => role === "assistant") + 1;
	return { start: history.findLastIndex(({ role }, index) => index < end && role === "user") + 1, end };
}

/** Whether a call of the last reply is still running. A tool that starts now would inherit a lowered threshold. */
function awaitsResults(history: Row[]): boolean {
	const { start, end } = lastReplyIn(history);
	const answered = history.slice(end).flatMap(callsOf);
	return history.slice(start, end).some((row) => callsOf(row).some((id) => !answered.includes(id)));
}
