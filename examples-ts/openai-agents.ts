import { Agent, MemorySession, OpenAIProvider, setTracingDisabled, tool } from "@openai/agents";
import { pruningRunner } from "secateur/openai-agents";
import { z } from "zod";
import { apiKey, baseURL, instructions, logBatch, readFile, task } from "./stand-in/index.ts";

// The SDK would send its traces to OpenAI.
setTracingDisabled(true);

const agent = new Agent({
	name: "Auditor",
	model: "gpt-5.6-sol",
	instructions,
	tools: [
		tool({
			name: "read_file",
			description: "Read a file",
			parameters: z.object({ path: z.string() }),
			execute: ({ path }) => readFile(path),
		}),
	],
});

const runner = pruningRunner({ onReport: logBatch }, { modelProvider: new OpenAIProvider({ baseURL, apiKey }) });

// The session's items stay whole. Only what is sent is pruned.
const { finalOutput } = await runner.run(agent, task, { session: new MemorySession(), maxTurns: 100 });

console.log(finalOutput);
