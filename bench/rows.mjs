// The benchmark's rows. Each group yields `{ work, figure, unit, target, detail }`; a target is `[sign, bound]`.
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { SHAPES } from "./growth.mjs";
import { generateHistory, requestEnds } from "./history.mjs";
import { POLICIES } from "./policies.mjs";
import { proxyRows } from "./proxy.mjs";
import { seeded } from "./random.mjs";
import { PATHS, USERS } from "./server.mjs";
import { bytesOf, chinese, installed, KINDS, samples } from "./texts.mjs";

const PEER = "gpt-tokenizer";
const MEMORY_BOUND_MB = 96;
/** Low enough to be reached halfway through a long run. */
const LOW_BOUND_MB = 48;

const ms = (value) => `${value.toFixed(value < 10 ? 2 : 0)} ms`;
const mb = (value) => `${value.toFixed(1)} MB`;
const ratio = (work, ours, theirs, target, show = ms) => ({
	work,
	figure: ours / theirs,
	unit: "×",
	target,
	detail: `${show(ours)} / ${show(theirs)}`,
});

const pool = (bytes) => ({ code: installed("code", bytes).join("\n"), prose: installed("prose", 1e6).join("\n") });

export const GROUPS = {
	async *count({ measure, folder }) {
		const byKind = await samples(folder);
		const mix = { source: "all four", texts: seeded(1).shuffle(KINDS.flatMap((kind) => byKind[kind].texts)) };
		for (const [kind, { source, texts }] of Object.entries({ ...byKind, mix })) {
			const peers = kind === "mix" ? [PEER, "tiktoken", "js-tiktoken"] : [PEER];
			const [ours, ...others] = measure(texts, ...["secateur", ...peers].map((library) => ["count", { library }]));
			const reference = others[peers.indexOf("tiktoken")];
			if (reference && reference.tokens !== ours.tokens) {
				throw new Error(`secateur counts ${ours.tokens} tokens where tiktoken counts ${reference.tokens}`);
			}
			const speed = (result) => bytesOf(texts) / result.ms / 1000;
			for (const [index, peer] of peers.entries()) {
				const target = peer !== PEER ? undefined : ["≥", kind === "mix" ? 6 : 1];
				const work = `Counting unseen ${kind} (${source}), speed over ${peer}'s`;
				yield ratio(work, speed(ours), speed(others[index]), target, (value) => `${mb(value)}/s`);
			}
		}
	},

	*runs({ measure }) {
		for (const character of ["a", " ", "\n", "=", "7", "中"]) {
			const [{ long, short }] = measure(null, ["run", { character }]);
			yield ratio(`A million of ${JSON.stringify(character)}, over a hundred thousand`, long, short, ["≤", 15]);
		}
	},

	*start({ measure }) {
		const [ours, peer] = measure(null, ["start", { library: "secateur" }], ["start", { library: PEER }]);
		yield ratio(`Import and first count, over ${PEER}'s`, ours.ms, peer.ms, ["≤", 0.2]);
	},

	*prune({ measure }) {
		// The last 40 steps are for the repeats, so the first call sees about 1,000 messages.
		const history = generateHistory(pool(8e6), 1080);
		const firstSeen = history.slice(0, requestEnds(history).at(-41));
		const [ours] = measure(history, ["prune"]);
		const [peer] = measure(firstSeen, ["countHistory", { library: PEER }]);
		const size = `${firstSeen.length} messages, ${mb(bytesOf([JSON.stringify(firstSeen)]) / 1e6)}`;
		yield ratio(`First prune (${size}), over ${PEER} counting it`, ours.first, peer.ms, ["≤", 0.5]);
		yield ratio("Repeat prune, a step longer, over structuredClone", ours.repeat, ours.clone, ["≤", 0.6]);
	},

	*body({ measure }) {
		const [{ first, repeat, bytes }] = measure(generateHistory(pool(8e6), 1280), ["body"]);
		const work = `A request body of ${mb(bytes / 1e6)}, a step longer, pruned and marked`;
		yield { work, figure: repeat, unit: " ms", target: ["≤", 20], detail: `the first call takes ${ms(first)}` };
	},

	proxy: () => proxyRows(generateHistory(pool(8e6), 1280)),

	async *server({ measureOnce }) {
		const words = (await chinese()).join("");
		for (const [language, text] of Object.entries({ English: pool(8e6), Chinese: { code: words, prose: words } })) {
			for (const path of Object.keys(PATHS)) {
				const { call, meanCall, clone, memory } = measureOnce(text, "server", { path });
				const work = `${USERS} conversations of 2 MB taking turns, ${language}, ${path}`;
				const speed = ratio(`${work}: a call, over structuredClone`, call, clone, ["≤", 2]);
				yield { ...speed, detail: `${speed.detail}, medians; the mean call takes ${ms(meanCall)}` };
				yield { work: `${work}: wasm and heap`, figure: memory, unit: " MB", target: ["≤", MEMORY_BOUND_MB] };
			}
		}
	},

	*search({ measure }) {
		const [search, prune] = measure(generateHistory(pool(8e6), 1080), ["search"], ["prune"]);
		yield ratio("First search of that history, over its first prune", search.first, prune.first, ["≤", 1]);
		yield ratio("Repeat search, a step longer, over the first prune", search.repeat, prune.first, ["≤", 0.1]);
	},

	*scale({ measure }) {
		const text = pool(8e6);
		const [[small], [large]] = [1080, 10_800].map((length) => measure(generateHistory(text, length), ["prune"]));
		for (const call of ["first", "repeat"]) {
			const work = `Ten times the history: ${call} prune`;
			yield ratio(`${work}, time`, large[call], small[call], ["≤", 12]);
			yield ratio(`${work}, memory`, large[`${call}Memory`], small[`${call}Memory`], ["≤", 12], mb);
		}
		// The smaller history fits in the processor's cache, so even a copy grows by more than ten times.
		yield ratio("Ten times the history: structuredClone, time", large.clone, small.clone);
	},

	*policies({ measure }) {
		const [text, policies] = [pool(8e6), Object.keys(POLICIES)];
		const jobs = [...policies.map((policy) => ["prune", { policy }]), ["hits"]];
		const [small, large] = [1080, 10_800].map((length) => measure(generateHistory(text, length), ...jobs));
		for (const [index, name] of [...policies.map((policy) => `prune with ${policy}`), "recall by id"].entries()) {
			for (const [size, { repeat, clone }] of [
				["1,000", small[index]],
				["10,000", large[index]],
			]) {
				yield ratio(`Repeat ${name}, ${size} messages, over structuredClone`, repeat, clone, ["≤", 1]);
			}
			if (small[index].first === undefined) continue;
			yield ratio(`Ten times the history: first ${name}`, large[index].first, small[index].first, ["≤", 12]);
		}
	},

	*growth({ measure }) {
		for (const shape of Object.keys(SHAPES)) {
			const [small, large] = measure(null, ...[1000, 10_000].map((size) => ["growth", { shape, size }]));
			yield ratio(`Ten times the ${shape}: first call`, large.ms, small.ms, ["≤", 12]);
		}
	},

	*memory({ measureOnce }) {
		const readings = measureOnce(pool(2e6), "conversations", { cacheBytes: LOW_BOUND_MB * 1e6 });
		const work = `100 conversations at a time, under a bound of ${LOW_BOUND_MB} MB: memory after 10,000 calls`;
		const detail = `every 2,500 calls: ${Object.values(readings).map(mb).join(", ")}`;
		yield { work, figure: readings[10_000], unit: " MB", target: ["≤", LOW_BOUND_MB], detail };
	},

	*size() {
		const wasm = readFileSync(new URL(import.meta.resolve("secateur/secateur.wasm")));
		yield { work: "The wasm", figure: wasm.length / 1e6, unit: " MB", target: ["≤", 2.78] };
		yield { work: "The wasm, gzipped", figure: gzipSync(wasm).length / 1e6, unit: " MB", target: ["≤", 1.44] };
	},
};
