// The mod's entry. The host reads this code before it runs it, so each call on `$` is written out here, with the names
// of its files, variables and keys as literals.

import { load } from "../core/engine.ts";
import { recallTool } from "../core/index.ts";
import type { Preset } from "../core/types.ts";
import { isMode } from "../host/command/index.ts";
import { fieldsOf } from "../host/fields.ts";
import { NO_HISTORY } from "../host/recalled.ts";
import type { Engine, Host, On } from "./host.ts";
import { Mod } from "./mod.ts";
import { MOST_LISTED } from "./recorder.ts";
import { runCommand } from "./slash-command.ts";

let started: Promise<Mod> | undefined;

function hostOf($: Engine): Host {
	return {
		session: async () => ({ id: await $.session.id(), path: (await $.session.info()).transcriptPath }),
		model: async () => ({ id: await $.session.model(), window: (await $.session.usage()).context.window }),
		tools: async () => (await $.tool.list()).map(({ name }) => name),
		rows: () => $.session.messages({ last: MOST_LISTED }),
		stored: async () => fieldsOf((await $.state.get({ plugin: "secateur", key: "session" })).value),
		store: (stored) => $.state.set({ plugin: "secateur", key: "session" }, stored, { lasts: "transcript" }),
		// A summary is estimated locally, and sends no request.
		compaction: async () => (await $.session.usage({ breakdown: "summary" })).context.breakdown,
		threshold: async () => ({
			percent: await $.env.get("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"),
			window: await $.env.get("CLAUDE_CODE_AUTO_COMPACT_WINDOW"),
		}),
		async setThreshold({ percent, window }) {
			await Promise.all([
				$.env.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", percent),
				$.env.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", window),
			]);
		},
		compact: () => $.session.compact({}),
		exists: (path) => $.fs.exists(path),
		async readBytes(path, offset, length) {
			const { base64 } = await $.fs.read(path, { as: "bytes", offset, length });
			return (Uint8Array as unknown as { fromBase64(text: string): Uint8Array }).fromBase64(base64);
		},
		write: (path, text) => $.fs.write(path, text),
		show: (line) => $.ui.log(line),
	};
}

const presetIn = (value: unknown): Preset | undefined => (isMode(value) && value !== "off" ? value : undefined);

/** The host puts our name before each of our texts. */
const withoutName = (text: string): string =>
	text
		.replace(/^secateur: /, "")
		.replace(/^secateur is/, "pruning is")
		.replace(/^secateur /, "it ");

async function start($: Engine, options: Record<string, unknown>): Promise<Mod> {
	load(await $.wasm.compile("./secateur.wasm"));
	const totals = await $.env.get("SECATEUR_TOTALS");
	return new Mod({
		defaultPreset: presetIn(options.preset) ?? "balanced",
		launchPreset: presetIn(await $.env.get("SECATEUR_PRESET")),
		isShadow: (await $.env.get("SECATEUR_SHADOW")) === "1",
		totalsPath: totals && `${totals}/${crypto.randomUUID()}.json`,
	});
}

/** Any hook may be the first to run. */
async function inMod<T>($: Engine, options: Record<string, unknown>, work: (mod: Mod, host: Host) => T | Promise<T>) {
	started ??= start($, options);
	const [mod, host] = [await started, hostOf($)];
	return mod.guard(host, () => work(mod, host));
}

export function register(on: On, options: Record<string, unknown>): void {
	on("session.start", async ($, event, next) => {
		const isShadow = await inMod($, options, (mod) => mod.settings.isShadow);
		const { description, input_schema: inputSchema } = recallTool({ format: "anthropic" });
		const traits = { isDeferred: false, isReadOnly: true, isConcurrencySafe: true, title: "Recall" };
		if (!isShadow) await $.tool.register({ name: "recall_history", description, inputSchema, ...traits });
		await $.command.register({
			name: "secateur",
			description: "See and steer what the model is sent",
			argumentHint: "[digest|fold|careful|balanced|lean|off|help]",
		});
		return next(event);
	});

	on("session.append", async ($, event, next) => {
		if (event.agentId !== undefined) return next(event);
		const given = (await inMod($, options, (mod, host) => mod.beforeAppend(host, event))) ?? event;
		// Another mod may mask the row, and recall must give only what was stored.
		const stored = await next(given);
		if (stored.message) await inMod($, options, (mod, host) => mod.appended(host, { ...given, ...stored }));
		return stored;
	});

	on("session.compact", async ($, event, next) => {
		const ours = await inMod($, options, (mod, host) => mod.compact(host, event));
		if (ours) return ours;
		const result = await next(event);
		const rows = event.agentId === undefined && "messages" in result && result.messages;
		if (rows) await inMod($, options, (mod) => mod.hostCompacted(rows));
		return result;
	});

	on("turn.start", async ($, event, next) => {
		if (event.agentId === undefined) await inMod($, options, (mod, host) => mod.turnStarted(host));
		return next(event);
	});

	on("turn.step", async function* ($, event, next) {
		await inMod($, options, (mod, host) => mod.beforeRequest(host, event.agentId));
		const reply = yield* next(event);
		if (event.agentId === undefined) await inMod($, options, (mod, host) => mod.replied(host, reply.usage));
		return reply;
	});

	on("classic.PostToolBatch", async ($, event, next) => {
		if (event.agent_id !== undefined) return next(event);
		await inMod($, options, (mod, host) => mod.beforeUsersHooks(host));
		const result = await next(event);
		await inMod($, options, (mod, host) => mod.afterUsersHooks(host));
		return result;
	});

	on("turn.complete", async ($, event, next) => {
		const result = await next(event);
		if (event.agentId === undefined) await inMod($, options, (mod, host) => mod.turnEnded(host));
		return result;
	});

	on("session.state", { status: "idle" }, async ($, event, next) => {
		await inMod($, options, (mod, host) => mod.becameIdle(host));
		return next(event);
	});

	// The host would print all that a compaction keeps a second time.
	on("ui.render", { component: ["UserMessage", "AssistantMessage"] }, async ($, event, next) => {
		const isCopy = (await started)?.recorder.isCopy(event.requestId);
		return isCopy && !event.props.isExpanded ? $.ui.resolve(event).Box({}) : next(event);
	});

	on("session.end", async ($, event, next) => {
		await inMod($, options, (mod, host) => mod.stopped(host));
		return next(event);
	});

	// A subagent was never sent this conversation, so it may not recall it. A fork was, and keeps its parent's tools.
	on("tool.offer", { tool: "mcp__secateur__recall_history" }, (_, event, next) =>
		event.agentId === undefined || event.subagentType === "fork" ? next(event) : { isOffered: false },
	);

	// This hook comes before the check for permission, so the user is never asked.
	on("tool.call", { tool: "mcp__secateur__recall_history" }, async ($, event) => ({
		result: (await inMod($, options, (mod) => mod.recall(event))) ?? NO_HISTORY.text,
	}));

	on("command.run", { command: "secateur" }, async ($, { args }) => ({
		text: await inMod($, options, async (mod, host) => withoutName(await runCommand(mod, host, args))),
		isTextDisplayOnly: true,
	}));
}
