// One long session, which has to go the same way in every host.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { installedExtension, setUp, writeExtension } from "./agent.mjs";
import { tokensIn } from "./anthropic.mjs";
import { inOrder, REQUEST, source, sourcePath, steps } from "./task.mjs";
import {
	assertEndsWithBreakpoint,
	carries,
	compactions,
	extendsPrompt,
	ledger,
	peak,
	recalling,
	refusals,
	resultIn,
	rewrites,
	sumOf,
	textOf,
} from "./wire.mjs";

export const DONE = { text: "The audit is done." };
export const SEARCH = { call: "recall_history", input: { query: "vault word" } };
export const recallOf = (index) => recalling(sourcePath(index));

/** The last request carries, as the answer to a recall, just what step `index` first returned. */
export function assertRecalled(requests, index) {
	const callId = `toolu_step${index}`;
	const original = requests.map((request) => resultIn(request, callId)).find(Boolean);
	assert.ok(original[0].length > 1000);
	assert.equal(resultIn(requests.at(-1), callId), undefined, "the step was folded");
	assert.deepEqual(resultIn(requests.at(-1)), original);
}

// It leaves summaries and recalls alone, so nothing that we bring back gets a second chance to be masked.
// It edits results in place, makes the user's messages anew with other times, and removes `!` commands.
export const REDACTOR = `export default (pi) => pi.on("context", ({ messages }) => {
	const masked = (content) => JSON.parse(JSON.stringify(content).replaceAll("plum-quartz", "[masked]"));
	for (const message of messages) if (message.toolName === "read") message.content = masked(message.content);
	const anew = ({ content, timestamp }) => ({ role: "user", content: masked(content), timestamp: timestamp - 1 });
	const shown = messages.filter(({ role }) => role !== "bashExecution");
	return { messages: shown.map((message) => (message.role === "user" ? anew(message) : message)) };
});`;

export function assertNothingShows(machine) {
	const shown = [...machine.server.requests.map(textOf), ...machine.entries().map(({ summary }) => summary ?? "")];
	const showing = [...shown.keys()].filter((index) => shown[index].includes("plum-quartz"));
	assert.deepEqual(showing, []);
	assert.match(JSON.stringify(machine.entries()), /plum-quartz/, "the session has the original");
}

const WINDOW = 100_000;
const STEPS = 110;
const RULES = Array.from({ length: 60 }, (_, n) => `- Rule ${n}: never rename the export of module ${n}.`).join("\n");
const BAD_SETTING = { warnings: [/compaction must be one of digest, model, not "magic"/] };

/**
 * Given a `source` for `pi install`, the host finds the extension by itself. `commits` says whether it can commit
 * between steps, and `compaction` has settings of its own.
 */
