// Runs one task through a provider's real package with and without pruning, and compares what reached the server.

import assert from "node:assert/strict";
import { test } from "node:test";
import { answer, assertRecalled, eager, holds, startServer, valuesOf } from "../support/wire.mjs";

const MARKERS = ["cache_control", "cachePoint", "prompt_cache_breakpoint"];

// A package that ignored its base URL would otherwise call the real provider.
const { fetch } = globalThis;
globalThis.fetch = (input, init) => {
	assert.equal(new URL(input.url ?? input).hostname, "127.0.0.1");
	return fetch(input, init);
};

/** How many markers of each kind a request has, leaving out the kinds that it has none of. */
export function markersIn(body) {
	const counts = MARKERS.map((key) => [key, valuesOf(key, body).length]);
	return Object.fromEntries(counts.filter(([, count]) => count > 0));
}

/** `run(model, options)` does the task and gives the last text. Without options it uses no adapter. */
export async function exchange(run, model, options, more) {
	const { url, exchanges } = await startServer();
	const warnings = new Set();
	const onReport = (report) => {
		for (const { code } of report.warnings) warnings.add(code);
	};
	const text = await run(await model(url), options && { ...eager, ...options, onReport }, more);
	assert.deepEqual(
		exchanges.flatMap(({ refusal }) => refusal ?? []),
		[],
	);
	return { text, exchanges, warnings: [...warnings], last: exchanges.at(-1).body };
}

/**
 * A row is `[model, { markers, dropsThinking, warnings, options }]`. `markers` are those of the last request, which
 * has a digest.
 */
export function compare(run, rows) {
	for (const [
		name,
		[model, { markers = {}, dropsThinking = false, warnings = [], options = {} } = {}],
	] of Object.entries(rows)) {
		test(name, async () => {
			const plain = await exchange(run, model);
			const pruned = await exchange(run, model, options);
			assert.equal(pruned.text, answer);
			assertRecalled(pruned.exchanges);
			assert.ok(JSON.stringify(pruned.last).length < JSON.stringify(plain.last).length * 0.75);
			assert.deepEqual(markersIn(plain.last), {});
			assert.deepEqual(markersIn(pruned.last), markers);
			assert.deepEqual(pruned.warnings, warnings);
			assert.equal(holds(pruned.last, "drop_block"), dropsThinking);

			const added = Object.keys(pruned.last).filter((key) => !(key in plain.last));
			const allowed = [
				...Object.keys(markers),
				...(dropsThinking ? ["thinking", "anthropic_beta", "anthropicBeta", "additionalModelRequestFields"] : []),
			];
			assert.deepEqual(
				added.filter((key) => !allowed.includes(key)),
				[],
			);
		});
	}
}
