import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { installedExtension, setUp, writeExtension } from "./support/agent.mjs";
import { asksForNote } from "./support/anthropic.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, steps } from "./support/task.mjs";
import { assertEndsWithBreakpoint, refusals } from "./support/wire.mjs";

const settings = { secateur: { limits: { tokens: 15_000 } } };
const marksIn = ({ prefixes }) => prefixes.flatMap(({ block }) => block.cache_control ?? []);

async function runTask(t, options, start) {
	const machine = await setUp(t, { settings, reply: inOrder(steps(0, 25), DONE), ...options });
	const agent = await machine.start(start);
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	await agent.stop();
	return machine.server;
}

test("the anchor has the lifetime of pi's own breakpoints", async (t) => {
	const server = await runTask(t, { model: { promptCache: { long: 3600 } } }, { env: { PI_CACHE_RETENTION: "long" } });
	assert.deepEqual(marksIn(server.requests.at(-1)), Array(4).fill({ type: "ephemeral", ttl: "1h" }));
});

test("there is no fifth breakpoint when four are in use", async (t) => {
	const fourth = await writeExtension(`export default (pi) => pi.on("before_provider_request", ({ payload }) => {
		payload.tools[0].cache_control = { type: "ephemeral" };
	});`);
	const server = await runTask(t, {}, { extensions: [fourth, await installedExtension()] });
	assert.deepEqual(refusals(server), []);
	assertEndsWithBreakpoint(server.requests);
	assert.equal(marksIn(server.requests.at(-1)).length, 4);
});

test("behind a virtual model, the window is that of the model that answers", async (t) => {
	const router = await writeExtension(`export default (pi) => pi.registerVirtualModel({
		provider: "router", id: "auto", name: "Auto",
		route: (_request, ctx) => ({ model: ctx.modelRegistry.find("scripted", "test-model"), thinkingLevel: "off" }),
	});`);
	const machine = await setUp(t, { window: 48_000, reply: inOrder(steps(0, 50), DONE) });
	const agent = await machine.start({ extensions: [router, await installedExtension()] });
	assert.ok((await agent.send({ type: "set_model", provider: "router", modelId: "auto" })).success);
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	assert.match(await agent.command("/secateur"), / of 48k tokens/);
	await agent.stop();
	assert.deepEqual(refusals(machine.server), []);
	assert.equal(marksIn(machine.server.requests.at(-1)).length, 4);
});

/** For each API: where its history is, and one scripted answer as the chunks of its stream. */
const OTHER_APIS = {
	"openai-completions": {
		history: (body) => body.messages,
		chunks({ id, call, input, text }) {
			const tool_calls = call && [
				{ index: 0, id, type: "function", function: { name: call, arguments: JSON.stringify(input) } },
			];
			const finish_reason = call ? "tool_calls" : "stop";
			return [{ choices: [{ index: 0, delta: { role: "assistant", content: text, tool_calls }, finish_reason }] }];
		},
	},
	"google-generative-ai": {
		history: (body) => body.contents,
		chunks({ call, input, text }) {
			const parts = [call ? { functionCall: { name: call, args: input } } : { text }];
			return [{ candidates: [{ content: { role: "model", parts }, finishReason: "STOP" }] }];
		},
	},
};

for (const [api, { history, chunks }] of Object.entries(OTHER_APIS)) {
	test(`over ${api} the history is pruned, the payload is left alone, and a note's request extends it`, async (t) => {
		const bodies = [];
		const noteBodies = [];
		const reply = inOrder(steps(0, 25), DONE);
		const server = createServer(async (request, response) => {
			const body = await json(request);
			const isNote = asksForNote(history(body).at(-1));
			(isNote ? noteBodies : bodies).push(body);
			response.writeHead(200, { "content-type": "text/event-stream" });
			response.end(
				chunks(isNote ? { text: "NOTE-BY-MODEL" } : reply())
					.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`)
					.join(""),
			);
		});
		await once(server.listen(0, "127.0.0.1"), "listening");
		t.after(() => server.close().closeAllConnections());
		await runTask(t, {
			provider: { api, baseUrl: `http://127.0.0.1:${server.address().port}` },
			settings: { secateur: { ...settings.secateur, notes: { waitMs: 60_000 } } },
		});

		const sent = bodies.map((body) => JSON.stringify(history(body)).slice(0, -1));
		assert.match(sent.at(-1), /<session-digest/);
		assert.doesNotMatch(sent.at(-1), /module 0: naïve/);
		assert.ok(sent.filter((text, index) => index > 0 && text.startsWith(sent[index - 1])).length >= 19);
		assert.match(JSON.stringify(bodies.at(-1).tools), /recall_history/);
		assert.doesNotMatch(JSON.stringify(bodies), /cache_control/);

		assert.match(sent.at(-1), /NOTE-BY-MODEL/);
		for (const body of noteBodies) {
			history(body).pop();
			assert.ok(bodies.some((agents) => isDeepStrictEqual(agents, body)));
		}
	});
}
