// The check of an edit's reason must itself be able to fail.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertReasonsTrue } from "./support/reasons.mjs";
import { newEdits, play } from "./support/session.mjs";
import { answer, profile, prose, step, steps, timed, user } from "./support/turns.mjs";

const model = profile(200_000);
const protect = { recentTokens: 4000 };
const work = [user("go"), ...steps(12, 1000)];
const resumed = { ...user("go on"), pause: 3_600_000 };
const reread = (id) => step({ id, name: "read", args: { path: "a.ts" }, text: prose("contents", 500) });
const thought = (n) => ({ model: "claude-opus-4-5", thinking: { text: prose(`t${n}`, 50), signature: `sig${n}` } });
const thoughtfulWork = [user("go"), ...steps(12, 1000, { reply: thought })];
const tiers = [{ inputTokensAbove: 10_000, input: 6 }];

/** For each reason, a session and the options that lead to it. */
const CASES = {
	limit: [work, { limits: { tokens: 10_000 } }],
	"cold-cache": [[...work, answer("Done."), resumed], { protect, limits: { bytes: 1e6 } }],
	"price-tier": [work, { protect, model: { ...model, cost: { ...model.cost, tiers } } }],
	"rent-paid": [[user("go"), ...steps(30, 1000)], { protect }],
	superseded: [[...work, ...reread("r1"), ...reread("r2"), answer("Done."), resumed], { protect }],
	"spent-reasoning": [[...thoughtfulWork, answer("Done."), resumed], { protect }],
	"voided-reasoning": [thoughtfulWork, { limits: { tokens: 10_000 }, model: { ...model, boundReasoning: true } }],
	"failed-turn": [[user("go"), answer("a", { failed: true }), answer("b", { failed: true })], {}],
};

for (const [reason, [turns, options]] of Object.entries(CASES)) {
	test(`an edit made for ${reason} passes for no untrue reason`, () => {
		const requests = play("pi", timed(turns), { model, ...options });
		const hasReason = (edit) => edit.reason === reason;
		const at = requests.findIndex((request) => newEdits(request).some(hasReason));
		const edit = newEdits(requests[at]).find(hasReason);
		const claim = (claimed) => () =>
			assertReasonsTrue({ ...requests[at], report: { edits: [{ ...edit, reason: claimed }] } }, requests[at - 1]);

		// A superseded result goes along with a batch that has a reason of its own.
		const trueReasons = reason === "superseded" ? [reason, "cold-cache"] : [reason];
		for (const it of trueReasons) assert.doesNotThrow(claim(it));
		for (const other of Object.keys(CASES).filter((it) => !trueReasons.includes(it)))
			assert.throws(claim(other), /untrue reason/, other);
		assert.throws(claim("whim"), /unknown reason/);
	});
}
