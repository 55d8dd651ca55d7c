// The Agents SDK on the AI SDK's providers, through `aisdk()`. That hides the model's id, so the options name it.
// It runs on the release of the SDK that `aisdk()` is published for, which is older than that of the other tests.

import { createAnthropic } from "@ai-sdk/anthropic";
import { Agent, Runner, setTracingDisabled, tool } from "@openai/agents";
import { aisdk } from "@openai/agents-extensions/ai-sdk";
import { pruningRunner } from "secateur/openai-agents";
import { z } from "zod";
import { apiKey, instructions, readFile, SHORT, taskOf } from "../support/wire.mjs";
import { compare } from "./compare.mjs";

setTracingDisabled(true);

const parameters = z.object({ path: z.string() });
const tools = [tool({ name: "read_file", description: "", parameters, execute: ({ path }) => readFile(path) })];

async function run(model, options) {
	const runner = options ? pruningRunner(options) : new Runner();
	const agent = new Agent({ name: "A", instructions, model, tools });
	return (await runner.run(agent, taskOf(SHORT), { maxTurns: 100 })).finalOutput;
}

const claude = (id, dropsThinking) => [
	(baseURL) => aisdk(createAnthropic({ baseURL, apiKey })(id)),
	{ markers: { cache_control: 2 }, dropsThinking, options: { model: id } },
];

compare(run, {
	"Claude that binds its thinking": claude("claude-sonnet-5-5", true),
	"an older Claude": claude("claude-opus-4-5", false),
});
