import assert from "node:assert/strict";
import { test } from "node:test";
import { installedExtension, setUp, writeExtension } from "./support/agent.mjs";
import { DONE, recallOf } from "./support/scenarios.mjs";
import { inOrder, REQUEST, source, steps } from "./support/task.mjs";
import { compactions, extendsPrompt, ledger, refusals, resultIn, rewrites, textOf } from "./support/wire.mjs";

const FOLDED =
	/^secateur: folded, (\S+) → (\S+) tokens\. That frees (\S+)\. See \/secateur digest\nIt costs caching (\S+) tokens anew with the next request: (.*), earned back in \d+ requests?\.$/;
const figure = (text) => Number.parseFloat(text) * (text.endsWith("k") ? 1000 : 1);

test("/secateur fold", async (t) => {
	let script;
	const settings = { compaction: { keepRecentTokens: 2000 } };
	const machine = await setUp(t, { window: 64_000, settings, reply: (...asked) => script(...asked) });
	const { server } = machine;
	let agent = await machine.start();
	/** Gives the requests that the ask led to. */
	async function ask(prompt, ...answers) {
		const before = server.ofKind("agent").length;
		script = inOrder(...answers, DONE);
		assert.equal(await agent.prompt(prompt), DONE.text);
		assert.deepEqual(refusals(server), []);
		return server.ofKind("agent").slice(before);
	}
	const folds = () => ledger(machine.entries(), "secateur_fold");

	assert.match(await agent.command("/secateur fold"), /nothing to fold/);
	const task = await ask(REQUEST, steps(0, 8));
	assert.deepEqual(rewrites(task), [], "no fold is due by price");

	await t.test("does nothing while off", async () => {
		await agent.command("/secateur off");
		assert.match(await agent.command("/secateur fold"), /is off, so nothing was folded/);
		await agent.command("/secateur balanced");
		assert.deepEqual(folds(), []);
	});

	const said = await agent.command("/secateur fold");
	t.diagnostic(said);

	await t.test("shows at once, calls no model, and is stored once", async () => {
		assert.match(await agent.command("/secateur digest"), /^<session-digest.*module007/s);
		assert.match(await agent.command("/secateur"), /Set aside {2}[\d.]+k tokens: \d+ messages folded/);
		assert.match(agent.footer(), /^secateur -\d\d%$/);
		assert.match(await agent.command("/secateur fold"), /nothing to fold/);
		assert.deepEqual([folds(), server.requests.length], [[{ version: 1 }], task.length]);
	});

	await agent.stop();
	agent = await machine.start({ resume: true });
	const next = await ask("Now the next task.", recallOf(3));

	await t.test("survives a resume, frees and costs what it said, and loses nothing", () => {
		const [before, after, freed, recached] = said.match(FOLDED).slice(1, 5).map(figure);
		// The server counts more tokens than we do.
		const scale = task.at(-1).tokens / before;
		const isNear = (ours, theirs) => Math.abs(ours * scale - theirs) < 0.03 * task.at(-1).tokens;
		assert.ok(isNear(after, next[0].tokens) && isNear(freed, task.at(-1).tokens - next[0].tokens), said);
		assert.ok(isNear(recached, next[0].usage.cache_creation_input_tokens), said);
		assert.equal(resultIn(next[0]), undefined);
		assert.ok(textOf(next[0]).includes(REQUEST));
		assert.deepEqual([rewrites(next), resultIn(next.at(-1))], [[], [source(3)]]);
	});

	await t.test("holds in a fork from after it", async () => {
		const original = machine.sessionFile();
		const { messages } = (await agent.send({ type: "get_fork_messages" })).data;
		await agent.send({ type: "fork", entryId: messages.at(-1).entryId });
		const [first] = await ask("Now the next task.");
		assert.notEqual(machine.sessionFile(), original);
		assert.equal(textOf(first), textOf(next[0]));
	});

	await t.test("holds behind a commit", async () => {
		const requests = [];
		for (let from = 10; compactions(machine.entries()).length === 0; from += 6) {
			requests.push(...(await ask("Go on.", steps(from, from + 6))));
			await agent.command("/secateur fold");
		}
		assert.deepEqual(compactions(machine.entries()), ["commit"]);
		const [first] = await ask("Is that all?");
		assert.equal(resultIn(first), undefined);
		assert.ok(rewrites(requests).every((request) => resultIn(request) === undefined));
		const chapterOf = ({ body }) => body.messages[0].content[0].text;
		assert.equal(chapterOf(first), chapterOf(next[0]));
	});

	await t.test("holds for the steps that a summary keeps", async () => {
		await ask("And these.", steps(100, 102), { call: "bash", input: { command: "seq 500" } });
		await agent.command("/secateur fold");
		assert.ok((await agent.send({ type: "compact" })).success);
		const [first] = await ask("Thanks.");
		assert.match(textOf(first), /A summary\..*<session-digest.*seq 500/);
		assert.equal(resultIn(first), undefined);
		assert.ok(extendsPrompt((await ask("Bye."))[0], first));
	});
	await agent.stop();
});

test("a fold belongs to its branch of the tree", async (t) => {
	const mover = await writeExtension(`export default (pi) => pi.registerCommand("move", {
		async handler(id, ctx) { await ctx.navigateTree(id); ctx.ui.notify("moved", "info"); },
	});`);
	const machine = await setUp(t, { reply: inOrder(steps(0, 6), DONE, DONE, DONE, DONE) });
	const agent = await machine.start({ extensions: [mover, await installedExtension()] });
	await agent.prompt(REQUEST);
	const beforeFold = machine.entries().at(-1).id;
	await agent.command("/secateur fold");
	await agent.prompt("Next task.");
	const afterFold = machine.entries().at(-1).id;
	for (const id of [beforeFold, afterFold]) {
		await agent.command(`/move ${id}`);
		await agent.prompt("And here?");
	}
	await agent.stop();
	const [folded, unfolded, again] = machine.server.requests.slice(-3);
	assert.deepEqual([resultIn(folded), resultIn(unfolded)], [undefined, [source(5)]]);
	assert.ok(extendsPrompt(again, folded));
});
