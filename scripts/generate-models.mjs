// Writes src/models/table.rs from the catalogue in @earendil-works/pi-ai (MIT), checked against litellm's (MIT) and the
// ids in Anthropic's SDK. It fetches the newest of each with npm and pip.
import { readFileSync, writeFileSync } from "node:fs";
import { litellmCatalogue } from "./lib/litellm.mjs";
import { npmCatalogues } from "./lib/npm-catalogues.mjs";

const TABLE = new URL("../src/models/table.rs", import.meta.url);
const [pi, litellm] = [await npmCatalogues(), litellmCatalogue()];
const listedBy = (provider) => pi.models.filter((model) => model.provider === provider);

const GATEWAYS = ["openrouter", "vercel-ai-gateway", "opencode"];
/** The first source to list a model wins, so makers come before gateways. */
const SOURCES = [
	...["anthropic", "openai", "google", "deepseek", "xai", "moonshotai", "zai", "minimax", "mistral", "meta", "xiaomi"],
	...GATEWAYS,
];

/** How the names of each maker's models start, and what the catalogues call that maker. Makers also resell others' models. */
const MAKERS = [
	[/^claude-/, "anthropic"],
	[/^(gpt-(?!oss)|o\d|chat-latest)/, "openai"],
	[/^(gemini|deep-research)-/, "google", "gemini"],
	[/^deepseek-/, "deepseek"],
	[/^grok-/, "xai"],
	[/^(kimi|moonshot)-/, "moonshotai", "moonshot"],
	[/^glm-/, "zai"],
	[/^minimax-/, "minimax"],
	[/^(open-)?[a-z]+[sx]tral-/, "mistral"],
	[/^mimo-/, "xiaomi", "xiaomi_mimo"],
	[/^qw(en|q)/, "dashscope"],
	[/^command-/, "cohere_chat"],
];

/** From GPT-5 on, OpenAI keeps this much of a window for the reply, whatever the request asks for. */
const OPENAI_REPLY_TOKENS = 128_000;
const OPENAI_WHOLE_WINDOWS = [400_000, 1_000_000, 1_050_000];
/** What src/models/profile.rs assumes of a model that has no row. */
const DEFAULT_WINDOW = 200_000;

/** Must agree with `spell` in src/models/id.rs, whose tests look up every row. */
const spell = (id) => id.toLowerCase().replace(/\.|(?<=\d)p(?=\d)/g, "-");
const nameOf = (model) => spell(model.id.split("/").at(-1));

const isFromMaker = (model) =>
	MAKERS.some(([start, ...providers]) => start.test(nameOf(model)) && providers.includes(model.provider));

/** Routers stand for no one model, and a gateway's free or batch rate is not the model's price. */
const isListPrice = ({ id, cost }) => !/^openrouter\/|^auto$|:|-free$|-batch$/.test(id) && cost.input >= 0;

/** `gpt-5-6-sol` is 5.6; `gpt-4o` is 4; `claude-opus-latest` has none. */
function versionOf(name) {
	const [, major, minor = 0] = /-(\d)(?:-(\d)(?:-|$))?/.exec(name) ?? [];
	return Number(`${major}.${minor}`);
}

/**
 * The catalogue has little on caches and bound reasoning, so these go by the family. Where a lifetime varies or is not
 * published, a long one is assumed: taking a warm cache for cold wastes a rewrite. Reasoning counts as bound in doubt,
 * as for an alias that moves between versions, or a Claude 5 that only gateways list.
 */
function behaviourOf(name, { cost, promptCache }) {
	const version = versionOf(name);
	if (name.startsWith("claude-")) {
		const maker = listedBy("anthropic").find(({ id }) => id === name.replace(/-fast$/, ""));
		const bound = maker ? maker.compat?.supportsMidConvoEffort === true : !(version < 5);
		return { cache: "Breakpoint", ttl: promptCache?.short ?? 300, bound };
	}
	const cache = cost.cacheRead > 0 || cost.input === 0 ? "Prefix" : "None";
	if (/^(gpt-(?!oss)|o\d|chat-latest)/.test(name)) {
		const hasBreakpoints = cache === "Prefix" && (version >= 5.6 || cost.cacheWrite > cost.input);
		const bound = version >= 6.2 || (name.endsWith("-latest") && Number.isNaN(version));
		return { cache: hasBreakpoints ? "Breakpoint" : cache, ttl: hasBreakpoints || version >= 5 ? 1800 : 600, bound };
	}
	return { cache, ttl: promptCache?.short ?? 3600, bound: false };
}

