// All that is sent is weighed, whether or not it is understood, and bytes are never weighed as prose.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { test } from "node:test";
import { countMessage, countTokens, prune, recall } from "secateur";
import { assistant, filler, user, work } from "./support/chat.mjs";
import { FORMER_IDS } from "./support/former-ids.mjs";

const prose = filler(5000);
const encoded = Buffer.from(prose).toString("base64");
const noise = (bytes) => createHash("shake256", { outputLength: bytes }).digest();
const png = Buffer.concat([Buffer.from("89504e470d0a1a0a0000000d494844520000011800000118", "hex"), noise(300_000)]);
const PNG_TOKENS = 100;
const range = (length) => Array.from({ length }, (_, index) => index);
const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

function assertWeighs(message, format, tokens) {
	const counted = countMessage(message, { format });
	assert.ok(counted >= tokens && counted < tokens + 60, `${counted} for ${tokens}`);
}

for (const [format, holding] of Object.entries({
	pi: (fields) => assistant([{ type: "new", ...fields }]),
	"ai-sdk": (fields) => assistant([{ type: "new", ...fields }]),
	anthropic: (fields) => user([{ type: "tool_result", tool_use_id: "a", content: [{ type: "new", ...fields }] }]),
	"openai-chat": (fields) => user([{ type: "new", ...fields }]),
	"openai-responses": (fields) => ({ type: "new", ...fields }),
	"openai-agents": (fields) => ({ type: "unknown", providerData: { type: "new", ...fields } }),
	"bedrock-converse": (fields) => assistant([{ newContent: {}, ...fields }]),
	gemini: (fields) => ({ role: "model", parts: [{ thoughtSignature: "a", ...fields }] }),
	langchain: (fields) => ({ type: "ai", content: [{ type: "new", ...fields }] }),
	items: (fields) => ({ type: "new", ...fields }),
})) {
	test(`${format}: an unknown part weighs all that it holds, and its bytes by their kind`, () => {
		assertWeighs(holding({ payload: { pages: [prose] } }), format, countTokens(prose));
		assertWeighs(holding({ source: { payload: prose } }), format, countTokens(prose));
		assertWeighs(holding({ payload: png.toString("base64") }), format, PNG_TOKENS);
		assertWeighs(holding({ payload: png }), format, PNG_TOKENS);
		assertWeighs(holding({ encryptedPage: noise(45_000).toString("base64") }), format, 10_000);
		assertWeighs(holding({ ownSignature: noise(45_000).toString("base64") }), format, 0);
	});

	test(`${format}: a marker on an unknown part weighs nothing, and a cycle in it is no error`, () => {
		const cycle = {};
		cycle.next = [cycle, cycle];
		const count = (fields) => countMessage(holding({ payload: "a", ...fields }), { format });
		assert.equal(count({ cache_control: { type: "ephemeral" } }), count({}));
		assert.equal(count({ providerOptions: { anthropic: { cacheControl: { type: "ephemeral" } } } }), count({}));
		assert.equal(count({ cycle }), count({}));
	});
}

test("the private fields of a known message are not weighed, and no message's private getter is run", () => {
	assertWeighs({ ...user("a"), details: prose }, "pi", 0);
	const lazy = { enumerable: true, get: () => assert.fail("it was read") };
	const unknown = Object.defineProperty({ role: "critic", verdict: prose }, "lazy", lazy);
	assertWeighs(unknown, "pi", countTokens(prose));
});

test("a change in place to an unknown field is seen", () => {
	const history = [user([{ type: "new", payload: "a" }])];
	assert.ok(prune(history).report.tokensBefore < 30);
	history[0].content[0].payload = prose;
	assert.ok(prune(history).report.tokensBefore > 5000);
});

