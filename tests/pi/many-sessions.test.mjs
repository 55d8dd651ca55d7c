import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { exec } from "../support/index.mjs";
import { installedExtension, setUp } from "./support/agent.mjs";
import { pi } from "./support/hosts.mjs";
import { DONE } from "./support/scenarios.mjs";
import { inOrder, source, steps } from "./support/task.mjs";
import { compactions, idFor, ledger, refusals, resultIn, textOf } from "./support/wire.mjs";

const USERS = [0, 1, 2, 3];
const tenantsIn = (text) => [...new Set(text.match(/tenant-\d/g))];

/** Every user's calls have the same ids. Each then searches, and tries an id that the next user was given. */
function scriptFor(user) {
	const tenant = `tenant-${user}`;
	const own = { id: "toolu_own", call: "read", input: { path: `${tenant}.txt` } };
	const work = inOrder(own, steps(0, 16), DONE);
	const questions = inOrder(
		{ id: "toolu_search", call: "recall_history", input: { query: "belongs" } },
		(_request, requests) => {
			const id = idFor(requests, `tenant-${(user + 2) % USERS.length}.txt`);
			return { id: "toolu_theirs", call: "recall_history", input: { id } };
		},
		DONE,
	);
	return (request, requests) => (textOf(request).includes("Who am I?") ? questions : work)(request, requests);
}

for (const sharing of ["apart", "shared"]) {
	test(`sessions that run at once in one process see only their own text (extensions ${sharing})`, async (t) => {
		const scripts = new Map(USERS.map((user) => [`tenant-${user}`, scriptFor(user)]));
		const machine = await setUp(t, {
			window: 32_000,
			settings: { secateur: { limits: { tokens: 14_000 }, notes: { waitMs: 60_000 } } },
			reply: (request, requests) => scripts.get(tenantsIn(textOf(request))[0])?.(request, requests) ?? DONE,
			note: (request) => ({ text: `A note for ${tenantsIn(textOf(request))}.` }),
		});
		for (const tenant of scripts.keys()) {
			writeFileSync(join(machine.cwd, `${tenant}.txt`), `This file belongs to ${tenant}.\n${source(199)}`);
		}
		const [node, cli] = pi.command();
		const modules = [join(cli, "../../index.js"), await installedExtension()].map((path) => pathToFileURL(path).href);
		const program = fileURLToPath(new URL("support/sdk-server.mjs", import.meta.url));
		const { stdout } = await exec(node, [program, ...modules, String(USERS.length), sharing], {
			cwd: machine.cwd,
			env: machine.env,
		});

		const { server } = machine;
		assert.deepEqual(refusals(server), []);
		for (const request of server.requests) assert.ok(tenantsIn(textOf(request)).length <= 1);
		const sessions = JSON.parse(stdout);
		for (const [user, entries] of sessions.entries()) {
			const tenant = `tenant-${user}`;
			assert.deepEqual(tenantsIn(JSON.stringify(entries)), [tenant]);
			const own = server.ofKind("agent").filter((request) => textOf(request).includes(tenant));
			const found = own.map((request) => resultIn(request, "toolu_search")).find(Boolean);
			assert.match(found.join(), new RegExp(`belongs to ${tenant}`));
			const wasAborted = !own.some((request) => resultIn(request, "toolu_step15"));
			assert.equal(wasAborted, user % 2 === 1);
			if (wasAborted) continue;
			assert.match(textOf(own.at(-1)), /"toolu_theirs".{0,60}"id":"r\d{12}"/);
			assert.ok(compactions(entries).includes("commit"));
			assert.ok(ledger(entries, "secateur_note").some(({ text }) => text.includes(tenant)));
		}
	});
}
