import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { recall } from "secateur";
import { generate } from "./support/generate.mjs";
import { eachRequest, PROMISES } from "./support/promises.mjs";
import { BoundThinking } from "./support/provider.mjs";
import { idsIn, imagesOf, isChapter, partsOf, read, textOf } from "./support/read.mjs";
import { fresh, newEdits, play, recallWhole } from "./support/session.mjs";
import { ALL_FORMATS } from "./support/write.mjs";

// For a longer search: SEEDS=200 FIRST_SEED=1000 node --test tests/core/properties.test.mjs
const [SEEDS, FIRST_SEED] = [Number(process.env.SEEDS ?? 12), Number(process.env.FIRST_SEED ?? 1)];
const CLAUDE_FORMATS = ["pi", "ai-sdk", "anthropic", "langchain", "bedrock-converse"];
/** With Bedrock's neighbours apart, each message can be traced. `bedrock-converse.test.mjs` compares the joined ones. */
const APART = { alternateRoles: false };
const seeds = (offset) => Array.from({ length: SEEDS }, (_, at) => FIRST_SEED + offset * SEEDS + at);

/** Tries every case before it fails, so that one run names all the seeds to look at. */
function forAll(cases, check) {
	const failures = cases.flatMap((it) => {
		try {
			check(it);
			return [];
		} catch (error) {
			return [`seed ${it.seed}: ${error.message}`];
		}
	});
	assert.ok(failures.length === 0, failures.join("\n"));
}

function assertRecallable({ history, messages, options: { format } }) {
	const sent = new Set(partsOf(messages).flatMap((part) => [part.text, part.args]));
	const recalled = new Map();
	const byId = (id) => recalled.get(id) ?? recalled.set(id, recallWhole(history, id, { format })).get(id);
	const shown = idsIn(textOf(messages)).map(byId);
	for (const part of partsOf(history.filter((message) => message.stopReason !== "error"))) {
		const text = part.text ?? part.args;
		const label = text?.match(/zq\d+x/)?.[0];
		if (!label || sent.has(text) || part.kind === "thinking") continue;
		const isWhole = (it) => it.text === text && (part.images ?? []).every((data) => it.images.includes(data));
		if (shown.some(isWhole)) continue;
		const hits = idsIn(recall(history, { query: label }, { format }).text);
		const originals = hits.map((id) => byId(part.kind === "call" ? `${id}.args` : id));
		assert.ok(originals.some(isWhole), `the ${part.kind} ${label} cannot be recalled`);
	}
	const images = new Set(imagesOf(history));
	for (const data of shown.flatMap((it) => it.images)) assert.ok(images.has(data));
}

for (const [offset, format] of ALL_FORMATS.entries()) {
	describe(`generated ${format} sessions`, () => {
		let played;
		const sessions = () =>
			(played ??= seeds(offset).map((seed) => {
				const { turns, options } = generate(seed);
				return { seed, requests: play(format, turns, { ...options, ...APART }) };
			}));

		test("they are long enough to be evicted and folded", () => {
			const edits = sessions().flatMap(({ requests }) => requests.flatMap(newEdits));
			for (const kind of ["evict", "fold"])
				assert.ok(
					edits.some((edit) => edit.kind === kind),
					kind,
				);
		});

		for (const [name, check] of Object.entries(PROMISES))
			test(name, () => forAll(sessions(), ({ requests }) => eachRequest(requests, check)));

		test("a fresh instance gives what a warm one gave", () =>
			forAll(sessions(), ({ requests }) => {
				for (const { history, options, messages, report } of [requests[requests.length >> 1], requests.at(-1)])
					assert.deepEqual(fresh().prune(history, options), { messages, report });
			}));

		test("every text set aside can be recalled exactly", () =>
			forAll(sessions(), ({ requests }) => assertRecallable(requests.at(-1))));

		test("thinking goes only where the provider allows it", () =>
			forAll(sessions(), ({ requests }) =>
				eachRequest(requests, ({ history, messages }) => {
					const turns = new Set(messages.map((message) => message.turn));
					const fixed = (list) =>
						partsOf(list, "thinking").filter((part) => !(CLAUDE_FORMATS.includes(format) && part.signature));
					assert.deepEqual(fixed(messages), fixed(history.filter((message) => turns.has(message.turn))));
				}),
			));

		if (CLAUDE_FORMATS.includes(format)) {
			test("bound thinking is never sent after a changed prefix", () =>
				forAll(sessions(), ({ requests }) => {
					const claude = new BoundThinking();
					eachRequest(requests, ({ history, messages, options }, previous) => {
						if (!previous || !options.model.boundReasoning) return;
						claude.replied(previous.messages, history.slice(previous.history.length));
						claude.assertAccepted(messages);
					});
				}));
		}
	});
}

test("one conversation is cut at the same steps, with the same ids, in every format", () => {
	const cases = seeds(ALL_FORMATS.length).map((seed) => ({ seed }));
	forAll(cases, ({ seed }) => {
		const { turns, options } = generate(seed, { portable: true });
		const spoken = turns.filter((turn) => turn.role !== "system");
		const outline = ({ messages }) => ({
			turns: [...new Set(messages.map((message) => message.turn))],
			chapters: messages.filter(isChapter).map((message) => read(message).parts[0].text),
			ids: idsIn(textOf(messages)),
		});
		const [expected, ...others] = ALL_FORMATS.map((format) =>
			play(format, spoken, { ...options, ...APART }).map(outline),
		);
		others.forEach((actual, at) => {
			const first = actual.findIndex((it, index) => JSON.stringify(it) !== JSON.stringify(expected[index]));
			assert.equal(first, -1, `${ALL_FORMATS[at + 1]} differs from ${ALL_FORMATS[0]} at request ${first}`);
		});
	});
});