const textBlock = { type: "text", text: prose };
for (const [format, name, message] of [
	["ai-sdk", "a text file", user([{ type: "file", mediaType: "text/csv", data: Buffer.from(prose) }])],
	["gemini", "a text file", { parts: [{ inlineData: { mimeType: "application/json", data: encoded } }] }],
	["openai-chat", "a text file", user([{ type: "file", file: { file_data: `data:text/plain;base64,${encoded}` } }])],
	["openai-responses", "a text file", user([{ type: "input_file", file_data: `data:text/plain;base64,${encoded}` }])],
	["langchain", "a text file", { type: "human", content: [{ type: "text-plain", data: encoded }] }],
	["anthropic", "a context", user([{ type: "document", context: prose, source: { type: "text", data: "a" } }])],
	["anthropic", "a tool's definition", { role: "system", content: [{ type: "tool_addition", tool: textBlock }] }],
	["gemini", "a hosted tool's result", { role: "model", parts: [{ toolResponse: { response: { prose } } }] }],
	["openai-responses", "added tools", { type: "additional_tools", role: "developer", tools: [{ prose }] }],
	["openai-responses", "a row of actions", { type: "computer_call", call_id: "a", actions: [textBlock] }],
	["openai-responses", "a call to approve", { type: "mcp_approval_request", id: "a", arguments: prose }],
	["openai-chat", "words outside `content`", { role: "user", message: prose }],
	[
		"langchain",
		"a hosted tool's item",
		{ type: "ai", content: "", additional_kwargs: { tool_outputs: [{ type: "mcp_call", output: prose }] } },
	],
]) {
	test(`${format}: ${name} weighs as its text`, () => assertWeighs(message, format, countTokens(prose)));
}

const jsonResult = (toolName, value) => [{ type: "tool-result", toolName, output: { type: "json", value } }];

test("bytes from a provider's own tool are no prose, but those from the caller's are", () => {
	const [image, page] = [png.toString("base64"), noise(45_000).toString("base64")];
	assertWeighs(assistant(jsonResult("draw", { result: image })), "ai-sdk", PNG_TOKENS);
	assertWeighs(assistant(jsonResult("web_search", [{ encryptedContent: page }])), "ai-sdk", 10_000);
	const plot = { type: "image", url: `data:image/png;base64,${image}` };
	assertWeighs({ type: "code_interpreter_call", outputs: [plot] }, "openai-responses", PNG_TOKENS);
	const run = { type: "code_execution_tool_result", content: { encrypted_stdout: page } };
	assertWeighs(assistant([run]), "anthropic", 10_000);
	assertWeighs({ role: "tool", content: jsonResult("dump", { page }) }, "ai-sdk", countTokens(page));
});

const byId = { type: "image", source: { type: "file", file_id: "a" } };
for (const [format, message] of [
	["anthropic", user([{ type: "document", source: { type: "content", content: [byId] } }])],
	["openai-responses", { type: "computer_call_output", output: { type: "computer_screenshot", file_id: "a" } }],
	["ai-sdk", { role: "tool", content: jsonResult("a", { output: { type: "computer_screenshot", fileId: "a" } }) }],
	["langchain", { type: "human", content: [{ type: "file", mimeType: "image/png", fileId: "a" }] }],
	["langchain", { type: "tool", content: [{ type: "input_image", file_id: "a" }] }],
]) {
	test(`${format}: an image by file id is an image`, () => {
		assertWeighs(message, format, 1568);
		const { report } = prune([message], { format, limits: { images: 0 } });
		assert.ok(!report.fits || report.edits.length > 0);
	});
}

const foreignSteps = range(20).flatMap((id) => [
	assistant([{ invoke: { id, tool: "read" } }]),
	user([{ outcome: { id, body: `needle${id} ${filler(1000)}` } }]),
]);

test("a history that is mostly unread says so, and one with a little that is unread does not", () => {
	const { report } = prune([user("Go."), ...foreignSteps]);
	assert.ok(report.tokensBefore > 20_000);
	assert.match(report.warnings.find(({ code }) => code === "unread-history").message, /from message 1 on/);
	assert.deepEqual(codesOf(prune([user("Go."), ...foreignSteps.slice(0, 6), ...work(6)]).report), []);
});

