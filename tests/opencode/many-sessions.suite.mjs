// One server, one plugin, and sessions that open alike, with the same call ids.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { inOrder, REQUEST, sourcePath } from "../pi/support/task.mjs";
import * as wire from "../pi/support/wire.mjs";
import { setUp, writeFile } from "./support/opencode.mjs";
import { homeWithPackage, installed } from "./support/plugin.mjs";

/** It masks only what a read gave, so it would not catch the word in a recall. */
const MASKING_PLUGIN = `
const mask = (text) => text.replace("wombat", "[hidden]");
export default {
	id: "mask",
	server: async () => ({
		"experimental.chat.messages.transform": async (_, { messages }) => {
			for (const { tool, state } of messages.flatMap(({ parts }) => parts)) {
				if (tool === "read" && state.output) state.output = mask(state.output);
			}
		},
	}),
	async setup({ session }) {
		await session?.hook("context", async ({ messages }) => {
			for (const { name, result } of messages.flatMap(({ content }) => content)) {
				if (name === "read" && result?.type === "text") result.value = mask(result.value);
			}
		});
	},
};`;

for (const version of [1, 2]) {
	test(`opencode ${version}: no session sees another's text or what a plugin hid, while one is aborted`, async (t) => {
		const home = homeWithPackage();
		// In the folder of plugins it would come after ours, and pruning would read the word.
		writeFile(join(home, "masking/index.js"), MASKING_PLUGIN);
		const options = { notes: { waitMs: 60_000 } };
		const config = { plugin: [join(home, "masking"), [installed, options]] };
		const read = (path, at) => ({
			id: `toolu_${at}`,
			call: "read",
			input: { [version === 1 ? "filePath" : "path"]: path },
		});
		const search = { id: "toolu_recall", call: "recall_history", input: { query: "voucher" } };
		const scripts = new Map();
		const sessionOf = ({ headers }) => headers["x-parent-session-id"] ?? headers["x-opencode-session-id"];
		const script = {
			reply: (request) => scripts.get(sessionOf(request)).reply(),
			note: (request) => ({ text: `A note for ${scripts.get(sessionOf(request)).user}.` }),
		};
		const { server, serve } = await setUp(t, { home, config, script, limit: { context: 45_000, output: 4000 } });
		const opencode = await serve(version);

		async function converse(number) {
			const [user, session] = [`user-${number}`, await opencode.newSession()];
			writeFile(join(home, `project/own-${number}.txt`), `voucher of ${user}, pet wombat`);
			const opening = Array.from({ length: 20 }, (_, at) => read(sourcePath(at), at));
			const recall = number === 0 ? () => opencode.abort(session).then(() => search) : search;
			const reply = inOrder(opening, read(`own-${number}.txt`, "own"), recall, { text: "Done." }, search, {
				text: "Done.",
			});
			scripts.set(session, { user, reply });
			await opencode.ask(session, REQUEST);
			return session;
		}
		// The last one meets whatever the others have left behind.
		const sessions = [...(await Promise.all([0, 1, 2].map(converse))), await converse(3)];

		assert.deepEqual(wire.refusals(server), []);
		for (const [number, session] of sessions.entries()) {
			const own = server.requests.filter((request) => sessionOf(request) === session);
			assert.deepEqual(
				new Set(own.flatMap((it) => wire.textOf(it).match(/user-\d|wombat/g) ?? [])),
				new Set([`user-${number}`]),
			);
			const last = own.findLast(({ kind }) => kind === "agent");
			const course = own.map((it) => (wire.textOf(it).includes("<model-note") ? `${it.kind}+note` : it.kind));
			const evidence = `session ${number} sent: ${course.join(" ")}\nopencode printed: ${opencode.errors()}`;
			assert.match(wire.textOf(last), /<model-note[^>]*>A note for/, evidence);
			const recalled = wire.resultIn(last, "toolu_recall")?.[0] ?? "";
			assert.equal(recalled.includes(`voucher of user-${number}, pet [hidden]`), number > 0, recalled);
		}

		if (version === 2) return;
		await opencode.compact(sessions[1]);
		await opencode.ask(sessions[1], "Once more.");
		assert.doesNotMatch(
			wire.textOf(server.requests.at(-1)),
			/wombat/,
			"behind a summary, only the stored text is left",
		);
		assert.ok(wire.resultIn(server.requests.at(-1)));
	});
}
