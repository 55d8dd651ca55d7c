import assert from "node:assert/strict";
import { test } from "node:test";
import { BedrockRuntimeClient } from "@aws-sdk/client-bedrock-runtime";
import { ChatAnthropic } from "@langchain/anthropic";
import { ChatBedrockConverse } from "@langchain/aws";
import { ChatGoogle } from "@langchain/google";
import { AzureChatOpenAI, ChatOpenAI } from "@langchain/openai";
import { ChatOpenRouter } from "@langchain/openrouter";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { createAgent, SystemMessage, tool } from "langchain";
import { pruningMiddleware } from "secateur/langchain";
import { apiKey, instructions, readFile, SHORT, taskOf } from "../support/wire.mjs";
import { compare, exchange, markersIn } from "./compare.mjs";

const schema = { type: "object", properties: { path: { type: "string" } } };
const tools = [tool(({ path }) => readFile(path), { name: "read_file", description: "Read a file", schema })];

async function run(model, options, { before = [], systemPrompt = instructions } = {}) {
	const middleware = options ? [...before, pruningMiddleware(options)] : [];
	const agent = createAgent({ model, tools, systemPrompt, middleware });
	const { messages } = await agent.invoke({ messages: taskOf(SHORT) }, { recursionLimit: 200 });
	return messages.at(-1).text;
}

const common = { apiKey, maxRetries: 0 };
const anthropic = (model, fields) => (anthropicApiUrl) =>
	new ChatAnthropic({ ...common, model, anthropicApiUrl, ...fields });
const openai = (model, fields) => (baseURL) =>
	new ChatOpenAI({ ...common, model, configuration: { baseURL }, ...fields });
const openRouter = (model) => (url) => new ChatOpenRouter({ ...common, model, baseURL: `${url}/openrouter` });
const google = (model, platformType) => (endpoint) => new ChatGoogle({ ...common, model, platformType, endpoint });

const azure = (deployment, fields) => (azureOpenAIEndpoint) =>
	new AzureChatOpenAI({
		azureOpenAIEndpoint,
		azureOpenAIApiKey: apiKey,
		azureOpenAIApiVersion: "2025-04-01-preview",
		azureOpenAIApiDeploymentName: deployment,
		maxRetries: 0,
		...fields,
	});

const bedrock = (model, fields) => (endpoint) => {
	const account = { region: "us-east-1", credentials: { accessKeyId: apiKey, secretAccessKey: apiKey } };
	// The client speaks HTTP/2 unless it is given another handler.
	const client = new BedrockRuntimeClient({
		...account,
		endpoint,
		maxAttempts: 1,
		requestHandler: new NodeHttpHandler(),
	});
	return new ChatBedrockConverse({ ...account, model, client, maxRetries: 0, ...fields });
};

const profile = "arn:aws:bedrock:us-east-1:000000000000:application-inference-profile/audit";
const opusOnBedrock = "us.anthropic.claude-opus-4-5-20251101-v1:0";
const claude = { markers: { cache_control: 3 } };
const converse = { markers: { cachePoint: 3 } };
const gpt = { markers: { prompt_cache_breakpoint: 2 } };
const unknownClaude = { warnings: ["unknown-model", "cache-unmarked"] };

compare(run, {
	Anthropic: [anthropic("claude-sonnet-5-5"), { ...claude, dropsThinking: true }],
	"Anthropic, an older model": [anthropic("claude-opus-4-6"), claude],
	"Anthropic, an unknown id": [anthropic("our-deployment"), unknownClaude],
	"OpenAI Responses": [openai("gpt-5.6-sol", { useResponsesApi: true }), gpt],
	"OpenAI Chat": [openai("gpt-5.6-sol"), gpt],
	"OpenAI, an older model": [openai("gpt-4.1")],
	"OpenAI-compatible, Claude": [openai("claude-opus-4-5"), { warnings: ["cache-unmarked"] }],
	Azure: [azure("audit", { model: "gpt-5.6-sol" }), gpt],
	"Azure, only a deployment": [azure("audit"), { warnings: ["unknown-model"] }],
	Bedrock: [bedrock(opusOnBedrock), converse],
	"Bedrock, bound thinking": [bedrock("us.anthropic.claude-opus-5-5"), { ...converse, dropsThinking: true }],
	"Bedrock, a profile beside the model": [bedrock(opusOnBedrock, { applicationInferenceProfile: profile }), converse],
	"Bedrock, a profile as the model": [bedrock(profile), unknownClaude],
	"Bedrock, a profile with its model": [bedrock(profile), { ...converse, options: { model: "claude-opus-4-5" } }],
	Google: [google("gemini-3.5-flash", "gai")],
	Vertex: [google("gemini-3.5-flash", "gcp")],
	"OpenRouter, Claude": [openRouter("anthropic/claude-opus-5.5"), claude],
	"OpenRouter, GPT": [openRouter("openai/gpt-5.6-sol")],
});

const marker = { type: "ephemeral" };

test("the system prompt is marked on every request, and the user's own is left as it was", async () => {
	const systemPrompt = new SystemMessage(instructions);
	const { exchanges } = await exchange(run, anthropic("claude-opus-4-6"), {}, { systemPrompt });
	for (const { body } of exchanges)
		assert.deepEqual(body.system, [{ type: "text", text: instructions, cache_control: marker }]);
	assert.equal(systemPrompt.content, instructions);
});

test("an agent without a system prompt is given none", async () => {
	const { last } = await exchange(run, anthropic("claude-opus-4-6"), {}, { systemPrompt: "" });
	assert.equal(last.system, undefined);
});

test("a marker in the model's `invocationKwargs` sets the lifetime of ours", async () => {
	const cache_control = { ...marker, ttl: "1h" };
	const { last } = await exchange(run, anthropic("claude-opus-4-6", { invocationKwargs: { cache_control } }), {});
	assert.deepEqual([last.system[0].cache_control, last.cache_control], [cache_control, cache_control]);
});

test("the three markers that Bedrock's package adds for `cache_control` are counted", async () => {
	const modelSettings = { cache_control: { ...marker, ttl: "1h" } };
	const caching = { name: "Caching", wrapModelCall: (request, handler) => handler({ ...request, modelSettings }) };
	const { last } = await exchange(run, bedrock(opusOnBedrock), {}, { before: [caching] });
	assert.deepEqual(markersIn(last), { cachePoint: 4 });
});
