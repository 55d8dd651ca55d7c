import {
	BedrockRuntimeClient,
	ConverseCommand,
	type Message,
	type Tool,
	type ToolUseBlock,
} from "@aws-sdk/client-bedrock-runtime";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { markCache, prune, recall, recallTool } from "secateur";
import { z } from "zod";
import { apiKey, baseURL, instructions, logBatch, readFile, task } from "./stand-in/index.ts";

// For Bedrock itself, give only the region. The stand-in speaks HTTP/1.1, and the SDK's default is HTTP/2.
const client = new BedrockRuntimeClient({
	region: "us-east-1",
	endpoint: baseURL,
	credentials: { accessKeyId: apiKey, secretAccessKey: apiKey },
	requestHandler: new NodeHttpHandler(),
});
const model = "us.anthropic.claude-sonnet-5-5";
const format = "bedrock-converse";

const ReadFile = z.object({ path: z.string() });
const json = { type: "object", properties: { path: { type: "string" } }, required: ["path"] };
const tools: Tool[] = [
	{ toolSpec: { name: "read_file", description: "Read a file", inputSchema: { json } } },
	recallTool({ format }),
];

// The history stays whole. Only what is sent is pruned.
const history: Message[] = [{ role: "user", content: [{ text: task }] }];

function run(call: ToolUseBlock): string {
	if (call.name === "read_file") return readFile(ReadFile.parse(call.input).path);
	const { text, note } = recall(history, call.input, { format });
	return note ? `${text}\n\n${note}` : text;
}

while (true) {
	const { messages, report } = prune(history, { format, model, recall: true });
	logBatch(report);
	const { output } = await client.send(
		new ConverseCommand({
			modelId: model,
			system: [{ text: instructions }],
			toolConfig: { tools },
			messages: markCache(messages, report, { format, model }),
		}),
	);
	const content = output?.message?.content ?? [];
	history.push({ role: "assistant", content });

	const calls = content.flatMap((block) => block.toolUse ?? []);
	if (calls.length === 0) {
		console.log(content.find((block) => block.text)?.text);
		break;
	}
	history.push({
		role: "user",
		content: calls.map((call) => ({ toolResult: { toolUseId: call.toolUseId, content: [{ text: run(call) }] } })),
	});
}
