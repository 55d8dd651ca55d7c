import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installedExtension, setUp, writeExtension } from "./support/agent.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, source, sourcePath, steps } from "./support/task.mjs";
import { carries, ledger, refusals, resultIn } from "./support/wire.mjs";

const settings = { secateur: { limits: { tokens: 25_000 } }, compaction: { keepRecentTokens: 4_000 } };
const read = (id, input) => ({ id, call: "read", input });

test("a pinned file stays as the model last saw it, through folds, /compact and a resume", async (t) => {
	const path = sourcePath(199);
	const changed = source(199).replaceAll("check(", "verify(");
	const reply = inOrder(
		read("toolu_old", { path }),
		steps(0, 25),
		DONE,
		() => read("toolu_new", { path: join(machine.cwd, path) }),
		steps(25, 50),
		Array(4).fill(DONE),
	);
	const machine = await setUp(t, { settings, reply });
	const { requests } = machine.server;
	const agent = await machine.start();
	assert.equal(
		await agent.command(`/secateur pin @./${path}`),
		`secateur: pinned the file ${path}. It stays whole once the model has read it.`,
	);
	assert.match(await agent.command(`/secateur pin ${path}`), /is already pinned/);
	await agent.prompt(REQUEST);
	assert.deepEqual(resultIn(requests.at(-1), "toolu_old"), [source(199)]);
	assert.equal(resultIn(requests.at(-1), "toolu_step0"), undefined);

	writeFileSync(join(machine.cwd, path), changed);
	await agent.prompt("Read it again, and go on.");
	assert.deepEqual(resultIn(requests.at(-1), "toolu_new"), [changed]);
	assert.equal(resultIn(requests.at(-1), "toolu_old"), undefined);
	assert.ok((await agent.send({ type: "compact" })).success);
	await agent.stop();

	const resumed = await machine.start({ resume: true });
	assert.match(await resumed.command("/secateur"), new RegExp(`\nPinned {5}the file ${path}\n`));
	await resumed.prompt("Is it still there?");
	assert.ok(carries(requests.at(-1), changed.trim()));
	assert.equal(await resumed.command(`/secateur unpin ${path}`), `secateur: unpinned the file ${path}.`);
	await resumed.prompt("And now?");
	await resumed.stop();
	assert.ok(!carries(requests.at(-1), changed.trim()));
	assert.deepEqual(refusals(machine.server), []);
	assert.deepEqual(ledger(machine.entries(), "secateur_pins"), [
		{ version: 1, pins: [{ kind: "file", name: path }] },
		{ version: 1, pins: [] },
	]);
});

test("a file is pinned however pi lets the model write its path", async (t) => {
	const reads = [read("toolu_home", { path: "~/spec.txt" }), read("toolu_at", { path: `@${sourcePath(199)}` })];
	const machine = await setUp(t, { settings, reply: inOrder(reads, steps(0, 25), DONE) });
	writeFileSync(join(machine.env.HOME, "spec.txt"), source(198));
	const agent = await machine.start();
	for (const path of ["~/spec.txt", sourcePath(199)]) await agent.command(`/secateur pin ${path}`);
	await agent.prompt(REQUEST);
	await agent.stop();
	const kept = ["toolu_home", "toolu_at", "toolu_step0"].map((id) => resultIn(machine.server.requests.at(-1), id));
	assert.deepEqual(kept, [[source(198)], [source(199)], undefined]);
});

test("a pin brings back a skill, an answer and a written file that were set aside", async (t) => {
	const sentences = (topic, count) =>
		Array.from({ length: count }, (_, n) => `Step ${n} of the ${topic} is done by hand.`).join("\n");
	// Each is too long for its room in a digest under this limit.
	const [skill, answer, written] = [sentences("release", 260), sentences("design", 400), sentences("script", 40)];
	const write = { call: "write", input: { path: "out.txt", content: written } };
	const reply = inOrder(write, { text: answer }, steps(0, 40), DONE, DONE, DONE);
	const machine = await setUp(t, { settings, reply });
	mkdirSync(join(machine.agentFolder, "skills/release"), { recursive: true });
	writeFileSync(
		join(machine.agentFolder, "skills/release/SKILL.md"),
		`---\nname: release\ndescription: Ships\n---\n${skill}`,
	);
	const agent = await machine.start();
	await agent.prompt("/skill:release Plan it.");
	await agent.prompt(REQUEST);
	const held = () => [skill, written].map((text) => carries(machine.server.requests.at(-1), text));
	assert.deepEqual(held(), [false, false]);

	assert.match(
		await agent.command("/secateur pin release"),
		/pinned the skill release\. Its [\d.]+k tokens stay whole/,
	);
	await agent.command("/secateur pin out.txt");
	const named = 'the message "Step 0 of the design is done by hand. Step 1 of…"';
	assert.ok((await agent.command('/secateur pin "step 399 of the design"')).includes(named));
	await agent.prompt("Ship it.");
	assert.deepEqual(held(), [true, true]);
	assert.ok(carries(machine.server.requests.at(-1), answer));

	assert.match(await agent.command("/secateur unpin"), /pinned now: the skill release, the file out.txt, the message/);
	assert.equal(await agent.command("/secateur unpin step 399"), `secateur: unpinned ${named}.`);
	await agent.command("/secateur unpin all");
	await agent.prompt("Is that all?");
	assert.deepEqual(held(), [false, false]);
	for (const bad of ["pin src", "pin no/such\u001b[2J.txt"]) await agent.command(`/secateur ${bad}`);
	await agent.stop({ warnings: [/src is a folder/, /no file, skill or message matches "no\/such \[2J\.txt"/] });
	assert.deepEqual(refusals(machine.server), []);
});

test("a move in the tree keeps the preset and the pins, after a resume too", async (t) => {
	const mover = await writeExtension(`export default (pi) => pi.registerCommand("back", {
		async handler(_args, ctx) {
			await ctx.navigateTree(ctx.sessionManager.getBranch().find(({ message }) => message?.role === "assistant").id);
			ctx.ui.notify("moved", "info");
		},
	});`);
	const machine = await setUp(t, { reply: () => DONE });
	const agent = await machine.start({ extensions: [mover, await installedExtension()] });
	for (const prompt of ["One.", "Two."]) await agent.prompt(prompt);
	await agent.command("/secateur lean");
	await agent.command(`/secateur pin ${sourcePath(1)}`);
	await agent.command("/back");
	const chosen = /^secateur: lean\n[\s\S]*Pinned {5}the file src\/module001/;
	assert.match(await agent.command("/secateur"), chosen);
	await agent.prompt("Three.");
	await agent.stop();
	assert.ok(!carries(machine.server.requests.at(-1), "Two."));
	const resumed = await machine.start({ resume: true });
	assert.match(await resumed.command("/secateur"), chosen);
	await resumed.stop();
});
