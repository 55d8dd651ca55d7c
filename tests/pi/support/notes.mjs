// Notes, in every host.
import assert from "node:assert/strict";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { installedExtension, setUp, writeExtension } from "./agent.mjs";
import { asksForNote } from "./anthropic.mjs";
import { DONE } from "./scenarios.mjs";
import { inOrder, REQUEST, steps } from "./task.mjs";
import { carries, extendsPrompt, ledger, refusals, rewrites, sumOf, textOf } from "./wire.mjs";

/** The wait is long, so that a slow machine loses no note. */
export const withNotes = (notes, tokens = 25_000) => ({
	secateur: { limits: { tokens }, notes: { waitMs: 60_000, ...notes } },
});
const numbered = (_request, requests) => ({
	text: `FINDING ${requests.filter(({ kind }) => kind === "note").length}.`,
});
const notesIn = (request) => textOf(request).match(/FINDING \d+\./g) ?? [];

export async function runTask(t, { stepCount = 40, warnings, start, ...options }) {
	const reply = inOrder(steps(0, stepCount), Array(4).fill(DONE));
	const machine = await setUp(t, { settings: withNotes(), note: numbered, reply, ...options });
	const agent = await machine.start(start);
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	await agent.stop({ warnings });
	assert.deepEqual(refusals(machine.server), []);
	const [agents, notes] = ["agent", "note"].map(machine.server.ofKind);
	assert.equal(agents.length, stepCount + 1);
	return { machine, agents, notes };
}

/** In a new process, so that no note is still being written. */
async function statusOf(machine) {
	const agent = await machine.start({ resume: true });
	const status = await agent.command("/secateur");
	await agent.stop();
	return status;
}

function assertEachExtendsAnAgents(notes, agents) {
	assert.ok(notes.length > 0);
	for (const { body, usage } of notes) {
		const withoutAsking = { ...body, messages: body.messages.filter((message) => !asksForNote(message)) };
		const own = agents.find((request) => isDeepStrictEqual(request.body, withoutAsking));
		assert.ok(own, "all but the asking is an agent's request: the system prompt, the tools and thinking too");
		assert.deepEqual([usage.cache_read_input_tokens, usage.cache_creation_input_tokens], [own.tokens, 0]);
	}
}

/** `limit` has to leave room beside the host's system prompt and tools. */
export function testNotes(host, limit) {
	test("notes", async (t) => {
		const neighbour = await writeExtension(`export default (pi) => pi.on("before_provider_request", ({ payload }) => ({
		...payload, metadata: { user_id: "from-the-neighbour" },
	}));`);
		const start = { extensions: [neighbour, await installedExtension()], args: ["--thinking", "low"] };
		const { machine, agents, notes } = await runTask(t, {
			host,
			settings: withNotes({}, limit),
			stepCount: 60,
			model: { reasoning: true },
			start,
		});

		await t.test("are asked for by the agent's own request and one more message, from the warm cache", () => {
			assert.equal(agents[0].body.thinking.type, "enabled");
			assertEachExtendsAnAgents(notes, agents);
		});

		await t.test("enter at the folds, and break the cache nowhere else", () => {
			const folds = rewrites(agents);
			assert.ok(folds.length >= 3, `${folds.length} folds`);
			assert.equal(folds.length, ledger(machine.entries(), "secateur_batch").length);
			const bringsNote = (request, at) => notesIn(request).at(-1) !== notesIn(agents[Math.max(at - 1, 0)]).at(-1);
			assert.deepEqual(
				[...agents.keys()].filter((at) => bringsNote(agents[at], at)),
				folds.map((it) => agents.indexOf(it)),
			);
			assert.match(textOf(agents.at(-1)), /<model-note from=\\"a model, not the user[^>]*>FINDING/);
		});

		await t.test("are priced in /secateur", async () => {
			const status = await statusOf(machine);
			const billed = notes.slice(0, ledger(machine.entries(), "secateur_note_usage").length);
			const outputs = ledger(machine.entries(), "secateur_note_usage").reduce(
				(sum, { usage }) => sum + usage.output,
				0,
			);
			const dollars =
				(3 * sumOf(billed, "input_tokens") + 0.3 * sumOf(billed, "cache_read_input_tokens") + 15 * outputs) / 1e6;
			assert.ok(dollars > 0.01);
			assert.ok(status.includes(`Notes      ${billed.length} written, for about $${dollars.toFixed(2)}`), status);
		});

		await t.test("survive a resume and a fork, and are not written again", async () => {
			const original = machine.sessionFile();
			const batches = ledger(machine.entries(), "secateur_batch").length;
			for (const how of ["--session", "--fork"]) {
				const agent = await machine.start({ ...start, args: [...start.args, how, original] });
				await agent.prompt("Is that all?");
				await agent.stop();
				const request = machine.server.ofKind("agent").at(-1);
				for (const note of notesIn(agents.at(-1))) assert.ok(notesIn(request).includes(note), `${how}: ${note}`);
				// The new ask may bring a fold of its own. A batch without a reason would be a plan that has moved.
				const later = ledger(machine.entries(), "secateur_batch").slice(batches);
				assert.ok(
					later.length > 0 ? later.every(({ reasons }) => reasons.length > 0) : extendsPrompt(request, agents.at(-1)),
					how,
				);
			}
			assert.notEqual(machine.sessionFile(), original);
			const keys = ledger(machine.entries(), "secateur_note").map(({ key }) => key);
			assert.equal(new Set(keys).size, keys.length);
		});
	});

	test("another model writes the notes if one is named, at its own prices", async (t) => {
		const otherModels = [{ id: "vendor/writer", cost: { input: 100, output: 0, cacheRead: 0, cacheWrite: 0 } }];
		const settings = withNotes({ model: "scripted/vendor/writer" }, limit);
		const { machine, agents, notes } = await runTask(t, { host, stepCount: 20, otherModels, settings });
		assert.ok(notesIn(agents.at(-1)).length > 0);
		assert.ok(notes.every((request) => request.body.model === "vendor/writer" && carries(request, REQUEST)));
		const toolNames = ({ body }) => body.tools.map(({ name }) => name);
		for (const name of toolNames(agents[0])) assert.ok(toolNames(notes[0]).includes(name), name);
		assert.ok(notes[0].body.system.length > 0);
		const billed = notes.slice(0, ledger(machine.entries(), "secateur_note_usage").length);
		const status = await statusOf(machine);
		assert.ok(status.includes(`for about $${(sumOf(billed, "input_tokens") / 1e4).toFixed(2)}`), status);
	});
}
