import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { partsOf, textOf } from "./support/read.mjs";
import { assertSound, batches, fresh, newEdits, play, pruned, sharedPrefix } from "./support/session.mjs";
import { answer, profile, prose, START, step, steps, system, timed, user } from "./support/turns.mjs";
import { write } from "./support/write.mjs";

const [MINUTE, HOUR] = [60_000, 3_600_000];
const model = profile(200_000);
/** Rewriting is so dear here that rent never pays for a batch, and any other cause stands out. */
const dear = profile(200_000, { cost: { input: 3, output: 15, cacheRead: 0.003, cacheWrite: 3.75 } });
const reasons = (request) => [...new Set(newEdits(request).map((edit) => edit.reason))];
const work = [user("go"), ...steps(30, 2000), answer("Done.")];
const resumedAfter = (pause) => timed([...work, { ...user("go on"), pause }]);
const places = (requests) => batches(requests).map((request) => requests.indexOf(request));

describe("a cold cache", () => {
	const isCold = (turns, options, format = "pi") =>
		pruned(format, turns, { model: dear, ...options }).report.edits.some((edit) => edit.reason === "cold-cache");

	test("is acted on at once, and only once its lifetime has passed", () => {
		assert.deepEqual(reasons(pruned("pi", resumedAfter(HOUR), { model: dear })), ["cold-cache"]);
		assert.deepEqual(pruned("pi", resumedAfter(4 * MINUTE), { model: dear }).report.edits, []);
		const lasting = { ...dear, cache: { kind: "breakpoint", ttlSeconds: 3600 } };
		assert.deepEqual(
			[50 * MINUTE, 2 * HOUR].map((pause) => isCold(resumedAfter(pause), { model: lasting })),
			[false, true],
		);
	});

	test("follows a slow tool as well as a slow user", () => {
		const [reply, results] = step({ id: "slow", text: "built" });
		assert.ok(isCold(timed([...work.slice(0, -1), reply, { ...results, pause: HOUR }])));
	});

	test("is not cold where the host kept it warm", () => {
		const turns = resumedAfter(30 * MINUTE);
		const before = (minutes) => turns.at(-1).at - minutes * MINUTE;
		assert.ok(!isCold(turns, { warmedAt: [26, 22, 18, 14, 10, 6, 2].map(before) }));
		assert.ok(isCold(turns, { warmedAt: [26, 22].map(before) }));
		assert.ok(isCold(turns, { warmedAt: [before(-1)] }), "a later refresh cannot change a past decision");
	});

	test("is seen through timeOf in a format without times, and never without it", () => {
		const turns = resumedAfter(HOUR);
		assert.ok(!isCold(turns, {}, "anthropic"));
		assert.ok(isCold(turns, { timeOf: (message) => turns[message.turn].at }, "anthropic"));
		assert.ok(isCold(turns, { timeOf: (_, index) => turns[index].at }, "anthropic"));
	});

	const TIMES = {
		missing: () => undefined,
		equal: () => START,
		"in seconds": (at) => at / 1000,
		"in microseconds": (at) => at * 1000,
		"ISO strings": (at) => new Date(at).toISOString(),
		"in mixed units": (at, index) => [at, Math.floor(at / 1000), new Date(at).toISOString()][index % 3],
		"going backwards": (_, index) => START - index * HOUR,
		"an hour behind now and then": (at, index) => (index % 5 === 1 ? at - HOUR : at),
		"0 now and then": (at, index) => (index % 5 === 0 ? 0 : at),
		"from two clocks": (at, index) => (index < 55 ? at - START : at),
		"missing for a long, busy stretch": (at, index) => (index < 3 || index > 56 ? at : undefined),
		"only on the user's turns": (at, index) => (index === 0 || index === work.length ? at : undefined),
		nonsense: (_, index) => [Number.NaN, -5, Infinity, "noon", null, {}][index % 6],
	};
	for (const [name, spell] of Object.entries(TIMES)) {
		test(`is not inferred from times that are ${name}`, () => {
			const turns = [...work, user("go on")].map((turn, index) => ({
				...turn,
				at: spell(START + index * MINUTE, index),
			}));
			assert.ok(!isCold(turns));
			assert.ok(!isCold(turns, { timeOf: (message) => turns[message.turn].at }, "anthropic"));
		});
	}
});

test("no clock is read", (t) => {
	const history = write("pi", resumedAfter(HOUR));
	const clocks = [t.mock.method(Date, "now"), t.mock.method(performance, "now"), t.mock.method(globalThis, "Date")];
	// A new instance has no plan to answer from.
	const request = fresh().prune(history, { model: dear });
	const readings = clocks.map((clock) => clock.mock.callCount());
	t.mock.restoreAll();
	assert.deepEqual([reasons(request), readings], [["cold-cache"], [0, 0, 0]]);
});

test("a session within the newest tokens is left alone, even when cold", () => {
	const turns = timed([user("go"), ...steps(9, 1000), answer("Done."), { ...user("go on"), pause: HOUR }]);
	assert.deepEqual(batches(play("pi", turns, { model })), []);
});

