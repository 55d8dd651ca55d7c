import assert from "node:assert/strict";
import { test } from "node:test";
import { REQUEST } from "../pi/support/task.mjs";
import { newMachine, RECALL } from "./support/claude.mjs";
import {
	assertValid,
	billOf,
	breaksIn,
	digestIn,
	everythingIn,
	resultIn,
	textOutsideResults,
} from "./support/requests.mjs";

const RULE = "Never touch the folder named vendor.";
const LATER_RULE = "From now on write every note in French.";

/** 150 steps in two runs of the program. `ending` gives the last steps. */
async function work(t, command, ending = () => []) {
	const machine = await newMachine(t, { files: { "CLAUDE.md": "Project rule: tabs, never spaces." } });
	const { ask, reads, read } = machine;
	machine.subagentScript.push(...reads(180, 184), { text: "The subagent found that module 181 has no tests." });
	const delegate = {
		call: "Agent",
		input: { description: "Check tests", prompt: "Check the tests.", run_in_background: false },
	};
	const first = [...reads(0, 20), delegate, { ...read(20), beside: [read(190), read(191)] }, ...reads(21, 75)];
	const runs = [await ask(`${REQUEST} ${RULE}`, first, { command })];
	runs.push(await ask(LATER_RULE, [...reads(75, 150), ...ending(machine)], { command, args: ["--continue"] }));
	return { ...machine, runs, requests: machine.ofClass("main") };
}

test("a task of 150 steps, with a resume, a subagent and the user's rules", async (t) => {
	const recalls = () => [
		{ id: "toolu_search", call: RECALL, input: { query: '"module 7:"' } },
		(request) => ({
			id: "toolu_recall",
			call: RECALL,
			input: { id: resultIn(request, "toolu_search").match(/r\d{12}/)[0] },
		}),
	];
	const [alone, pruned] = await Promise.all([work(t, ["claude"]), work(t, ["secateur", "claude"], recalls)]);
	const { requests } = pruned;
	const last = requests.at(-1);
	assert.ok(requests.length > 150);
	assertValid(pruned.server.requests);
	assert.equal(pruned.ofClass("compaction").length, 0, "no batch calls a model");

	const peak = (some) => Math.max(...some.map(({ tokens }) => tokens));
	assert.ok(peak(requests) < peak(alone.requests) / 2, `${peak(requests)} of ${peak(alone.requests)} tokens`);
	assert.ok(peak(requests.slice(100)) < peak(requests.slice(0, 100)) * 1.3, "the context has stopped growing");
	const breaks = breaksIn(requests);
	assert.ok(breaks.length > 0 && breaks.length <= requests.length / 10, `${breaks.length} breaks`);
	for (const request of breaks) {
		assert.notEqual(
			digestIn(request),
			digestIn(requests[requests.indexOf(request) - 1]),
			"only a batch breaks the cache",
		);
	}
	assert.ok(
		last.prefixes.some(({ block }) => block.type === "thinking"),
		"thinking since the last batch is sent",
	);

	// `claude -p` refuses any call that would need the user's permission.
	assert.equal(resultIn(last, "toolu_read7"), undefined);
	assert.equal(resultIn(last, "toolu_recall"), resultIn(requests[8], "toolu_read7"));

	for (const request of requests) {
		assert.ok(textOutsideResults(request).includes(RULE));
		assert.equal(everythingIn(request).split("tabs, never spaces").length, 2, "the project's rule is sent once");
		assert.match(textOutsideResults(request), /tabs, never spaces/);
		assert.match(textOutsideResults(request), /Primary working directory/);
	}
	assert.ok(textOutsideResults(last).includes(LATER_RULE));
	assert.match(digestIn(last), /module 181 has no tests/);

	const names = ({ body }) => body.tools.map(({ name }) => name);
	assert.deepEqual(pruned.ofClass("subagent").map(names), alone.ofClass("subagent").map(names));
	assert.equal(breaksIn(pruned.ofClass("subagent")).length, 0);

	const [bill, billAlone] = [pruned, alone].map(({ server }) => billOf(server.requests));
	assert.ok(bill < billAlone, `${bill} against ${billAlone}`);
	assert.match(
		pruned.runs[1].stderr,
		/^secateur: saved .* input tokens in 78 requests, about \$[\d.]+ at API prices\. To keep recall, [^\n]* the plugin\n$/,
	);
	const share = Math.round((100 * bill) / billAlone);
	t.diagnostic(
		`${requests.length} requests, ${breaks.length} batches, peak ${peak(requests)} of ${peak(alone.requests)}, bill ${share}%`,
	);
});
