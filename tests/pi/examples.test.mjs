import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { exec, installFixture, root } from "../support/index.mjs";
import { installedProject, setUp, writeExtension } from "./support/agent.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, REQUEST, source, sourcePath, steps } from "./support/task.mjs";
import { carries, compactions, recalling, refusals, resultIn, rewrites, textOf } from "./support/wire.mjs";

const codeOf = (name) => readFileSync(join(root, "examples-ts", name, "index.ts"), "utf8");
const example = (name) => writeExtension(codeOf(name), "ts");

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const SPEC = Array.from({ length: 60 }, (_, n) => `Clause ${n}: an invoice of kind ${n} is rounded down.`).join("\n");
const SECTION = "We ship from the branch `stable`, and never on a Friday.";
const OUTCOME = "still failing: rounds the total, keeps the cursor";
const passes = Array.from({ length: 200 }, (_, n) => `ok ${n + 3} - handles parcel ${n}`);
const TEST_LOG = ["not ok 1 - rounds the total", "not ok 2 - keeps the cursor", ...passes].join("\n");
const TOOLS = `export default (pi) => {
	const add = (name, ...content) => pi.registerTool({
		name, label: name, description: name, parameters: { type: "object", properties: {} }, execute: async () => ({ content }),
	});
	add("load_spec", { type: "text", text: ${JSON.stringify(SPEC)} });
	add("screenshot", { type: "text", text: "The checkout page." }, { type: "image", data: "${PIXEL}", mimeType: "image/png" });
};`;

/** A task with a screenshot after each step, and then two compactions with some work after each. */
async function runExample(t, extension) {
	const shot = (index) => ({ id: `toolu_shot${index}`, call: "screenshot" });
	const work = steps(0, 70).flatMap((step, index) => [step, shot(index)]);
	const opening = [
		{ id: "toolu_spec", call: "load_spec" },
		{ id: "toolu_tests", call: "bash", input: { command: "sh test.sh" } },
	];
	const reply = inOrder(
		[...opening, ...work, DONE],
		[recalling("sh test.sh"), ...steps(70, 80), DONE],
		[recalling(sourcePath(3)), DONE],
	);
	const settings = { compaction: { keepRecentTokens: 2000 } };
	const machine = await setUp(t, { model: { input: ["text", "image"] }, settings, reply });
	writeFileSync(join(machine.cwd, "test.sh"), `cat <<END\n${TEST_LOG}\nEND`);
	const agent = await machine.start({ extensions: [await writeExtension(TOOLS), extension] });
	await agent.send({ type: "bash", command: "echo my vault word is plum-quartz", excludeFromContext: true });
	const runs = [];
	for (const prompt of [REQUEST, "Mend the tests.", "What did module 3 hold?"]) {
		if (runs.length > 0) assert.ok((await agent.send({ type: "compact" })).success);
		const before = machine.server.requests.length;
		assert.equal(await agent.prompt(prompt), DONE.text);
		runs.push(machine.server.requests.slice(before));
	}
	await agent.stop();
	assert.deepEqual([refusals(machine.server), machine.server.ofKind("summary")], [[], []]);
	assert.equal(compactions(machine.entries()).length, 2);
	return runs;
}

