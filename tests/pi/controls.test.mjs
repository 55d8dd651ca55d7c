import assert from "node:assert/strict";
import { test } from "node:test";
import { installedExtension, setUp, writeExtension } from "./support/agent.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, source, steps } from "./support/task.mjs";
import { carries, ledger, peak, resultIn, rewrites, sumOf, textOf } from "./support/wire.mjs";

test("/secateur reports, and switches for the session", async (t) => {
	const machine = await setUp(t, { reply: inOrder(steps(0, 90), DONE, DONE, DONE, DONE) });
	const { requests } = machine.server;
	const agent = await machine.start();
	assert.match(await agent.command("/secateur"), /Set aside {2}nothing yet\nSaved {6}nothing yet/);
	assert.equal(agent.footer(), "secateur 0%");
	await agent.prompt(REQUEST);
	const pruned = requests.at(-1);
	const footer = agent.footer();

	const report = await agent.command("/secateur");
	t.diagnostic(report);
	const sent = requests.reduce((sum, { tokens }) => sum + tokens, 0);
	const hitRate = Math.round((100 * sumOf(requests, "cache_read_input_tokens")) / sent);
	assert.match(report, /^secateur: balanced\nContext {4}[\d.]+k of 200k tokens.*\n {2}read results +[\d.]+k {2}█+\n/);
	const theirs = Number(report.match(/tokens \(about ([\d.]+)k as the provider counts\)/)[1]) * 1000;
	assert.ok(Math.abs(theirs / pruned.tokens - 1) < 0.03, `${theirs} against ${pruned.tokens}`);
	assert.match(report, /\n {2}digest +[\d.]+k?/);
	assert.match(report, /Set aside {2}[\d.]+k tokens: \d+ messages folded/);
	assert.match(report, /Saved {6}[\d.]+[kM] input tokens by \d+ batch(es)?, about \$\d/);
	assert.ok(report.endsWith(`Cache      ${hitRate}% hit rate over 91 requests, as the provider reported`));

	assert.equal(await agent.command("/secateur off"), "secateur is off for this session.");
	assert.equal(agent.footer(), "secateur off");
	await agent.prompt("And unpruned?");
	assert.deepEqual(resultIn(requests.at(-1), "toolu_step0"), [source(0)]);
	const share = 100 * (1 - pruned.tokens / requests.at(-1).tokens);
	assert.ok(Math.abs(Number(footer.match(/^secateur -(\d+)%$/)[1]) - share) < 5, `${footer} against ${share}`);

	await agent.command("/secateur lean");
	await agent.command("/secateur \u001b[2Jshort");
	await agent.stop({
		warnings: [/^secateur: " \[2Jshort" is not one of digest, fold, careful, balanced, lean, off, pin, unpin, help$/],
	});
	const resumed = await machine.start({ resume: true });
	await resumed.prompt("And lean?");
	assert.match(await resumed.command("/secateur"), /^secateur: lean\n/);
	await resumed.stop();
	assert.ok(requests.at(-1).tokens < pruned.tokens);
	assert.deepEqual(ledger(machine.entries(), "secateur_mode"), [
		{ version: 1, mode: "off" },
		{ version: 1, mode: "lean" },
	]);
});