/** Both catalogues give the whole window for some of OpenAI's models, and the input limit for others. */
function inputLimitOf(name, { contextWindow = Infinity, checkedLimit = Infinity }) {
	const isWhole = (tokens) => /^(gpt-(?!4|oss)|chat-latest)/.test(name) && OPENAI_WHOLE_WINDOWS.includes(tokens);
	return Math.min(...[contextWindow, checkedLimit].map((it) => (isWhole(it) ? it - OPENAI_REPLY_TOKENS : it)));
}

/** The maker's prices in place of a gateway's. What the maker's entry leaves out is kept in proportion. */
function makersCost(maker, gateway) {
	const readShare = gateway.input && gateway.cacheRead / gateway.input;
	const filled = (prices) => ({ ...prices, cacheRead: prices.cacheRead || prices.input * readShare });
	const keepsTiers = maker.tiers.length === 0 && maker.input === gateway.input;
	return { ...filled(maker), tiers: keepsTiers ? gateway.tiers : maker.tiers.map(filled) };
}

/** Whether an entry that only litellm has says enough for a row. It often omits a cache's price, but not OpenAI's. */
function isWorthARow(model) {
	const isCacheKnown = model.cost.cacheRead > 0 || model.provider === "openai";
	const isForAgents = model.takesTools && !/-(audio|beta|experimental)\b/.test(model.id);
	return isCacheKnown && isForAgents && model.contextWindow > 0 && isListPrice(model);
}

/** The limits are those of the maker's API, and go by the window. So a model that it no longer lists has another's. */
function requestLimitsOf(name, model) {
	const [, maker] = MAKERS.find(([start]) => start.test(name)) ?? [];
	if (model.inputLimits?.maxRequestBytes || !SOURCES.includes(maker)) return model.inputLimits;
	const distance = (other) => Math.abs(inputLimitOf(nameOf(other), other) - inputLimitOf(name, model));
	const others = listedBy(maker).filter((other) => other.inputLimits?.maxRequestBytes);
	return others.toSorted((a, b) => distance(a) - distance(b))[0]?.inputLimits ?? model.inputLimits;
}

const float = (number) => (Number.isInteger(number) ? `${number}.0` : String(Number(number.toPrecision(6))));
const prices = (cost) => `[${[cost.input, cost.output, cost.cacheRead, cost.cacheWrite].map(float).join(", ")}]`;
const option = (value) => (value === undefined ? "None" : `Some(${value})`);

function rowOf(name, model) {
	const { cache, ttl, bound } = behaviourOf(name, model);
	const limits = requestLimitsOf(name, model);
	const tiers = (model.cost.tiers ?? [])
		.toSorted((a, b) => a.inputTokensAbove - b.inputTokensAbove)
		.map((tier) => `(${tier.inputTokensAbove}, ${prices(tier)})`);
	const fields = [
		inputLimitOf(name, model),
		prices(model.cost),
		`&[${tiers.join(", ")}]`,
		`Cache::${cache}`,
		ttl,
		bound,
		option(limits?.maxRequestBytes),
		option(limits?.images?.maxPerRequest),
	];
	return `    ("${name}", Row(${fields.join(", ")})),`;
}

const models = new Map();
for (const model of SOURCES.flatMap(listedBy).filter(isListPrice)) {
	// A subscription lists its models at no price, so a later source that has one is better.
	const known = models.get(nameOf(model));
	if (!known || (known.cost.input === 0 && model.cost.input > 0)) models.set(nameOf(model), model);
	// With no word from the maker, an id may lead to any gateway, and only the smallest of their windows is safe.
	const chosen = models.get(nameOf(model));
	const contextWindow = Math.min(model.contextWindow, known?.contextWindow ?? Infinity);
	if (GATEWAYS.includes(chosen.provider)) models.set(nameOf(model), { ...chosen, contextWindow });
}

