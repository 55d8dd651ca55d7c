// Beside other extensions that change the history. The long session has one that masks a secret throughout.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exec } from "../support/index.mjs";
import { installedExtension, installedProject, setUp, writeExtension } from "./support/agent.mjs";
import { assertNothingShows, DONE, REDACTOR, SEARCH } from "./support/scenarios.mjs";
import { inOrder, REQUEST, steps } from "./support/task.mjs";
import { compactions, resultIn, textOf } from "./support/wire.mjs";

test("a history from before the extension is not committed until the hooks have seen it", async (t) => {
	const machine = await setUp(t, { reply: inOrder(steps(0, 22), DONE, SEARCH, DONE) });
	const redactor = await writeExtension(REDACTOR);
	const bare = await machine.start({ extensions: [redactor] });
	await bare.prompt(`${REQUEST} My vault word is plum-quartz.`);
	await bare.stop();

	// pi now finds the history over its threshold before the first request.
	const compaction = { reserveTokens: 175_000, keepRecentTokens: 2_000 };
	writeFileSync(
		join(machine.agentFolder, "settings.json"),
		JSON.stringify({ compaction, enableInstallTelemetry: false }),
	);
	const agent = await machine.start({ extensions: [await installedExtension(), redactor], resume: true });
	assert.match(await agent.command("/secateur digest"), /no digest before a request/);
	assert.equal(await agent.prompt("What was my word?"), DONE.text);
	await agent.stop();
	assert.deepEqual(new Set(compactions(machine.entries())), new Set(["commit"]));
	assert.match(resultIn(machine.server.requests.at(-1)).join(), /My vault word is \[masked\]/);
	assertNothingShows(machine);
});

test("a later context_edit wins over a hook's version, also behind a commit", async (t) => {
	const editor = await writeExtension(`export default (pi) => {
		pi.on("context", ({ messages }) => {
			for (const message of messages) if (message.toolName === "read") message.content[0].text += "(checked)";
		});
		pi.on("turn_end", ({ entries, toolResults }, ctx) => {
			if (toolResults[0]?.toolCallId !== "toolu_step29") return;
			const { id } = ctx.sessionManager.getBranch().find(({ message }) => message?.toolCallId === "toolu_vault");
			const replacement = { content: "The vault word is gone." };
			return { entries: [...entries, { type: "context_edit", targetId: id, replacement }] };
		});
	};`);
	const read = { id: "toolu_vault", call: "read", input: { path: "vault.txt" } };
	const machine = await setUp(t, { window: 48_000, reply: inOrder(read, steps(0, 30), SEARCH, DONE) });
	writeFileSync(join(machine.cwd, "vault.txt"), "The vault word is plum-quartz.");
	const agent = await machine.start({ extensions: [editor, await installedExtension()] });
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	await agent.stop();
	const types = machine.entries().map(({ type }) => type);
	assert.ok(types.slice(0, types.indexOf("context_edit")).includes("compaction"));
	const last = machine.server.requests.at(-1);
	assert.match(resultIn(last).join(), /The vault word is gone/);
	assert.doesNotMatch(textOf(last), /plum-quartz/);
});

const NOTE = "Open files: none.";

for (const transient of [1, undefined]) {
	test(`pi's breakpoint moves to before another extension's note, with transient: ${transient}`, async (t) => {
		const extension = await writeExtension(`
			import { createExtension } from "secateur/pi";
			export default (pi) => {
				const note = () => ({ role: "user", content: [{ type: "text", text: "${NOTE}" }], timestamp: Date.now() });
				pi.on("context", ({ messages }) => ({ messages: [...messages, note()] }));
				createExtension({ transient: ${transient} })(pi);
			};
		`);
		const machine = await setUp(t, { reply: inOrder(steps(0, 3), DONE) });
		const agent = await machine.start({ extensions: [extension] });
		await agent.prompt(REQUEST);
		await agent.stop();
		const requests = machine.server.requests.slice(transient ? 0 : 1);
		assert.ok(requests.length >= 3);
		for (const { body } of requests) {
			const [before, note] = body.messages.flatMap(({ content }) => content).slice(-2);
			assert.deepEqual([before.cache_control?.type, note.text, note.cache_control], ["ephemeral", NOTE, undefined]);
		}
	});
}

test("a /compact before the first request shows no model what a hook would have masked", async (t) => {
	const settings = { compaction: { keepRecentTokens: 2_000 } };
	const machine = await setUp(t, { settings, reply: inOrder(steps(0, 10), DONE, SEARCH, DONE) });
	const redactor = await writeExtension(REDACTOR);
	const bare = await machine.start({ extensions: [redactor] });
	await bare.prompt(`${REQUEST} My vault word is plum-quartz.`);
	await bare.stop();

	const agent = await machine.start({ extensions: [await installedExtension(), redactor], resume: true });
	await agent.send({ type: "compact" });
	assert.match(agent.notices().at(-1), /\/compact works again after your next prompt\.\nsecateur: folded/);
	assert.equal(await agent.prompt("What was my word?"), DONE.text);
	const [first, searched] = machine.server.requests.slice(-2);
	assert.equal(resultIn(first), undefined);
	assert.match(resultIn(searched).join(), /My vault word is \[masked\]/);
	assert.ok((await agent.send({ type: "compact" })).success);
	await agent.stop();
	assert.deepEqual(compactions(machine.entries()), ["model"]);
	assertNothingShows(machine);
});

for (const [where, step] of [
	["behind a commit", 29],
	["before a commit", 0],
]) {
	test(`a context_edit ${where} does not bring back what a hook has masked`, async (t) => {
		const editor = await writeExtension(`export default (pi) => pi.on("turn_end", ({ entries, toolResults }, ctx) => {
			if (toolResults[0]?.toolCallId !== "toolu_step${step}") return;
			const { id, message } = ctx.sessionManager.getBranch().find((it) => it.message?.toolCallId === "toolu_vault");
			const replacement = { content: message.content[0].text.replace(/The vault's PIN.*/, "") };
			return { entries: [...entries, { type: "context_edit", targetId: id, replacement }] };
		});`);
		const read = { id: "toolu_vault", call: "read", input: { path: "vault.txt" } };
		const machine = await setUp(t, { window: 48_000, reply: inOrder(read, steps(0, 30), SEARCH, DONE) });
		writeFileSync(
			join(machine.cwd, "vault.txt"),
			"The vault is green.\nIts word is plum-quartz.\nThe vault's PIN is 8841.",
		);
		const agent = await machine.start({
			extensions: [editor, await writeExtension(REDACTOR), await installedExtension()],
		});
		assert.equal(await agent.prompt(REQUEST), DONE.text);
		await agent.stop();
		const types = machine.entries().map(({ type }) => type);
		assert.equal(types.indexOf("compaction") < types.indexOf("context_edit"), step > 0);
		assert.ok(types.includes("compaction"));
		const search = resultIn(machine.server.requests.at(-1)).join();
		assert.match(
			search,
			step > 0 ? /The vault is green\.\n> \[Left out/ : /The vault is green\.\n> Its word is \[masked\]/,
		);
		assert.doesNotMatch(search, /8841/);
		const command = join(await installedProject(), "node_modules/secateur/pkg/cli.js");
		const { stdout } = await exec(process.execPath, [
			command,
			"recall",
			machine.sessionFile(),
			"--query",
			"vault is green",
		]);
		assert.match(stdout, /result of read vault\.txt/);
		assert.doesNotMatch(stdout, /plum-quartz|PIN is/);
		assertNothingShows(machine);
	});
}
