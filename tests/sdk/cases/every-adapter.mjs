// What must hold in each of the four adapters.

import assert from "node:assert/strict";
import { AsyncLocalStorage } from "node:async_hooks";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { hosts } from "../support/hosts.mjs";
import { readLog } from "../support/long-task.mjs";
import { startServer, valuesOf } from "../support/wire.mjs";

const eager = { preset: "lean", protect: { recentTokens: 1000 }, limits: { tokens: 6000 } };
const ask = (content) => ({ messages: [{ role: "user", content }] });
const says = (text) => ({ id: "said", text, calls: [] });
const calls = (id, name, args) => ({ id, calls: [{ name, args }] });

/** Reads `logs` logs, makes the recall that `recallOf` gives, and says what came back. Its ids are the same for all. */
const reader = (logs, recallOf) => (seen) => {
	const last = seen.calls.at(-1);
	if (seen.texts.at(-1).includes("handover note")) return says(`I work for ${seen.texts[0]}`);
	if (last?.name === "recall_history") return says(seen.texts.at(-1));
	const next = Number(last?.args.path.match(/\d+/) ?? 0) + 1;
	if (next > logs) return calls("recall", "recall_history", recallOf(seen));
	return calls(`read${next}`, "read_file", { path: `run-${next}.log` });
};

