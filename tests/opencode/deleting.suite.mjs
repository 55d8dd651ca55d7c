import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inOrder, REQUEST, steps as stepsOf2 } from "../pi/support/task.mjs";
import { setUp, until } from "./support/opencode.mjs";
import { homeWithPackage, steps as stepsOf1 } from "./support/plugin.mjs";

for (const [version, steps] of [
	[1, stepsOf1],
	[2, stepsOf2],
]) {
	test(`in opencode ${version}, a session's notes go when it is deleted, and another's stay`, async (t) => {
		let next;
		const { home, serve } = await setUp(t, {
			home: homeWithPackage(),
			config: { plugin: [["secateur", { notes: { waitMs: 60_000 } }]] },
			script: { reply: (...asked) => next(...asked), note: () => ({ text: "A note." }) },
			limit: { context: 50_000, output: 4000 },
		});
		const opencode = await serve(version);
		const [deleted, kept] = [await opencode.newSession(), await opencode.newSession()];
		for (const session of [deleted, kept]) {
			next = inOrder(steps(0, 24), { text: "Done." });
			await opencode.ask(session, REQUEST);
		}
		const folders = () => readdirSync(join(home, ".local/share/opencode/secateur-notes")).sort();
		assert.deepEqual(folders(), [`session-${deleted}`, `session-${kept}`].sort());
		await opencode.remove(deleted);
		await until(() => folders().length < 2);
		assert.deepEqual(folders(), [`session-${kept}`]);
	});
}
