import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exec, installFixture, root } from "../support/index.mjs";
import { installedProject, setUp, writeExtension } from "./support/agent.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, steps } from "./support/task.mjs";
import { compactions, refusals, resultIn, rewrites } from "./support/wire.mjs";

const example = () => writeExtension(readFileSync(join(root, "examples-ts/pi-extension/index.ts"), "utf8"), "ts");

test("the example evicts stale reads once, and keeps them evicted", async (t) => {
	const machine = await setUp(t, { reply: inOrder(steps(0, 5), DONE, steps(5, 20), DONE) });
	const agent = await machine.start({ extensions: [await example()] });
	await agent.prompt(REQUEST);
	assert.equal(await agent.prompt("Now the next fifteen."), DONE.text);
	await agent.stop();
	const { requests } = machine.server;
	assert.match(resultIn(requests.at(-1), "toolu_step0")[0], /^\[Stale result elided - \d+ tokens\]$/);
	assert.deepEqual(rewrites(requests), [requests[6]]);
	assert.deepEqual(refusals(machine.server), []);
});

test("the example lets one summary through, and stops after three that fail", async (t) => {
	const broken = { status: 400, error: "the summariser is broken" };
	const machine = await setUp(t, {
		settings: { compaction: { reserveTokens: 180_000, keepRecentTokens: 4_000 } },
		reply: inOrder(steps(0, 45), DONE),
		summarise: inOrder({ text: "A summary." }, Array(20).fill(broken)),
	});
	const agent = await machine.start({ extensions: [await example()] });
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	await agent.stop();
	assert.deepEqual(compactions(machine.entries()), ["model"]);
	assert.equal(machine.server.ofKind("summary").length, 1 + 3);
});

test("the example, the extension and the manual's code type-check against pi's own types", async () => {
	const [, manual] = readFileSync(join(root, "docs/hosts/pi.md"), "utf8").match(/```ts\n([\s\S]*?)```/);
	const usage = `
		import type { ExtensionFactory } from "@earendil-works/pi-coding-agent";
		import secateur, { createExtension } from "secateur/pi";
		export const factories: ExtensionFactory[] = [secateur, createExtension()];
	`;
	const files = [await example(), await writeExtension(usage, "ts"), await writeExtension(manual, "ts")];
	const piTypes = join(
		installFixture(new URL("hosts/pi", import.meta.url)),
		"node_modules/@earendil-works/pi-coding-agent/dist/index.d.ts",
	);
	const paths = { "@earendil-works/pi-coding-agent": [piTypes] };
	const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: "nodenext", types: [], paths };
	const project = await installedProject();
	writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files }));
	const { stdout } = await exec(join(root, "node_modules/.bin/tsc"), ["--project", project]);
	assert.equal(stdout, "");
});
