import assert from "node:assert/strict";
import { test } from "node:test";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { createBedrockAnthropic } from "@ai-sdk/amazon-bedrock/anthropic";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createAzure } from "@ai-sdk/azure";
import { createGateway } from "@ai-sdk/gateway";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createVertex } from "@ai-sdk/google-vertex";
import { createVertexAnthropic } from "@ai-sdk/google-vertex/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { createOpenRouter } from "@openrouter/ai-sdk-provider";
import { generateText, isStepCount, jsonSchema, wrapLanguageModel } from "ai";
import { pruningMiddleware, recallTools } from "secateur/ai-sdk";
import { startGateway } from "../../../examples-ts/stand-in/gateway.ts";
import { apiKey, instructions, png, readFile, SHORT, taskOf } from "../support/wire.mjs";
import { compare, exchange, markersIn } from "./compare.mjs";

globalThis.AI_SDK_LOG_WARNINGS = false;

const read_file = {
	inputSchema: jsonSchema({ type: "object", properties: { path: { type: "string" } } }),
	execute: ({ path }) => readFile(path),
};

async function run(model, options, call) {
	const { text } = await generateText({
		model: options ? wrapLanguageModel({ model, middleware: pruningMiddleware(options) }) : model,
		tools: { read_file, ...recallTools() },
		instructions,
		messages: [{ role: "user", content: taskOf(SHORT) }],
		providerOptions: { openai: { store: false }, azure: { store: false } },
		stopWhen: isStepCount(100),
		maxRetries: 0,
		...call,
	});
	return text;
}

const via =
	(create, settings) =>
	(id, api = "languageModel") =>
	(baseURL) =>
		create({ baseURL, apiKey, ...settings })[api](id);
const anthropic = via(createAnthropic);
const openai = via(createOpenAI);
const azure = via(createAzure);
const bedrock = via(createAmazonBedrock, { region: "us-east-1" });
const bedrockMessages = via(createBedrockAnthropic, { region: "us-east-1" });
const vertexClaude = via(createVertexAnthropic, { generateAuthToken: async () => apiKey });
const compatible = via(createOpenAICompatible, { name: "proxy" });
const openRouter = (id, settings) => (url) => createOpenRouter({ baseURL: `${url}/openrouter`, apiKey })(id, settings);
const gateway = (id) => async (url) => createGateway({ baseURL: (await startGateway(url)).url, apiKey })(id);

const profile = "arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/audit";
const claude = { markers: { cache_control: 2 } };
const boundClaude = { ...claude, dropsThinking: true };
const converse = { markers: { cachePoint: 2 } };
const gpt = { markers: { prompt_cache_breakpoint: 1 } };
const unknown = { warnings: ["unknown-model"] };
const unknownClaude = { warnings: ["unknown-model", "cache-unmarked"] };

