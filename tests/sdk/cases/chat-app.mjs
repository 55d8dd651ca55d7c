// The chat app of examples-ts: stored UI messages, a gateway's model, several users, and pauses.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { chatReply } from "../../../examples-ts/stand-in/chat-model.ts";
import { startGateway } from "../../../examples-ts/stand-in/gateway.ts";
import { exec, root } from "../../support/index.mjs";
import { countRewrites, holds, readFile, startServer, valuesOf } from "../support/wire.mjs";

const { url, exchanges } = await startServer(chatReply);
const gateway = await startGateway(url);
Object.assign(process.env, { GATEWAY_URL: gateway.url, AI_GATEWAY_API_KEY: "not-a-key" });
const { say } = await import("../../../examples-ts/chat-app/client.ts");
const { handleChat } = await import("../../../examples-ts/chat-app/route.ts");
const { loadChat } = await import("../../../examples-ts/chat-app/store.ts");

const logOf = (number) => readFile(`logs/deploy-${String(number).padStart(2, "0")}.log`);
const isFolded = ({ body }) => holds(body, "<session-digest");

test("the example answers two users from their own chats, and its metrics show money saved", async () => {
	const { stdout } = await exec(process.execPath, [join(root, "examples-ts", "chat-app.ts")]);
	assert.match(stdout, /user-1: How long.*\n.*deployment 3 went live after 122 seconds/);
	assert.match(stdout, /user-2: How long.*\n.*deployment 22 went live after 825 seconds/);
	assert.match(stdout, /secateur.recalls: [2-4]\n/);
	assert.ok(Number(stdout.match(/secateur.saved: (.+)/)[1]) > 0, stdout);
});

test("later turns extend a folded request, and the chat is stored whole with its times", async () => {
	exchanges.length = 0;
	await say("user-1", "long", "Read logs 1 to 20");
	assert.ok(isFolded(exchanges.at(-1)));
	assert.match(await say("user-1", "long", "How long did deployment 2 take?"), /after 85 seconds/);
	await say("user-1", "long", "Read logs 21 to 22");
	assert.equal(countRewrites(exchanges), 1);
	assert.ok(valuesOf("cache_control", exchanges.at(-1).body).length > 0);

	const stored = await loadChat("user-1", "long");
	for (let number = 1; number <= 22; number++) assert.ok(holds(stored, logOf(number)), `log ${number} is stored`);
	assert.ok(!holds(stored, "<session-digest"));
	assert.ok(valuesOf("sentAt", stored).length > 14);
	assert.deepEqual(valuesOf("secateur", gateway.calls), [], "neither the times nor the context leave the app");
	assert.deepEqual(await loadChat("user-2", "long"), []);
});

test("in shadow the model is offered no recall tool, and is sent no marker", async () => {
	exchanges.length = 0;
	const client = pathToFileURL(join(root, "examples-ts", "chat-app", "client.ts"));
	const program = `await (await import("${client}")).say("user-1", "trial", "Read logs 1 to 2");`;
	await exec(process.execPath, ["--input-type=module", "--eval", program], { env: { SECATEUR_SHADOW: "1" } });
	const { body } = exchanges.at(-1);
	assert.deepEqual([valuesOf("name", body.tools), valuesOf("cache_control", body)], [["read_file"], []]);
});

test("a bad post is refused, and stores nothing", async () => {
	const response = await handleChat(new Request("http://localhost/", { method: "POST", body: '{"id":"x"}' }), "user-1");
	assert.equal(response.status, 400);
	assert.deepEqual(await loadChat("user-1", "x"), []);
});