for (const [name, host] of Object.entries(hosts)) {
	test(`${name}: users with equal openings and call ids see only their own text, while others abort`, async (t) => {
		t.mock.method(console, "error", () => {});
		const { url, exchanges } = await startServer(reader(12, () => ({ query: "voucher" })));
		const current = new AsyncLocalStorage();
		// All but the system prompt is the same for every user until the ninth log, which is after the first note.
		const read = ({ path }) =>
			`${readLog(path)}${path === "run-9.log" ? `\nvoucher of ${current.getStore().user}` : ""}`;
		/** Replies overtake each other, and a third of the runs end between asking for a recall and running it. */
		const fetch = async (...request) => {
			const { number, controller } = current.getStore();
			const body = await (await globalThis.fetch(...request)).text();
			await sleep((number * 7) % 5);
			if (number % 3 === 0 && body.includes("recall_history")) controller.abort();
			return new Response(body, { headers: { "content-type": "application/json" } });
		};
		const run = host(url, { ...eager, notes: true }, { read, fetch });
		const converse = (number) => {
			const [user, controller] = [`user-${number}`, new AbortController()];
			const given = { system: user, ...ask("Read the logs."), signal: controller.signal };
			return current.run({ user, number, controller }, () => run(given)).catch(() => "aborted");
		};
		// The second wave meets whatever the first has left behind.
		const answers = [];
		for (const wave of [
			[0, 1, 2, 3, 4],
			[5, 6, 7, 8],
		])
			answers.push(...(await Promise.all(wave.map(converse))));

		for (const [number, answer] of answers.entries()) {
			assert.equal(answer.includes(`voucher of user-${number}`), number % 3 !== 0, answer);
		}
		for (const { source } of exchanges) assert.equal(new Set(source.match(/user-\d/g)).size, 1);
		const noted = exchanges.flatMap(({ source }) => source.match(/I work for user-\d/) ?? []);
		assert.equal(new Set(noted).size, answers.length, "each got a note of their own");
	});

	const idOfFirst = ({ texts }) => ({
		id: texts
			.join()
			.split("run-1.log")[1]
			.match(/r\d{12}/)[0],
	});
	for (const [by, recallOf] of Object.entries({ id: idOfFirst, query: () => ({ query: "card" }) })) {
		test(`${name}: a recall by ${by} gives the history as the host masked it`, async () => {
			const { url, exchanges } = await startServer(reader(10, recallOf));
			const read = ({ path }) => `${path === "run-1.log" ? "card 4242-4242\n" : ""}${readLog(path)}`;
			// This mask would not catch the number in a search's quotation, or in a page of the original.
			const mask = (json) => json.replaceAll(/"(Refund my )?card 4242-4242(?=\\n\[1\.0\]|\.")/g, '"$1card [hidden]');
			const answer = await host(url, eager, { read, mask })(ask("Refund my card 4242-4242."));
			assert.match(answer, /card \[hidden\]\n(> )?\[1\.0\]/);
			assert.ok(exchanges.every(({ source }) => !source.includes("4242-4242")));
		});
	}

	test(`${name}: a history whose start slides is warned of, and one that grows is not`, async (t) => {
		const warn = t.mock.method(console, "warn", () => {});
		const { url } = await startServer(() => says("Yes."));
		const warnedTurns = async (kept) => {
			const warned = [];
			const run = host(url, { onReport: ({ warnings }) => warned.push(warnings[0]?.code) }, {});
			const chat = Array.from({ length: 11 }, (_, at) => ({
				role: at % 2 ? "assistant" : "user",
				id: `message-${at}`,
				content: `${name} keeps ${kept}: turn ${at}`,
			}));
			for (const end of [3, 5, 7, 9, 11]) await run({ system: "Chat.", messages: chat.slice(0, end).slice(-kept) });
			return warned.map((code) => code === "sliding-window");
		};
		assert.deepEqual([await warnedTurns(99), warn.mock.callCount()], [[false, false, false, false, false], 0]);
		assert.deepEqual([await warnedTurns(7), warn.mock.callCount()], [[false, false, false, true, true], 1]);
	});

	test(`${name}: a request leaves room for its own cap on the reply`, async () => {
		const { url } = await startServer(reader(10, () => ({ query: "run" })));
		const largest = async (maxTokens) => {
			const sizes = [];
			const options = { model: { contextWindow: 32_000 }, onReport: ({ tokensAfter }) => sizes.push(tokensAfter) };
			await host(url, options, { read: ({ path }) => readLog(path), maxTokens })(ask("Read the logs."));
			return Math.max(...sizes);
		};
		assert.deepEqual([(await largest(100)) > 6000, (await largest(26_000)) > 6000], [true, false]);
	});

	test(`${name}: the caller's own policy reaches the wire, and a recall says where it came from`, async () => {
		const { url, exchanges } = await startServer(reader(4, () => ({ query: "needle" })));
		const [reasons, recalls] = [[], []];
		const options = {
			tools: { read_file: { outcome: ({ args, text }) => `${args.path} has ${text.length} characters` } },
			sections: { ticket: "A-17" },
			foldBefore: (message) => JSON.stringify(message).includes("run-4.log"),
			onReport: ({ edits }) => reasons.push(...edits.filter(({ isNew }) => isNew).map(({ reason }) => reason)),
			onRecall: ({ hits }) => recalls.push(hits.length),
		};
		const read = ({ path }) => `${path === "run-2.log" ? "needle\n" : ""}${readLog(path)}`;
		await host(url, options, { read })(ask("Read the logs."));
		assert.deepEqual([reasons, recalls], [["requested"], [1]]);
		assert.match(exchanges.at(-1).source, /run-1.log has \d+ characters r\d{12}.*A-17<\/app-section>/);
	});

	test(`${name}: a policy that throws is logged once, and pruning goes on without it`, async (t) => {
		const warn = t.mock.method(console, "warn", () => {});
		const { url, exchanges } = await startServer(reader(10, () => ({ query: "run" })));
		const fail = () => assert.fail("my own fault");
		const options = { ...eager, onReport() {}, tools: { read_file: { outcome: fail } }, foldBefore: fail };
		await host(url, options, { read: ({ path }) => readLog(path) })(ask("Read the logs."));
		assert.match(exchanges.at(-1).source, /<session-digest/);
		assert.equal(warn.mock.callCount(), 1);
		assert.match(warn.mock.calls[0].arguments.join(), /`foldBefore` threw for message 0: my own fault/);
	});

	test(`${name}: where nobody reads the reports, a warning is logged once`, async (t) => {
		const warn = t.mock.method(console, "warn", () => {});
		const { url } = await startServer(() => says("Yes."));
		const run = host(url, { limits: { tokens: 100 } }, {});
		for (const _ of [1, 2]) await run({ system: readLog("run-1.log"), ...ask("Go.") });
		assert.deepEqual(
			warn.mock.calls.map(({ arguments: [what] }) => what),
			["secateur: over-limit:"],
		);
	});

	if (name === "the AI SDK") continue;
	test(`${name}: unasked, the recall tool does not go to an agent that has no tools or must call one`, async () => {
		const offered = async (options, settings) => {
			const { url, exchanges } = await startServer(() => says("Yes."));
			await host(url, options, settings)(ask("Go."));
			return valuesOf("name", exchanges[0].body.tools);
		};
		const read = () => "";
		assert.deepEqual(await offered({}, { read }), ["read_file", "recall_history"]);
		assert.deepEqual(await offered({}, {}), []);
		assert.deepEqual(await offered({}, { read, mustCall: true }), ["read_file"]);
		assert.deepEqual(await offered({ recall: true }, {}), ["recall_history"]);
	});
}