test("a limit keeps an unread call with its unread answer, and what it folds can be recalled", () => {
	const history = [user("Go."), ...foreignSteps];
	for (const tokens of [4000, 6500, 9000]) {
		const { messages, report } = prune(history, { limits: { tokens } });
		const idsOf = (key) => messages.flatMap(({ content }) => content[0][key]?.id ?? []);
		assert.ok(report.fits && idsOf("invoke").length < 20);
		assert.deepEqual(idsOf("invoke"), idsOf("outcome"));
	}
	assert.match(recall(history, { query: "needle3" }).text, /needle3 text/);
});

test("a UI message of AI SDK 4 that holds calls is refused", () => {
	for (const calls of [{ parts: [{ type: "tool-invocation" }] }, { toolInvocations: [{ result: prose }] }]) {
		assert.throws(() => prune([user("Go."), { ...assistant(""), ...calls }]), { code: "unsupported-format" });
	}
});

class Stored {
	#fields;
	constructor(fields) {
		this.#fields = fields;
	}
	toJSON() {
		return this.#fields;
	}
}

class Guarded {
	#fields;
	constructor(fields) {
		this.#fields = fields;
	}
	static {
		for (const key of ["role", "content", "tool_calls", "tool_call_id"]) {
			Object.defineProperty(Guarded.prototype, key, {
				get() {
					return this.#fields[key];
				},
			});
		}
	}
	get secret() {
		return assert.fail("it was read");
	}
}

const fieldsOf = ({ role, content, tool_calls, tool_call_id }) => ({ role, content, tool_calls, tool_call_id });
for (const [name, wrap, send] of [
	["a class with toJSON", (fields) => new Stored(fields), JSON.stringify],
	["an object with toJSON", (fields) => ({ ...fields, toJSON: () => fields }), JSON.stringify],
	["a class with getters", (fields) => new Guarded(fields), (messages) => messages.map(fieldsOf)],
]) {
	test(`${name} is read and edited as it is sent`, () => {
		const history = [user("Go."), ...work(60, 3000)];
		const [before, options] = [structuredClone(history), { preset: "careful", model: "gpt-5.5" }];
		const [plain, wrapped] = [prune(history, options), prune(history.map(wrap), options)];
		assert.ok(plain.report.edits.some(({ kind }) => kind === "evict"));
		assert.deepEqual(wrapped.report, plain.report);
		assert.deepEqual(send(wrapped.messages), send(plain.messages));
		assert.deepEqual(history, before);
	});
}

for (const [id, format, held, history] of FORMER_IDS) {
	test(`${format}: the stored id ${id} still opens its original`, () => {
		assert.match(JSON.stringify(recall(history, { id }, { format })), held);
	});
}

for (const [storedId, known] of [
	["r502306087446", ""],
	["r130404817237", "ok"],
]) {
	test(`results that differ only in unknown blocks are each recalled, beside the text "${known}"`, () => {
		const format = "anthropic";
		const states = ["waiting for zebras", "loading giraffes"];
		const history = states.flatMap((state, index) => {
			const content = [...(known ? [{ type: "text", text: known }] : []), { type: "widget", state }];
			return [
				{ role: "assistant", content: [{ type: "tool_use", id: `t${index}`, name: "poll", input: {} }] },
				{ role: "user", content: [{ type: "tool_result", tool_use_id: `t${index}`, content }] },
			];
		});
		const textFor = (args) => recall(history, args, { format }).text;
		for (const state of states) {
			const [id] = textFor({ query: state }).match(/r\d{12}/);
			assert.equal(textFor({ id }), `${known}\n${state}`.trim());
		}
		// This id was once that of both, so it cannot say whose state is meant.
		for (const args of [{ id: storedId }, { id: storedId, query: "giraffes" }]) {
			const { found, text } = recall(history, args, { format });
			assert.deepEqual([found, text], [true, known]);
		}
	});
}
