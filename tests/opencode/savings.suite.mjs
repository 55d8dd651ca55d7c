// The comparison in docs/measurements.md. It is slow, so run it by hand: node tests/opencode/savings.suite.mjs
import assert from "node:assert/strict";
import { test } from "node:test";
import { inOrder, REQUEST } from "../pi/support/task.mjs";
import { setUp } from "./support/opencode.mjs";
import { homeWithPackage, listeningPlugin, steps, sum } from "./support/plugin.mjs";

const SAVED_WINDOW = Number(process.env.SAVED_WINDOW ?? 200_000);
const SAVED_STEPS = Number(process.env.SAVED_STEPS ?? 150);
/** Anthropic's list prices for the model's input, in dollars a million tokens. */
const PRICES = { input_tokens: 3, cache_read_input_tokens: 0.3, cache_creation_input_tokens: 3.75 };
const dollarsOf = ({ usage }) => sum(Object.entries(PRICES).map(([kind, price]) => (usage[kind] * price) / 1e6));

test("past the window, `saved` is no more than the difference from opencode's bill with its own compaction", async (t) => {
	const limit = { context: SAVED_WINDOW, output: 32_000 };
	async function run(isPruned) {
		const home = homeWithPackage();
		const plugin = listeningPlugin(home);
		const script = { reply: inOrder(steps(0, SAVED_STEPS), { text: "Done." }) };
		const config = { plugin: isPruned ? [plugin.path] : [] };
		const { server, command } = await setUp(t, { home, limit, script, config });
		await command("run", "--title", "An audit", REQUEST);
		assert.equal(server.ofKind("summary").length > 0, !isPruned);
		return { cost: sum(server.requests.map(dollarsOf)), saved: sum(plugin.events("usage").map(({ saved }) => saved)) };
	}
	const [alone, pruned] = [await run(false), await run(true)];
	const figures = `$${pruned.saved.toFixed(2)} reported, and input bills of $${alone.cost.toFixed(2)} and $${pruned.cost.toFixed(2)}`;
	t.diagnostic(figures);
	assert.ok(pruned.saved <= alone.cost - pruned.cost, figures);
});
