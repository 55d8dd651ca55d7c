import assert from "node:assert/strict";
import { test } from "node:test";
import { setUp, writeExtension } from "./support/agent.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, steps } from "./support/task.mjs";

const NOTE = "Open files: none.";

for (const transient of [1, undefined]) {
	test(`pi's breakpoint moves to before another extension's note, with transient: ${transient}`, async (t) => {
		const extension = await writeExtension(`
			import { createExtension } from "secateur/pi";
			export default (pi) => {
				const note = () => ({ role: "user", content: [{ type: "text", text: "${NOTE}" }], timestamp: Date.now() });
				pi.on("context", ({ messages }) => ({ messages: [...messages, note()] }));
				createExtension({ transient: ${transient} })(pi);
			};
		`);
		const machine = await setUp(t, { reply: inOrder(steps(0, 3), DONE) });
		const agent = await machine.start({ extensions: [extension] });
		await agent.prompt(REQUEST);
		await agent.stop();
		const requests = machine.server.requests.slice(transient ? 0 : 1);
		assert.ok(requests.length >= 3);
		for (const { body } of requests) {
			const [before, note] = body.messages.flatMap(({ content }) => content).slice(-2);
			assert.deepEqual([before.cache_control?.type, note.text, note.cache_control], ["ephemeral", NOTE, undefined]);
		}
	});
}
