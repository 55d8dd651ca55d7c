import { createAnthropic } from "@ai-sdk/anthropic";
import { Agent } from "@mastra/core/agent";
import { InMemoryStore } from "@mastra/core/storage";
import { createTool } from "@mastra/core/tools";
import { Memory } from "@mastra/memory";
import { pruningProcessor } from "secateur/mastra";
import { z } from "zod";
import { apiKey, baseURL, instructions, logBatch, readFile, task } from "./stand-in/index.ts";

process.env.MASTRA_TELEMETRY_DISABLED = "true";

const agent = new Agent({
	id: "auditor",
	name: "Auditor",
	model: createAnthropic({ baseURL, apiKey })("claude-sonnet-5-5"),
	instructions,
	tools: {
		read_file: createTool({
			id: "read_file",
			description: "Read a file",
			inputSchema: z.object({ path: z.string() }),
			execute: async ({ path }) => readFile(path),
		}),
	},
	// The memory loads the whole thread, and the processor decides what of it is sent.
	memory: new Memory({ storage: new InMemoryStore(), options: { lastMessages: 10_000 } }),
	inputProcessors: [pruningProcessor({ onReport: logBatch })],
});

const { text } = await agent.generate(task, { memory: { thread: "audit-1", resource: "user-1" }, maxSteps: 100 });

console.log(text);