test("/secateur digest shows what the model is sent, each fold is told of once, and the words are plain", async (t) => {
	const name = "fetch_the_whole_quarterly_report";
	const longNamed = await writeExtension(`export default (pi) => pi.registerTool({
		name: "${name}", label: "Fetch", description: "Fetches it", parameters: { type: "object", properties: {} },
		execute: async () => ({ content: [{ type: "text", text: "Sales rose. ".repeat(200) }] }),
	});`);
	const work = inOrder(steps(0, 90));
	const ending = inOrder({ call: name }, DONE);
	const reply = (request) => (textOf(request).includes("<session-digest") ? ending : work)(request);
	// With writes this dear, the fold has not paid by the end of the run.
	const model = { cost: { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 15 } };
	const machine = await setUp(t, { model, reply });
	const agent = await machine.start({ extensions: [longNamed, await installedExtension()] });
	assert.match(await agent.command("/secateur digest"), /there is no digest/);
	await agent.prompt(`Clearing \u001b[2J the screen. ${REQUEST}`);
	const { requests } = machine.server;
	const lines = agent.notices().slice(1);
	assert.equal(lines.length, rewrites(requests).length);
	assert.match(lines[0], /^secateur: \d+ messages folded, [\d.]+k → [\d.]+k tokens\. See \/secateur digest$/);

	const [chapter, closing] = (await agent.command("/secateur digest")).split(/\n\n(?=secateur:)/);
	assert.match(chapter, /^<session-digest.*Clearing {2}\[2J the screen.*<\/session-digest>$/s);
	assert.ok(carries(requests.at(-1), chapter.replace(" [2J", "\u001b[2J")));
	assert.match(closing, /the model sees the [\d.]+k? tokens above in place of the past/);

	const status = await agent.command("/secateur");
	assert.match(status, /\n {2}fetch_the_whole_… results /);
	assert.match(status, /\nSaved {6}[\d.]+k input tokens by 1 batch\nCost {7}about \$0\.\d\d more than without pruning/);
	assert.match(status, /Batches pay off later/);
	const help = await agent.command("/secateur help");
	for (const word of ["digest", "fold", "pin", "unpin", "careful", "balanced", "lean", "off"]) {
		assert.match(help, new RegExp(`\n  /secateur ${word} .*\\w`));
	}
	await agent.stop();
});

test("past the window, a loss is not promised to pay off", async (t) => {
	// With reads this cheap, the batches that the limit forces cost more than they save.
	const model = { cost: { input: 3, output: 15, cacheRead: 0.03, cacheWrite: 15 } };
	const settings = { secateur: { limits: { tokens: 12_000 } } };
	const machine = await setUp(t, { window: 40_000, model, settings, reply: inOrder(steps(0, 60), DONE) });
	const agent = await machine.start();
	await agent.prompt(REQUEST);
	const status = await agent.command("/secateur");
	assert.match(status, /\nCost {7}about \$0\.\d\d more than with a cheap summary at each full window\n/);
	await agent.stop();
});

test("the protect and limits settings hold", async (t) => {
	const secateur = { limits: { tokens: 20_000 }, protect: { tools: ["bash"] } };
	const kept = { id: "toolu_kept", call: "bash", input: { command: "cat src/module199.txt" } };
	const machine = await setUp(t, { settings: { secateur }, reply: inOrder(kept, steps(0, 40), DONE) });
	const agent = await machine.start();
	await agent.prompt(REQUEST);
	await agent.stop();
	const { requests } = machine.server;
	assert.ok(peak(requests) < 22_000);
	assert.equal(resultIn(requests.at(-1), "toolu_step0"), undefined);
	assert.equal(resultIn(requests.at(-1), "toolu_kept")[0].trim(), source(199).trim());
});

for (const [secateur, notice] of [
	["lean", /"secateur" must be an object, not "lean"/],
	[{ presets: "lean", limits: { tokens: -1 } }, /"presets" is not a setting.*; .*limits\.tokens/],
]) {
	test(`the settings ${JSON.stringify(secateur)} give one notice`, async (t) => {
		const machine = await setUp(t, { settings: { secateur }, reply: inOrder(steps(0, 2), DONE) });
		const agent = await machine.start();
		assert.equal(await agent.prompt(REQUEST), DONE.text);
		assert.match(await agent.command("/secateur"), /^secateur: balanced\n/);
		await agent.stop({ warnings: [notice] });
	});
}

test("no text points to the recall tool when the user has left it out", async (t) => {
	const settings = { secateur: { limits: { tokens: 15_000 } } };
	const machine = await setUp(t, { settings, reply: inOrder(steps(0, 20), DONE) });
	const agent = await machine.start({ args: ["--tools", "read,write"] });
	await agent.prompt(REQUEST);
	await agent.stop();
	const last = machine.server.requests.at(-1);
	assert.match(textOf(last), /<session-digest/);
	assert.doesNotMatch(JSON.stringify(last.body), /recall_history/);
});
