// One measurement, in a process of its own: `node jobs.mjs JOB INPUT_FILE ARGS_JSON` prints its figures as JSON.
import { readFileSync } from "node:fs";
import { SHAPES } from "./growth.mjs";
import { generateHistory, OPTIONS, requestEnds, textsOf, toAnthropic } from "./history.mjs";
import { POLICIES } from "./policies.mjs";
import { PATHS, requestsOf, storedConversations } from "./server.mjs";

const COUNTERS = {
	secateur: async () => (await import("secateur")).countTokens,
	"gpt-tokenizer": async () => {
		const { countTokens } = await import("gpt-tokenizer/encoding/o200k_base");
		const options = { disallowedSpecial: new Set() };
		return (text) => countTokens(text, options);
	},
	tiktoken: async () => {
		const encoding = (await import("tiktoken")).get_encoding("o200k_base");
		return (text) => encoding.encode_ordinary(text).length;
	},
	"js-tiktoken": async () => {
		const encoding = (await import("js-tiktoken")).getEncoding("o200k_base");
		return (text) => encoding.encode(text, [], []).length;
	},
};

function time(work) {
	const start = performance.now();
	work();
	return performance.now() - start;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Notes the memory of each wasm instance as it is made, since the package does not expose it. */
function watchWasmMemory() {
	const memories = [];
	WebAssembly.Instance = class extends WebAssembly.Instance {
		constructor(...args) {
			super(...args);
			if (this.exports.memory) memories.push(this.exports.memory);
		}
	};
	return () => {
		if (memories.length === 0) throw new Error("secateur made no wasm instance that the benchmark could see");
		return memories.at(-1).buffer.byteLength;
	};
}

/** secateur, and the megabytes that it takes: the wasm's memory, and what the live JS heap has grown by since. */
async function loadWatched() {
	const heapBytes = () => {
		globalThis.gc();
		return process.memoryUsage().heapUsed;
	};
	const before = heapBytes();
	const wasmBytes = watchWasmMemory();
	const secateur = await import("secateur");
	const megabytes = () => (wasmBytes() + heapBytes() - before) / 1e6;
	return { ...secateur, megabytes };
}

const JOBS = {
	/** One pass over texts that this process has not seen, with start-up left out. */
	async count(texts, { library }) {
		const count = await COUNTERS[library]();
		count("start");
		let tokens = 0;
		const ms = time(() => {
			for (const text of texts) tokens += count(text);
		});
		return { ms, tokens };
	},

	async start(_, { library }) {
		const start = performance.now();
		(await COUNTERS[library]())("Hello, world.");
		return { ms: performance.now() - start };
	},

	async run(_, { character }) {
		const count = await COUNTERS.secateur();
		const best = (length) => {
			const text = Buffer.from(character.repeat(length)).toString();
			return Math.min(...Array.from({ length: 5 }, () => time(() => count(text))));
		};
		// The long run goes first, so that the short one does not pay for compiling and flatter the ratio.
		return { long: best(1_000_000), short: best(100_000) };
	},

	/** A first call on one shape of history. A smaller one goes before it, so that compiling flatters no ratio. */
	async growth(_, { shape, size }) {
		const { prune, recall } = await import("secateur");
		const { history, options, query } = SHAPES[shape];
		const settings = { format: "anthropic", model: { contextWindow: 1e6 }, recall: true, ...options };
		const call = (messages) => (query ? recall(messages, { query }, { maxTokens: 100 }) : prune(messages, settings));
		call([{ role: "user", content: "warm up" }, ...history(size / 4)]);
		const messages = history(size);
		return { ms: time(() => call(messages)) };
	},

	async countHistory(history, { library }) {
		return JOBS.count(textsOf(history), { library });
	},

	/** The first `prune` of all but the last 40 steps, then one for each further step, each on a deep copy. */
	async prune(history, { policy }) {
		const options = () => ({ ...OPTIONS, ...POLICIES[policy]?.() });
		const { prune, countTokens, megabytes } = await loadWatched();
		countTokens("start");
		const [firstEnd, ...ends] = requestEnds(history).slice(-41);
		const idle = megabytes();
		const first = time(() => prune(history.slice(0, firstEnd), options()));
		const firstMemory = megabytes() - idle;
		const [clones, repeats] = [[], []];
		for (const end of ends) {
			let copy;
			clones.push(time(() => (copy = structuredClone(history.slice(0, end)))));
			repeats.push(time(() => prune(copy, options())));
		}
		return { first, firstMemory, repeat: median(repeats), repeatMemory: megabytes() - idle, clone: median(clones) };
	},

	/** The same for the bytes of an Anthropic request, which is also marked. The client's own marker is on its end. */
	async body(history) {
		const { prepareBody } = await import("../pkg/body.js");
		const [first, ...repeats] = requestEnds(history)
			.slice(-41)
			.map((end) => {
				const messages = structuredClone(history.slice(0, end).map(toAnthropic));
				messages.at(-1).content.at(-1).cache_control = { type: "ephemeral" };
				const bytes = Buffer.from(JSON.stringify({ model: OPTIONS.model, max_tokens: 32_000, messages }));
				return { ms: time(() => prepareBody(bytes, { recall: true }, { markers: {} })), bytes: bytes.length };
			});
		return { first: first.ms, repeat: median(repeats.map(({ ms }) => ms)), bytes: first.bytes };
	},

	/** The same for `recall` with a query, a different one each time. */
	async search(history) {
		const { recall, countTokens } = await import("secateur");
		countTokens("start");
		const [firstEnd, ...ends] = requestEnds(history).slice(-41);
		const search = (messages, end) => {
			const query = `why does module${end % 60} return an error for the default options`;
			return time(() => recall(messages, { query }, { format: OPTIONS.format }));
		};
		const first = search(history.slice(0, firstEnd), firstEnd);
		return { first, repeat: median(ends.map((end) => search(structuredClone(history.slice(0, end)), end))) };
	},

	/** The same for `recall` of the id that a search gave, which also says where in the history that is. */
	async hits(history) {
		const { recall } = await import("secateur");
		const ends = requestEnds(history).slice(-41);
		const options = { format: OPTIONS.format };
		const { hits } = recall(history.slice(0, ends[0]), { query: "return an error" }, options);
		const [clones, repeats] = [[], []];
		for (const [turn, end] of ends.entries()) {
			let copy;
			clones.push(time(() => (copy = structuredClone(history.slice(0, end)))));
			repeats.push(time(() => recall(copy, { id: hits[turn % hits.length].id }, options)));
		}
		return { repeat: median(repeats), clone: median(clones) };
	},

	/** Each request is timed beside a clone of its history. */
	async server(pool, { path }) {
		const conversations = storedConversations(pool, PATHS[path].convert);
		// The host's own code is none of Secateur's memory.
		if (PATHS[path].host) await import(PATHS[path].host);
		const secateur = await loadWatched();
		const handle = await PATHS[path].load(secateur);
		const [calls, clones] = [[], []];
		for (const { round, history } of requestsOf(conversations)) {
			const start = performance.now();
			await handle(history);
			if (round === 0) continue;
			calls.push(performance.now() - start);
			clones.push(time(() => structuredClone(history)));
		}
		return { call: median(calls), meanCall: mean(calls), clone: median(clones), memory: secateur.megabytes() };
	},

	/** 100 conversations take turns, each growing by a step, and give way to new ones after 25 turns. */
	async conversations(pool, { cacheBytes }) {
		const { configure, prune, megabytes } = await loadWatched();
		configure({ cacheBytes });
		const readings = {};
		for (let quarter = 1; quarter <= 4; quarter++) {
			takeTurns(prune, pool, quarter * 100);
			readings[quarter * 2500] = megabytes();
		}
		return readings;
	},
};

/** The histories are made here, so that they are gone by the time that memory is measured. */
function takeTurns(prune, pool, firstSeed) {
	const histories = Array.from({ length: 100 }, (_, index) => generateHistory(pool, 200, firstSeed + index));
	for (let turn = -25; turn < 0; turn++) {
		for (const history of histories) prune(history.slice(0, requestEnds(history).at(turn)), OPTIONS);
	}
}

const [job, inputFile, args] = process.argv.slice(2);
// Held to the end, or collecting it would pass for memory that Secateur did not use.
globalThis.input = JSON.parse(readFileSync(inputFile, "utf8"));
console.log(JSON.stringify(await JOBS[job](globalThis.input, JSON.parse(args))));