describe("a long session", () => {
	const turns = timed([user("go"), ...steps(90, 1500)]);
	const under = (options) => play("pi", turns, { model, ...options });

	test("is pruned in a few batches", () => {
		const requests = under();
		assert.ok(places(requests).length > 0 && places(requests).length <= 9, `${places(requests)}`);
		assertSound(requests);
	});

	test("is pruned sooner where reading the cache is dearer, and only the ratios of the prices steer", () => {
		const priced = (cacheRead, scale = 1) => ({
			model: profile(200_000, {
				cost: { input: 4 * scale, output: 16 * scale, cacheRead: cacheRead * scale, cacheWrite: 5 * scale },
			}),
		});
		assert.ok(places(under(priced(2)))[0] < places(under(priced(0.25)))[0]);
		assert.deepEqual(places(under(priced(0.25, 64))), places(under(priced(0.25))));
	});

	test("is only evicted by careful, and sends least under lean", () => {
		const [careful, balanced, lean] = ["careful", "balanced", "lean"].map((preset) => under({ preset }));
		assert.deepEqual([...new Set(careful.at(-1).report.edits.map((edit) => edit.kind))], ["evict"]);
		const sent = (requests) => requests.reduce((sum, { report }) => sum + report.tokensAfter, 0);
		assert.ok(sent(lean) < sent(balanced));
		assert.deepEqual(under().at(-1).report, balanced.at(-1).report);
	});

	test("stays under a dearer price tier", () => {
		const tiers = [{ inputTokensAbove: 80_000, input: 6, output: 30, cacheRead: 0.6, cacheWrite: 7.5 }];
		const peak = (requests) => Math.max(...requests.map(({ report }) => report.tokensAfter));
		assert.ok(peak(under({ model: dear })) > 80_000);
		assert.ok(peak(under({ model: { ...dear, cost: { ...dear.cost, tiers } } })) <= 80_000);
	});

	test("goes deep enough at a limit not to act again soon", () => {
		for (const options of [{}, { preset: "careful" }, { protect: { recentTokens: 100_000 } }]) {
			const made = places(under({ model: dear, limits: { tokens: 45_000 }, ...options }));
			assert.ok(made.length > 0 && made.every((place, at) => at === 0 || place - made[at - 1] >= 4), `${made}`);
		}
	});
});

test("a changing date in the system prompt, or in the overhead, does not move past decisions", () => {
	const dates = ["1 May", "Wednesday, 30 September 2026, 11:59 pm (UTC+05:30)"];
	for (const options of [{ model }, { model: dear, limits: { tokens: 30_000 } }, { model: profile(32_000) }]) {
		const [first, second] = dates.map((date) => {
			const turns = [system(`${prose("rules", 1300)} ${date}`), user("go"), ...steps(400, 170)];
			return pruned("openai-chat", turns, { ...options, overhead: { tokens: 1300 + date.length } });
		});
		assert.ok(first.report.edits.length > 0);
		assert.equal(sharedPrefix(first.messages.slice(1), second.messages.slice(1)), first.messages.length - 1);
	}
});

describe("reported usage", () => {
	/** The first batch of a session whose provider counts `factor` times what we do, plus 3,000 tokens of its own. */
	function firstBatch(factor, name = () => "test") {
		const reply = (n) => ({ inputTokens: Math.round(3000 + factor(n) * n * 1080), model: name(n) });
		const requests = play("pi", timed([user("go"), ...steps(50, 1000, { reply })]), {
			model: dear,
			limits: { tokens: 45_000 },
		});
		return places(requests)[0];
	}

	test("brings a limit nearer when the provider counts more than we do, within bounds", () => {
		const [same, more, absurd] = [1, 1.4, 50].map((factor) => firstBatch(() => factor));
		assert.ok(more < same * 0.85, `${more} against ${same}`);
		assert.ok(absurd > same / 4, `${absurd} against ${same}`);
	});

	test("is not compared between two models", () => {
		assert.equal(
			firstBatch(
				() => 1.4,
				(n) => `model-${n}`,
			),
			firstBatch(() => 0),
		);
	});
});

describe("signed thinking", () => {
	const reply = (n) => ({ thinking: { text: prose(`thought${n}`, 60), signature: `sig${n}` } });
	const turns = timed([user("go"), ...steps(50, 1500, { reply })]);
	const thinkingAfterBatch = (options) => {
		const [first] = batches(play("anthropic", turns, { limits: { tokens: 60_000 }, ...options }));
		return { ...first, thinking: partsOf(first.messages, "thinking") };
	};

	test("is stripped by a batch where it is bound, and stays in the current request where it is not", () => {
		assert.deepEqual(thinkingAfterBatch({ model: { ...model, boundReasoning: true } }).thinking, []);
		assert.ok(textOf(thinkingAfterBatch({ model }).messages.slice(-2)).includes("thought"));
	});

	test("counts as bound for an unknown model, which gets a warning", () => {
		const { thinking, report } = thinkingAfterBatch({ model: "acme-large-9" });
		assert.deepEqual(thinking, []);
		assert.deepEqual(
			report.warnings.map(({ code, message }) => [code, message.includes("acme-large-9")]),
			[["unknown-model", true]],
		);
	});
});
