// `/secateur`: gathers the facts for the wording that all hosts share.

import { countMessage, countTokens } from "../core/index.ts";
import { describeDigest } from "../host/command/digest.ts";
import { describeFold, NO_FOLD_IN_SHADOW, NO_FOLD_WHILE_OFF, NOTHING_TO_FOLD } from "../host/command/fold.ts";
import { answer, describeHelp } from "../host/command/index.ts";
import { describeSetAside, describeStatus, KINDS, type Size } from "../host/command/status.ts";
import { printable } from "../host/command/words.ts";
import { causeOf } from "../host/fields.ts";
import type { Host } from "./host.ts";
import { ALLOW_RECALL, type Mod, NO_RECALL, type Planned } from "./mod.ts";
import { FORMAT } from "./request.ts";
import { callsOf, isRecordRow, type Row, textIn } from "./rows.ts";

const HELP_CLOSING = ["A preset lasts for this session. Off leaves folded what is folded, and recall still works."];

export async function runCommand(mod: Mod, host: Host, typed: string): Promise<string> {
	try {
		await mod.catchUp(host);
		return await answer(typed.trim(), {
			status: async () => status(mod, await mod.plan(host)),
			digest: async () => digest(mod, await mod.plan(host)),
			fold: () => fold(mod, host),
			setMode: (mode) => mod.setMode(host, mode),
			help: () => describeHelp([], HELP_CLOSING),
		});
	} catch (error) {
		return `secateur: ${printable(causeOf(error))}`;
	}
}

/** The messages of the next request. While no batch can be made, they are what the host holds. */
function sentBy(mod: Mod, { mode, lacksRecall, view, plan }: Planned): Row[] {
	const isHeldAsIs = lacksRecall || (mode === "off" && !mod.settings.isShadow);
	if (isHeldAsIs) return view.held.map(({ row }) => row).slice(view.head.length);
	return plan.messages.filter(({ uuid }) => uuid !== "");
}

const isDigest = (row: Row): boolean => row.uuid === undefined || isRecordRow(row);

function status(mod: Mod, planned: Planned): string {
	const { mode, lacksRecall, plan } = planned;
	const sent = sentBy(mod, planned);
	const tools = new Map(sent.flatMap(({ content }) => [...content]).map(({ id, name }) => [id, name]));
	const kindOf = (row: Row): string => {
		if (isDigest(row)) return KINDS.digest;
		if (row.kind === "result") return KINDS.resultsOf(String(tools.get(callsOf(row)[0])));
		return row.role === "assistant" ? KINDS.reply : row.kind === "prompt" ? KINDS.user : KINDS.other;
	};
	const sizes = sent.map((row): Size => [kindOf(row), countMessage(row, { format: FORMAT })]);
	return describeStatus({
		mode,
		isShadow: mod.settings.isShadow,
		sizes: [[KINDS.system, plan.overheadTokens], ...sizes],
		window: plan.profile.contextWindow,
		scale: plan.effect.scale ?? undefined,
		setAside: mode === "off" ? "nothing more" : lacksRecall ? NO_RECALL : describeSetAside(plan.report),
		saved: { ...mod.meter.saved, batches: mod.meter.batches, period: "in this run" },
	});
}

function digest(mod: Mod, planned: Planned): string {
	const { head, history, held } = planned.view;
	const whole = new Set([...history, ...held.flatMap(({ row, original }) => (original ? [row] : []))]);
	const isStub = (row: Row) => row.kind === "result" && !whole.has(row);
	const standIns = sentBy(mod, planned).filter((row) => isDigest(row) || isStub(row));
	const summaries = head.filter((row) => row.kind === "summary" || isRecordRow(row));
	const texts = [...summaries, ...standIns].map(({ content }) => textIn(content));
	return describeDigest(texts, countTokens(texts.join("\n")));
}

async function fold(mod: Mod, host: Host): Promise<string> {
	if (mod.settings.isShadow) return NO_FOLD_IN_SHADOW;
	const before = await mod.plan(host);
	if (before.mode === "off") return NO_FOLD_WHILE_OFF;
	if (before.lacksRecall) return `secateur: ${NO_RECALL}: ${ALLOW_RECALL}`;
	const last = before.view.history.findLast(({ role }) => role === "assistant")?.uuid;
	if (!last) return NOTHING_TO_FOLD;
	const { effect, profile, overheadTokens } = (await mod.plan(host, [last])).plan;
	// The host sets no breakpoint in the digest, so the earlier chapters are cached anew too.
	const outcome = describeFold(before.plan, { profile, effect: { ...effect, unchangedTokens: overheadTokens } });
	if (!outcome) return NOTHING_TO_FOLD;
	await mod.storeFold(host, last);
	mod.hasFoldToMake = true;
	return outcome;
}