compare(run, {
	Anthropic: [anthropic("claude-sonnet-5-5"), boundClaude],
	"Anthropic, an older model": [anthropic("claude-opus-4-5"), claude],
	"Anthropic, under another name": [via(createAnthropic, { name: "ours" })("claude-opus-4-5"), claude],
	"Anthropic, an unknown id": [anthropic("our-deployment"), unknownClaude],
	"Anthropic, an unknown id with its window": [
		anthropic("our-deployment"),
		{ options: { model: { contextWindow: 100_000 } }, warnings: ["cache-unmarked"] },
	],
	"Anthropic, an unknown id with its kind of cache": [
		anthropic("our-deployment"),
		{ ...claude, options: { model: { cache: { kind: "breakpoint" } } } },
	],
	"Anthropic, an unknown id with its model": [
		anthropic("our-deployment"),
		{ ...boundClaude, options: { model: "claude-sonnet-5-5" } },
	],
	"OpenAI Responses": [openai("gpt-5.6-sol"), gpt],
	"OpenAI Chat": [openai("gpt-5.6-sol", "chat"), gpt],
	"OpenAI, an older model": [openai("gpt-4.1")],
	"OpenAI's package in front of Claude": [openai("claude-opus-4-5", "chat"), { warnings: ["cache-unmarked"] }],
	"Azure Responses": [azure("gpt-5.6-sol"), gpt],
	"Azure Chat": [azure("gpt-5.6-sol", "chat"), gpt],
	"Azure, a deployment": [azure("audit"), unknown],
	Bedrock: [bedrock("us.anthropic.claude-opus-4-5-20251101-v1:0"), converse],
	"Bedrock, bound thinking": [bedrock("us.anthropic.claude-opus-5-5"), { ...converse, dropsThinking: true }],
	"Bedrock, a profile": [bedrock(profile), unknownClaude],
	"Bedrock, a profile with its model": [bedrock(profile), { ...converse, options: { model: "claude-opus-4-5" } }],
	"Bedrock, by the Messages API": [bedrockMessages("us.anthropic.claude-sonnet-5-5"), boundClaude],
	"Bedrock's GovCloud, by the Messages API": [bedrockMessages("us-gov.anthropic.claude-sonnet-5-5"), claude],
	"Vertex, Claude": [vertexClaude("claude-sonnet-5-5"), boundClaude],
	"Vertex, Gemini": [via(createVertex)("gemini-3.5-flash")],
	Google: [via(createGoogleGenerativeAI)("gemini-3.5-flash")],
	"OpenRouter, Claude": [openRouter("anthropic/claude-opus-5.5"), claude],
	"OpenRouter, GPT": [openRouter("openai/gpt-5.6-sol")],
	"the gateway, Claude": [gateway("anthropic/claude-sonnet-5-5"), boundClaude],
	"the gateway, GPT": [gateway("openai/gpt-5.6-sol"), gpt],
	"OpenAI-compatible, Claude": [compatible("claude-opus-4-5"), { warnings: ["cache-unmarked"] }],
	"OpenAI-compatible, an unknown id": [compatible("our-own-model"), unknown],
});

const marker = { type: "ephemeral" };
const cached = { anthropic: { cacheControl: marker } };
const once = async (model, call) => (await exchange(run, model, {}, { ...call, stopWhen: isStepCount(1) })).last;

function parallelCalls(count, providerOptions) {
	const calls = Array.from({ length: count }, (_, n) => ({ toolCallId: `c${n}`, toolName: "read_file" }));
	const results = calls.map((call) => ({ ...call, type: "tool-result", output: { type: "text", value: "ok" } }));
	return [
		{ role: "user", content: "Read them." },
		{ role: "assistant", content: calls.map((call) => ({ ...call, type: "tool-call", input: {} })) },
		{ role: "tool", content: results, providerOptions },
	];
}

test("asking Bedrock to drop mismatched thinking changes no other setting", async () => {
	const model = bedrock("us.anthropic.claude-opus-5-5");
	const reasoningConfig = { type: "adaptive", display: "summarized", maxReasoningEffort: "max" };
	for (const call of [
		{},
		{ reasoning: "xhigh" },
		{ reasoning: "minimal" },
		{ providerOptions: { amazonBedrock: { reasoningConfig, anthropicBeta: ["ours"] } } },
		{ providerOptions: { bedrock: { additionalModelRequestFields: { anthropic_beta: ["ours"] } } } },
	]) {
		const { last } = await exchange(run, model, undefined, { ...call, stopWhen: isStepCount(1) });
		const plain = last.additionalModelRequestFields ?? {};
		assert.deepEqual((await once(model, call)).additionalModelRequestFields, {
			...plain,
			thinking: { type: "adaptive", ...plain.thinking, block_binding: { prefix_mismatch_behavior: "drop_block" } },
			anthropic_beta: [...(plain.anthropic_beta ?? []), "thinking-binding-controls-2026-08-01"],
		});
	}
});