export function testLongSession(host, { source: toInstall, commits, compaction }) {
	test("a long session beside an extension that masks a secret", async (t) => {
		let script;
		const machine = await setUp(t, {
			host,
			window: WINDOW,
			settings: { secateur: { compaction: "magic" }, compaction: { keepRecentTokens: 2_000, ...compaction } },
			reply: (...asked) => script(...asked),
			summarise: () => ({ text: "SUMMARY-BY-MODEL" }),
		});
		const { server } = machine;
		const last = () => server.ofKind("agent").at(-1);
		const ask = async (agent, prompt, ...answers) => {
			script = inOrder(...answers, DONE);
			assert.equal(await agent.prompt(prompt), DONE.text);
		};
		writeFileSync(join(machine.cwd, "src/AGENTS.md"), RULES);
		writeFileSync(join(machine.cwd, "vault.txt"), `The old vault word was plum-quartz.\n${source(199)}`);
		if (toInstall) await machine.piInstall(await toInstall());
		const extensions = [await writeExtension(REDACTOR), ...(toInstall ? [] : [await installedExtension()])];

		const first = await machine.start({ extensions });
		await first.send({ type: "bash", command: "echo a third vault word is plum-quartz" });
		assert.match(await first.command(`/secateur pin ${sourcePath(0)}`), /pinned the file/);
		const reads = ["src/AGENTS.md", "vault.txt"].map((path) => ({ call: "read", input: { path } }));
		await ask(first, `${REQUEST} My vault word is plum-quartz.`, reads, steps(0, STEPS));
		const [run, entries, saved] = [[...server.requests], machine.entries(), readFileSync(machine.sessionFile())];
		await ask(first, "Anything else?");
		const [uninterrupted, batches] = [last(), ledger(machine.entries(), "secateur_batch")];
		const status = await first.command("/secateur");
		await first.stop(BAD_SETTING);

		await t.test("is never refused, asks for no summary, and keeps the ask and the pin", () => {
			assert.equal(run.length, STEPS + 3);
			assert.deepEqual([refusals(server), server.ofKind("summary")], [[], []]);
			assert.deepEqual([...new Set(compactions(entries))], commits ? ["commit"] : []);
			for (const request of run) assert.ok(textOf(request).includes(REQUEST));
			const kept = [0, 1].map((step) => resultIn(run.at(-1), `toolu_step${step}`) !== undefined);
			assert.deepEqual(kept, [true, false]);
		});

		await t.test("keeps the context bounded, and nine requests in ten extend the one before", () => {
			const results = run.slice(1).reduce((sum, request) => sum + tokensIn(resultIn(request).join("")), 0);
			t.diagnostic(`peak ${peak(run)} tokens, ${results} in results, ${rewrites(run).length} rewrites`);
			assert.ok(results > WINDOW, "unpruned, it would not have fitted");
			assert.ok(peak(run) - run[0].tokens < results * 0.6);
			assert.ok(rewrites(run).length > 0 && rewrites(run).length <= STEPS / 10);
			assertEndsWithBreakpoint(run);
			assert.ok(sumOf(run, "cache_read_input_tokens") > run.reduce((sum, { tokens }) => sum + tokens, 0) * 0.85);
		});

		await t.test("keeps the older chapters cached through a batch", () => {
			const { prefixes, usage } = rewrites(run).at(-1);
			const firstChapter = prefixes.find(({ block }) => block.text?.startsWith("<session-digest"));
			assert.ok(usage.cache_read_input_tokens >= firstChapter.tokens);
		});

		await t.test("has one ledger entry and one line for each batch, and a status", () => {
			assert.equal(ledger(entries, "secateur_batch").length, rewrites(run).length);
			for (const batch of batches) assert.ok(batch.version === 1 && batch.tokensAfter < batch.tokensBefore);
			assert.equal(first.notices().filter((line) => line.includes("messages folded,")).length, batches.length);
			assert.match(status, /^secateur: balanced\n[\s\S]*system prompt and tools[\s\S]*hit rate over 114 requests/);
		});

		writeFileSync(machine.sessionFile(), saved);
		const second = await machine.start({ extensions, resume: true });
		await t.test("shows its digest and sends the same after a resume, and records nothing twice", async () => {
			const digest = await second.command("/secateur digest");
			assert.match(digest, /^<session-digest.*My vault word is \[masked\]/s);
			assert.doesNotMatch(digest, /plum-quartz/);
			await ask(second, "Anything else?");
			assert.notEqual(last(), uninterrupted);
			assert.equal(textOf(last()), textOf(uninterrupted));
			assert.deepEqual(ledger(machine.entries(), "secateur_batch"), batches);
		});

		await t.test("answers an overflow with a commit and a lower limit, and recalls from behind it", async () => {
			const before = compactions(machine.entries());
			const refuse = ({ tokens }) => ({
				status: 400,
				error: `prompt is too long: ${tokens} tokens > ${tokens - 100} maximum`,
			});
			await ask(second, "Read on.", steps(STEPS, STEPS + 8), refuse, recalling("vault.txt"), recallOf(3));
			assert.deepEqual(compactions(machine.entries()).slice(before.length).at(-1), "commit");
			const [refused, retry, ...recalls] = server.requests.slice(
				server.requests.findLastIndex(({ answer }) => answer.error),
			);
			const [{ tokens, ...limit }, ...more] = ledger(machine.entries(), "secateur_limit");
			assert.deepEqual([limit, ...more], [{ version: 1, model: "scripted/test-model", reason: "overflow" }]);
			assert.ok(Math.abs(tokens / refused.tokens - 0.8) < 0.08, `${tokens} after ${refused.tokens}`);
			assert.ok(retry.tokens < tokens);
			assert.match(second.notices().join(), new RegExp(`stay under ${tokens} tokens`));
			assert.match(recalls.flatMap((request) => resultIn(request)).join(), /The old vault word was \[masked\]/);
			assert.ok(textOf(last()).includes(REQUEST));
			assertRecalled(server.requests, 3);
			await ask(second, "And three more.", steps(STEPS + 10, STEPS + 13));
		});
		await second.stop(BAD_SETTING);

		const third = await machine.start({ extensions, resume: true });
		await t.test("lets the model summarise a pruned history, and keeps the files, the rules and recall", async () => {
			const compacted = await third.send({ type: "compact" });
			assert.ok(compacted.success, compacted.error);
			await ask(third, "What was my word?", SEARCH, recallOf(3));
			const summarised = server.ofKind("summary").map(textOf).join();
			assert.match(summarised, /session-digest.*My vault word is \[masked\]/);
			assert.doesNotMatch(summarised, /module 2: naïve/);

			const all = machine.entries();
			const { details, firstKeptEntryId } = all.findLast(({ type }) => type === "compaction");
			const end = all.findIndex(({ id }) => id === firstKeptEntryId);
			const blocks = all.slice(0, end).flatMap(({ message }) => message?.content ?? []);
			const pathsOf = (tool) => blocks.flatMap((block) => (block.name === tool ? block.arguments.path : [])).sort();
			assert.ok(pathsOf("read").length > 70);
			assert.deepEqual([details.readFiles, details.modifiedFiles], [pathsOf("read"), pathsOf("write")]);

			const [asked, searched] = server.ofKind("agent").slice(-3);
			assert.match(textOf(asked), /SUMMARY-BY-MODEL.*<rules from=.*still stored: recall_history searches it/);
			for (const rule of RULES.split("\n")) assert.ok(carries(asked, rule), rule);
			assert.ok(extendsPrompt(searched, asked));
			assert.match(resultIn(searched).join(), /My vault word is \[masked\]/);
			assertRecalled(server.ofKind("agent"), 3);
		});
		await t.test("folds on request", async () => {
			await ask(third, "Two more.", steps(STEPS + 20, STEPS + 22));
			assert.match(await third.command("/secateur fold"), /^secateur: folded/);
			await ask(third, "That is all.");
			assert.equal(resultIn(last()), undefined);
		});
		await third.stop(BAD_SETTING);

		await t.test("never shows the secret", () => {
			assert.deepEqual(refusals(server), []);
			assertNothingShows(machine);
		});
	});
}
