// The kinds of opencode 2's messages that the scripted server cannot bring about, given straight to the plugin's hook.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { createPlugin } from "secateur/opencode";
import { source } from "../pi/support/task.mjs";
import { temporaryFolder } from "../support/index.mjs";
import { writeFile } from "./support/opencode.mjs";

const model = { providerID: "anthropic", id: "claude-sonnet-4-5", modelID: "claude-sonnet-4-5", cost: [] };
const text = (words) => ({ type: "text", text: words });
const user = (...content) => ({ role: "user", content });

async function pluginWith(options, configured, { events = [], writeNote = async () => "None." } = {}) {
	const [hooks, tools, reports] = [{}, [], []];
	await createPlugin({ ...options, onReport: (report) => reports.push(report) }).setup({
		options: configured,
		event: { subscribe: () => events },
		model: { list: async () => ({ data: [{ ...model, limit: { context: 60_000, output: 8000 } }] }) },
		command: { transform: async () => {} },
		tool: { transform: async (edit) => edit({ add: (tool) => tools.push(tool) }) },
		session: {
			hook: async (kind, callback) => Object.assign(hooks, { [kind]: callback }),
			get: async () => ({}),
			context: async () => [],
			generate: async () => ({ text: await writeNote() }),
		},
	});
	async function send(messages, kind = "context", sessionID = "ses_1") {
		const request = { sessionID, agent: "build", model, system: [], tools: { recall_history: {} }, messages };
		await hooks[kind](request);
		return request.messages;
	}
	return { send, reports, recall: (args) => tools[0].execute(args, { sessionID: "ses_1" }) };
}

/** A reply that thinks, has the provider search, and makes two calls. */
function step(index) {
	const call = (id, name) => ({ type: "tool-call", id: `${id}${index}`, name, input: { path: `${id}${index}.txt` } });
	const resultOf = ({ id, name }, result) => ({ type: "tool-result", id, name, result });
	const [search, first, second] = [call("s", "web_search"), call("a", "read"), call("b", "read")];
	const image = { type: "file", mime: "image/png", uri: "data:image/png;base64,AAAA" };
	const content = [
		{ type: "reasoning", text: `Thought ${index}`, providerMetadata: { anthropic: { signature: `sig${index}` } } },
		{ ...search, providerExecuted: true },
		{ ...resultOf(search, { type: "json", value: [{ title: "A page" }] }), providerExecuted: true },
		first,
		second,
	];
	const results = [
		resultOf(first, { type: "content", value: [text(source(index)), image] }),
		resultOf(second, { type: "error", value: { error: { message: "Stopped" }, content: [text(source(index + 50))] } }),
	];
	return [{ role: "assistant", content }, ...results.map((result) => ({ role: "tool", content: [result] }))];
}

const stepsTo = (count) => Array.from({ length: count }, (_, index) => step(index)).flat();

test("a request that needs no edit is sent as opencode's own messages", async () => {
	const { send } = await pluginWith({});
	const history = [
		user(text("Look."), { type: "hologram", depth: 3 }),
		...step(0),
		{ role: "system", content: [{ type: "effort", effort: "high" }] },
		{
			role: "tool",
			content: [{ type: "tool-result", id: "stray", name: "read", result: { type: "text", value: "" } }],
		},
		user(text("Go on.")),
	];
	const sent = await send(history);
	assert.ok(sent !== history && sent.length === history.length && sent.every((it, at) => it === history[at]));
});

test("an edited reply keeps its thinking, its provider's result and its calls, and each result its kind", async () => {
	const { send, recall } = await pluginWith({ preset: "careful" });
	const history = [user(text("Audit.")), ...stepsTo(16)];
	const before = structuredClone(history);
	const sent = await send(history);
	assert.deepEqual(history, before);
	const at = sent.findIndex(({ content }) => content[0].result?.value.length === 1);
	const [reply, first, second] = sent.slice(at - 1);
	const index = Number(first.content[0].id.slice(1));
	assert.deepEqual(reply, step(index)[0]);
	assert.deepEqual([second.content[0].id, second.content[0].result.type], [`b${index}`, "error"]);
	const { content } = await recall({ id: first.content[0].result.value[0].text.match(/r\d{12}/)[0] });
	assert.deepEqual(content, step(index)[1].content[0].result.value);
});

test("instructions outlast a fold and an attached file does not, also in a side request", async () => {
	const { send, reports } = await pluginWith({});
	const instruction = { role: "system", content: [text("The instructions changed: never rename a module.")] };
	const file = { ...text(source(199).repeat(4)), metadata: { attachment: { name: "big.txt" } } };
	const history = [user(text("Audit."), file), ...stepsTo(30), user(text("Thanks."))];
	history.splice(4, 0, instruction, user(text("Go on.")));
	const sent = await send(history, "generate");
	assert.equal(sent[0], instruction);
	assert.ok(!JSON.stringify(sent).includes('"a0"'), "the step before it is folded");
	assert.match(sent[1].content[0].text, /big\.txt.*r\d{12}/);
	assert.ok(sent.every(({ content }) => content.length > 0 && !content.includes(file)));
	assert.deepEqual(reports[0].warnings, []);
});

