import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp } from "./support/agent.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, source, sourcePath, steps } from "./support/task.mjs";
import { compactions, extendsPrompt, refusals, resultIn, textOf } from "./support/wire.mjs";

const WINDOW = 100_000;
const THRESHOLD = WINDOW - 16_384;
const otherModels = [
	{
		id: "small",
		contextWindow: 32_000,
		maxTokens: 4_000,
		cost: { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 },
	},
];
const switchTo = (agent, modelId) => agent.send({ type: "set_model", provider: "scripted", modelId });

/** Works on the large model, commits on the small one, comes back and switches off. */
async function afterSmallModel(t, stepCount, later, options) {
	const reply = inOrder(steps(0, stepCount), DONE, steps(190, 191), DONE, later);
	const machine = await setUp(t, { window: WINDOW, otherModels, reply, ...options });
	const agent = await machine.start();
	await agent.prompt(REQUEST);
	await switchTo(agent, "small");
	await agent.prompt("One more.");
	assert.equal(compactions(machine.entries()).at(-1), "commit");
	await switchTo(agent, "test-model");
	await agent.command("/secateur off");
	return { machine, agent, server: machine.server };
}

test("off sends the whole history if it fits, whatever a smaller model committed", async (t) => {
	const { agent, server } = await afterSmallModel(t, 30, DONE);
	await agent.prompt("And unpruned?");
	assert.match(await agent.command("/secateur"), /Set aside {2}nothing\n/);
	assert.match(await agent.command("/secateur digest"), /there is no digest/);
	await agent.stop();
	assert.doesNotMatch(textOf(server.requests.at(-1)), /session-digest/);
	assert.deepEqual(resultIn(server.requests.at(-1), "toolu_step0"), [source(0)]);
});

test("off fills the window from a history that does not fit, and pi then compacts as it would alone", async (t) => {
	const { machine, agent, server } = await afterSmallModel(t, 80, [DONE, ...steps(100, 125), DONE]);
	await agent.prompt("And unpruned?");
	const first = server.requests.at(-1);
	assert.ok(first.tokens > THRESHOLD * 0.8 && first.tokens < THRESHOLD, `${first.tokens} tokens`);
	assert.match(textOf(first), /<session-digest.*recall_history/);
	assert.ok(textOf(first).includes(REQUEST));
	assert.deepEqual(resultIn(first, "toolu_step50"), [source(50)]);
	assert.match(await agent.command("/secateur"), /Set aside {2}[\d.]+k tokens, which do not fit the window\n/);

	assert.equal(await agent.prompt("Go on."), DONE.text);
	await agent.stop();
	const beforeSummary = server.requests[server.requests.indexOf(server.ofKind("summary")[0]) - 1];
	assert.ok(beforeSummary !== first && extendsPrompt(beforeSummary, first));
	assert.deepEqual(refusals(server), []);
	const { details } = machine.entries().findLast(({ type }) => type === "compaction");
	assert.ok(details.readFiles.includes(sourcePath(0)));
});

test("off sends less once the provider has refused the real history", async (t) => {
	const tooLong = { status: 400, error: "prompt is too long: 70000 tokens > 35000 maximum" };
	const { agent, server } = await afterSmallModel(t, 30, [tooLong, DONE, DONE]);
	await agent.prompt("And unpruned?");
	const refused = server.requests.find(({ answer }) => answer === tooLong);
	assert.equal(await agent.prompt("Try again."), DONE.text);
	await agent.stop();
	assert.ok(server.requests.at(-1).tokens < refused.tokens / 2);
});

test("past savings do not change with the model", async (t) => {
	const machine = await setUp(t, { window: WINDOW, otherModels, reply: inOrder(steps(0, 70), DONE, DONE) });
	const agent = await machine.start();
	const saved = async () => (await agent.command("/secateur")).match(/^(Saved|Cost).*/gm);
	await agent.prompt(REQUEST);
	const before = await saved();
	assert.match(before.join(), /\$\d/);
	await switchTo(agent, "small");
	assert.deepEqual(await saved(), before);
	// The other model's cache is empty with or without a batch, so its batch costs nothing.
	await agent.prompt("Is that all?");
	const dollars = (rows) => Number(rows.join().match(/^Saved.*about \$([\d.]+)$/)[1]);
	assert.ok(dollars(await saved()) > dollars(before));
	await agent.stop();
});