test("of parallel results, only the last is marked", async () => {
	const messages = parallelCalls(5);
	const routed = await once(openRouter("anthropic/claude-opus-5.5"), { messages });
	assert.deepEqual(
		routed.messages.slice(-5).map((it) => it.cache_control),
		[...Array(4).fill(undefined), marker],
	);
	const direct = await once(anthropic("claude-opus-4-5"), { messages });
	assert.deepEqual(
		direct.messages.at(-1).content.map((it) => it.cache_control),
		[...Array(4).fill(undefined), marker],
	);
});

test("the user's markers count as OpenRouter will send them", async () => {
	const model = openRouter("anthropic/claude-opus-5.5");
	const more = [
		{ role: "assistant", content: "Read." },
		{ role: "user", content: "Go on." },
	];
	for (const options of [cached, { openrouter: { cacheControl: marker } }]) {
		const body = await once(model, { messages: [...parallelCalls(4, options), ...more] });
		assert.deepEqual(markersIn(body), { cache_control: 4 });
	}
	const automatic = openRouter("anthropic/claude-opus-5.5", { cache_control: marker });
	const body = await once(automatic, { messages: [...parallelCalls(3, cached), ...more] });
	assert.deepEqual(markersIn(body), { cache_control: 4 });
});

test("a marker that is spelt for several providers counts once", async () => {
	const providerOptions = {
		...cached,
		openrouter: { cacheControl: marker },
		bedrock: { cachePoint: { type: "default" } },
	};
	const call = { instructions: Array(3).fill({ role: "system", content: "Audit.", providerOptions }) };
	assert.deepEqual(markersIn(await once(anthropic("claude-opus-4-5"), call)), { cache_control: 4 });
	assert.deepEqual(markersIn(await once(bedrock("anthropic.claude-opus-4-5"), call)), { cachePoint: 4 });
});

test("a marker on the request that the provider does not send leaves the end to be marked", async () => {
	const body = await once(openRouter("anthropic/claude-opus-5.5"), { providerOptions: cached });
	assert.deepEqual(markersIn(body.messages.at(-1)), { cache_control: 1 });
});

test("a turn that ends with an image is marked on the image", async () => {
	const messages = [{ role: "user", content: [{ type: "file", mediaType: "image/png", data: png }] }];
	const body = await once(openRouter("anthropic/claude-opus-5.5"), { messages });
	assert.deepEqual(body.messages.at(-1).content[0].cache_control, marker);
});

test("room is left for the gateway's automatic caching", async () => {
	const call = { instructions: Array(2).fill({ role: "system", content: "Audit.", providerOptions: cached }) };
	const model = gateway("anthropic/claude-opus-4-5");
	assert.deepEqual(markersIn(await once(model, call)), { cache_control: 3 });
	const providerOptions = { gateway: { caching: "auto" } };
	assert.deepEqual(markersIn(await once(model, { ...call, providerOptions })), { cache_control: 2 });
});

test("a system message for one turn is left unmarked", async () => {
	const reminder = {
		role: "system",
		content: "Be brief.",
		providerOptions: { anthropic: { clearAt: "next_user_message" } },
	};
	const messages = [{ role: "user", content: "Hello." }, reminder];
	const body = await once(anthropic("claude-sonnet-5-5"), { messages, allowSystemInMessages: true });
	assert.deepEqual(body.messages.map(markersIn), [{ cache_control: 1 }, {}]);
});

test("thinking that is set under Vertex's former key is kept", async () => {
	const providerOptions = { vertex: { thinking: { type: "adaptive", display: "summarized" } } };
	assert.deepEqual((await once(vertexClaude("claude-sonnet-5-5"), { providerOptions })).thinking, {
		type: "adaptive",
		display: "summarized",
		block_binding: { prefix_mismatch_behavior: "drop_block" },
	});
});

test("without `onReport`, a Claude that cannot be marked is logged once", async (t) => {
	const warn = t.mock.method(console, "warn", () => {});
	await exchange((model) => run(model, {}), compatible("claude-opus-4-5"));
	assert.equal(warn.mock.callCount(), 1);
	assert.match(warn.mock.calls[0].arguments.join(" "), /no cache breakpoints/);
});