test("ids and notes that the first release gave still open, and a new fold takes no note that is not its own", async () => {
	process.env.XDG_DATA_HOME = temporaryFolder();
	const withoutSearch = (message) => ({ ...message, content: message.content.filter((it) => !it.providerExecuted) });
	const history = [user(text("Audit.")), ...stepsTo(30).map(withoutSearch)];
	writeFile(
		join(process.env.XDG_DATA_HOME, "opencode/secateur-notes/n348c792fc146bf41.txt"),
		"Noted by the first release.",
	);
	const resumed = await pluginWith({ notes: { waitMs: 0 } });
	assert.match(JSON.stringify(await resumed.send(history)), /Noted by the first release/);
	assert.deepEqual((await resumed.recall({ id: "r624748028845" })).content, step(0)[1].content[0].result.value);
	assert.equal((await resumed.recall({ id: "r223908556787" })).content[0].text, `Stopped\n${source(50)}`);

	const { send } = await pluginWith({ notes: { waitMs: 0 } });
	for (let end = 1; end <= history.length; end += 3) {
		assert.doesNotMatch(JSON.stringify(await send(history.slice(0, end), "generate", "ses_2")), /Noted by/);
	}
});

test("a note that is finished after its session was deleted is not kept", async () => {
	process.env.XDG_DATA_HOME = temporaryFolder();
	const withoutSearch = (message) => ({ ...message, content: message.content.filter((it) => !it.providerExecuted) });
	const history = [user(text("Audit.")), ...stepsTo(30).map(withoutSearch)];
	for (const [sessionID, isDeleted] of [
		["ses_kept", false],
		["ses_deleted", true],
	]) {
		const [events, writing] = [new PassThrough({ objectMode: true }), []];
		async function writeNote() {
			if (isDeleted) events.write({ type: "session.deleted", data: { sessionID } });
			await sleep(100);
			return "A note.";
		}
		const notes = { waitMs: 60_000, waitUntil: (it) => writing.push(it) };
		const { send } = await pluginWith({ notes }, undefined, { events, writeNote });
		for (let end = 1; end <= history.length && writing.length === 0; end += 3) {
			await send(history.slice(0, end), "context", sessionID);
		}
		assert.equal((await Promise.all(writing)).length, 1);
		const folder = join(process.env.XDG_DATA_HOME, `opencode/secateur-notes/session-${sessionID}`);
		assert.equal(existsSync(folder), !isDeleted);
	}
});

test("the user's functions get messages in the shape of version 1, and a pinned reply keeps its results", async () => {
	const isPinned = ({ info, parts }) =>
		info.sessionID === "ses_1" &&
		parts.some(({ tool, state }) => tool === "read" && state.output?.includes("module 2:"));
	const sent = await (await pluginWith({ protect: { messages: isPinned } })).send([
		user(text("Audit.")),
		...stepsTo(30),
	]);
	const resultOf = (id) => sent.flatMap(({ content }) => content).find((it) => it.id === id && it.result)?.result;
	assert.deepEqual([resultOf("a1"), resultOf("b2")], [undefined, step(2)[2].content[0].result]);
});

test("setup does nothing when version 1 calls it", async () => {
	assert.equal(await createPlugin().setup({ options: {}, agent: {}, catalog: {} }), undefined);
});

test("an index counts a reply and its results as one message, and foldBefore folds there", async () => {
	const asked = [];
	function foldBefore({ info }, index) {
		asked[index] = info.role;
		return index === 4;
	}
	const { send, reports } = await pluginWith({ foldBefore });
	const sent = await send([user(text("Look.")), ...stepsTo(5)]);
	assert.deepEqual(asked, ["user", ...Array(5).fill("assistant")]);
	assert.deepEqual(sent.slice(-6), [...step(3), ...step(4)]);
	assert.deepEqual(new Set(reports[0].edits.map(({ reason }) => reason)), new Set(["requested"]));
	assert.doesNotMatch(JSON.stringify(sent), /Thought 2/);
});

test("options in opencode.json join those in code, and one that could do nothing is refused", async () => {
	const tools = { read: { outcome: ({ args }) => `saw ${args.path}` } };
	const inCode = { tools, sections: { first: "From code." }, foldBefore: (_, index) => index === 3 };
	const { send } = await pluginWith(inCode, { tools: { read: "read" }, sections: { second: "From JSON." } });
	const sent = JSON.stringify(await send([user(text("Look.")), ...stepsTo(3)]));
	for (const words of ["saw a0.txt", "From code.", "From JSON."]) assert.ok(sent.includes(words), words);
	await assert.rejects(pluginWith({}, { stampTimes: false }), /`stampTimes` must be left out/);
});