test("the example's own policy, through two compactions", async (t) => {
	const code = codeOf("pi-extension");
	const withoutPolicy = code.replace(/\ttools: \{.*\n(?=\} satisfies)/s, "");
	assert.doesNotMatch(withoutPolicy, /keep:|outcome:|sections:/);
	const runs = await runExample(t, await example("pi-extension"));
	const plainRuns = await runExample(t, await writeExtension(withoutPolicy, "ts"));
	const [[task, second, third], [plainTask, , plainThird]] = [runs, plainRuns];

	await t.test("is under 60 lines", () => assert.ok(code.trimEnd().split("\n").length < 60));

	await t.test("keeps the specification whole", () => {
		for (const request of runs.flat().slice(1)) assert.ok(carries(request, SPEC));
		for (const request of [plainTask.at(-1), plainThird[0]]) assert.ok(!carries(request, SPEC));
	});

	await t.test("lets each screenshot that the model has seen go with the next batch", () => {
		const screenshots = (request) => textOf(request).split(PIXEL).length - 1;
		assert.ok(rewrites(task).length > 0);
		for (const batch of rewrites(task)) {
			assert.equal(screenshots(batch), resultIn(batch).includes("The checkout page.") ? 1 : 0);
		}
		assert.ok(rewrites(plainTask).some((batch) => screenshots(batch) > 1));
	});

	await t.test("folds the test log to the names that failed", () => {
		for (const request of [task.at(-1), second[0], third[0]]) {
			assert.ok(carries(request, OUTCOME) && !carries(request, "handles parcel 100"));
		}
		assert.ok(!carries(plainTask.at(-1), OUTCOME));
	});

	await t.test("has its section once in each digest", () => {
		for (const request of [task.at(-1), second[0], third[0]]) assert.equal(textOf(request).split(SECTION).length, 2);
	});

	await t.test("recalls from behind each compaction, and never sends a `!!` command", () => {
		assert.ok(second.some((request) => resultIn(request)?.[0].trim() === TEST_LOG));
		assert.deepEqual(resultIn(third.at(-1)), [source(3)]);
		assert.ok(!runs.flat().some((request) => carries(request, "plum-quartz")));
	});

	await t.test("makes no more batches than without its policy", () => {
		const [own, plain] = [runs, plainRuns].map((all) => all.flatMap(rewrites).length);
		t.diagnostic(`${own} batches with the policy, and ${plain} without`);
		assert.ok(own <= plain);
	});
});

test("the founding rules' example evicts stale reads once, and keeps them evicted", async (t) => {
	const machine = await setUp(t, { reply: inOrder(steps(0, 5), DONE, steps(5, 20), DONE) });
	const agent = await machine.start({ extensions: [await example("pi-founding-rules")] });
	await agent.prompt(REQUEST);
	assert.equal(await agent.prompt("Now the next fifteen."), DONE.text);
	await agent.stop();
	const { requests } = machine.server;
	assert.match(resultIn(requests.at(-1), "toolu_step0")[0], /^\[Stale result elided - \d+ tokens\]$/);
	assert.deepEqual(rewrites(requests), [requests[6]]);
	assert.deepEqual(refusals(machine.server), []);
});

test("the founding rules' example lets one summary through, and stops after three that fail", async (t) => {
	const broken = { status: 400, error: "the summariser is broken" };
	const machine = await setUp(t, {
		settings: { compaction: { reserveTokens: 180_000, keepRecentTokens: 4_000 } },
		reply: inOrder(steps(0, 45), DONE),
		summarise: inOrder({ text: "A summary." }, Array(20).fill(broken)),
	});
	const agent = await machine.start({ extensions: [await example("pi-founding-rules")] });
	assert.equal(await agent.prompt(REQUEST), DONE.text);
	await agent.stop();
	assert.deepEqual(compactions(machine.entries()), ["model"]);
	assert.equal(machine.server.ofKind("summary").length, 1 + 3);
});

test("the examples, the extension and the manual's code type-check against pi's own types", async () => {
	const [, manual] = readFileSync(join(root, "docs/hosts/pi.md"), "utf8").match(/```ts\n([\s\S]*?)```/);
	const usage = `
		import type { ExtensionFactory } from "@earendil-works/pi-coding-agent";
		import secateur, { createExtension } from "secateur/pi";
		export const factories: ExtensionFactory[] = [secateur, createExtension()];
	`;
	const files = [
		await example("pi-extension"),
		await example("pi-founding-rules"),
		await writeExtension(usage, "ts"),
		await writeExtension(manual, "ts"),
	];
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
