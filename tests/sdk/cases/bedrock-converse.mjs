import assert from "node:assert/strict";
import { test } from "node:test";
import { BedrockRuntimeClient, ConverseCommand } from "@aws-sdk/client-bedrock-runtime";
import { NodeHttpHandler } from "@smithy/node-http-handler";
import { markCache, prune, recall, recallTool } from "secateur";
import { assertLongTask, converse, readLog, STEPS } from "../support/long-task.mjs";
import { apiKey, valuesOf } from "../support/wire.mjs";

const format = "bedrock-converse";
const model = "us.anthropic.claude-sonnet-5-5";

function start(endpoint) {
	const credentials = { accessKeyId: apiKey, secretAccessKey: apiKey };
	const requestHandler = new NodeHttpHandler();
	const client = new BedrockRuntimeClient({ region: "us-east-1", endpoint, credentials, requestHandler });
	const tools = [{ toolSpec: { name: "read_file", inputSchema: { json: {} } } }, recallTool({ format })];
	const history = [];
	const resultOf = ({ toolUseId, name, input }) => {
		const text = name === "read_file" ? readLog(input.path) : recall(history, input, { format }).text;
		return { toolResult: { toolUseId, content: [{ text }] } };
	};
	async function turn(text) {
		history.push({ role: "user", content: [{ text }] });
		for (;;) {
			const pruned = prune(history, { format, model, recall: true });
			const messages = markCache(pruned.messages, pruned.report, { model });
			const { output } = await client.send(new ConverseCommand({ modelId: model, toolConfig: { tools }, messages }));
			history.push(output.message);
			const calls = output.message.content.flatMap((block) => block.toolUse ?? []);
			if (calls.length === 0) return output.message.content.at(-1).text;
			history.push({ role: "user", content: calls.map(resultOf) });
		}
	}
	return { turn, stored: () => history };
}

test("a long task through AWS's SDK, with thinking that is bound to its prefix", async (t) => {
	const run = await converse(start, {}, STEPS);
	t.diagnostic(assertLongTask(run));
	for (const { body } of run.own) {
		assert.ok(body.messages.every(({ role }, index) => role === (index % 2 === 0 ? "user" : "assistant")));
		assert.ok(body.messages.at(-1).content.at(-1).cachePoint);
	}
	assert.equal(valuesOf("cachePoint", run.own.at(-1).body).length, 2);
});
