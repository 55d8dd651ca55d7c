// The second catalogue: the makers' own entries in the price list of litellm (MIT), in the shape of pi's models.

import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const PRICE_LIST = "litellm/model_prices_and_context_window_backup.json";
const PRINT_MEMBER = "import sys, zipfile; sys.stdout.buffer.write(zipfile.ZipFile(sys.argv[1]).read(sys.argv[2]))";

/** Fetches the package with pip, and installs nothing. */
export function litellmCatalogue() {
	const folder = mkdtempSync(join(tmpdir(), "litellm-"));
	const python = (...args) => execFileSync("python3", args, { encoding: "utf8", maxBuffer: 1 << 28 });
	try {
		python("-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", folder, "litellm");
		const [wheel] = readdirSync(folder);
		const entries = Object.entries(JSON.parse(python("-c", PRINT_MEMBER, join(folder, wheel), PRICE_LIST)));
		const chats = entries.filter(([, entry]) => ["chat", "responses"].includes(entry.mode));
		return { version: wheel.split("-")[1], models: chats.map(([id, entry]) => modelOf(id, entry)) };
	} finally {
		rmSync(folder, { recursive: true });
	}
}

function modelOf(id, entry) {
	const thresholds = Object.keys(entry).flatMap(
		(key) => /^input_cost_per_token_above_(\d+)k_tokens$/.exec(key)?.[1] ?? [],
	);
	const tiers = thresholds.map((k) => ({ ...pricesOf(entry, `_above_${k}k_tokens`), inputTokensAbove: k * 1000 }));
	// Some entries give their prices only by ranges of size.
	const [first, ...later] = entry.tiered_pricing ?? [entry];
	tiers.push(...later.map((range) => ({ ...pricesOf(range), inputTokensAbove: range.range[0] })));
	return {
		id,
		provider: entry.litellm_provider,
		takesTools: entry.supports_function_calling === true,
		contextWindow: entry.max_input_tokens,
		cost: { ...pricesOf(first), tiers },
	};
}

function pricesOf(entry, ending = "") {
	const perMillion = (key) => Number(((entry[key + ending] ?? entry[key] ?? 0) * 1e6).toPrecision(6));
	return {
		input: perMillion("input_cost_per_token"),
		output: perMillion("output_cost_per_token"),
		cacheRead: perMillion("cache_read_input_token_cost"),
		cacheWrite: perMillion("cache_creation_input_token_cost"),
	};
}