// Shorter ids come first, so that a model has its row before its snapshots are met.
for (const second of litellm.models.filter(isFromMaker).sort((a, b) => nameOf(a).length - nameOf(b).length)) {
	const [name, hasPrice] = [nameOf(second), second.cost.input > 0];
	const first = models.get(name);
	if (first) {
		const checkedLimit = Math.min(first.checkedLimit ?? Infinity, second.contextWindow ?? Infinity);
		// Where both have the maker's price and differ, the lower one is mostly an offer that has ended.
		const keepsCost = !hasPrice || (isFromMaker(first) && first.cost.input >= second.cost.input);
		models.set(name, { ...first, checkedLimit, cost: keepsCost ? first.cost : makersCost(second.cost, first.cost) });
	} else if (hasPrice && isWorthARow(second)) {
		const isSnapshot = models.has(name.replace(/-(latest|20\d{6}|20\d\d-\d\d-\d\d)$/, ""));
		if (!isSnapshot) models.set(name, { ...second, contextWindow: undefined, checkedLimit: second.contextWindow });
	}
}

// Anthropic's SDK names a model before the catalogues do. Until they have it, it takes the figures of the one before.
for (const name of pi.claudeIds.filter((id) => /^claude-[a-z]+-\d(-\d)?$/.test(id))) {
	const [line] = /^\D+/.exec(name);
	const earlier = [...models.keys()].filter((it) => it.startsWith(line) && /\d$/.test(it) && it < name).sort();
	if (!models.has(name) && earlier.length > 0) models.set(name, models.get(earlier.at(-1)));
}

// A host may serve a model with a smaller window than its maker does. Where the id shows the host, that window holds.
const hostedWindows = new Map();
for (const model of pi.models.filter((model) => !isFromMaker(model))) {
	const isBedrock = model.provider === "amazon-bedrock";
	const name = isBedrock ? spell(model.id.replace(/^([a-z-]+\.)+|-v?1:\d$/g, "")) : nameOf(model);
	const id = spell(isBedrock || model.id.includes("/") ? model.id : `${model.provider}/${model.id}`);
	const window = Math.min(inputLimitOf(name, model), hostedWindows.get(id) ?? Infinity);
	const usual = models.has(name) ? inputLimitOf(name, models.get(name)) : DEFAULT_WINDOW;
	if (window < usual && isListPrice({ ...model, id: name })) hostedWindows.set(id, window);
}

const hosted = [...hostedWindows.keys()].sort().map((id) => `    ("${id}", ${hostedWindows.get(id)}),`);
// A model that the catalogues have dropped may still be served, and its last figures are better than a guess.
const lastRows = readFileSync(TABLE, "utf8").matchAll(/^ +\("(.+)", Row.*/gm);
const rowsByName = new Map([...lastRows].map(([row, name]) => [name, row]));
for (const [name, model] of models) rowsByName.set(name, rowOf(name, model));
const rows = [...rowsByName.keys()].sort().map((name) => rowsByName.get(name));
writeFileSync(
	TABLE,
	`//! Generated by scripts/generate-models.mjs from the catalogues of @earendil-works/pi-ai ${pi.version} (MIT) and
//! litellm ${litellm.version} (MIT). Do not edit.

use super::CacheKind as Cache;
use super::id::Row;

/// Sorted by name.
#[rustfmt::skip]
#[allow(clippy::approx_constant, reason = "these are prices")]
pub static MODELS: &[(&str, Row)] = &[
${rows.join("\n")}
];

/// The ids under which a host serves a model with a smaller window than its row, or the default, has.
#[rustfmt::skip]
pub static HOSTED_WINDOWS: &[(&str, usize)] = &[
${hosted.join("\n")}
];
`,
);
console.log(`Wrote ${rows.length} models from pi-ai ${pi.version} and litellm ${litellm.version}.`);
