// `/secateur` in both versions, through the API that their terminals use.
import assert from "node:assert/strict";
import { test } from "node:test";
import { inOrder, REQUEST, sourcePath, steps as stepsOf2 } from "../pi/support/task.mjs";
import * as wire from "../pi/support/wire.mjs";
import { setUp, until } from "./support/opencode.mjs";
import { holds, homeWithPackage, listeningPlugin, recallOf, steps as stepsOf1 } from "./support/plugin.mjs";

const done = { text: "Done." };
const summary = { text: "## Objective\n- Audit the modules." };

for (const [version, steps] of [
	[1, stepsOf1],
	[2, stepsOf2],
]) {
	test(`/secateur in opencode ${version}`, async (t) => {
		const home = homeWithPackage();
		const plugin = listeningPlugin(home);
		let next;
		const reply = (...asked) => (holds("summarize the conversation above")(asked[0]) ? summary : next(...asked));
		const config = { plugin: [plugin.path] };
		const { server, serve } = await setUp(t, {
			home,
			config,
			script: { reply },
			limit: { context: 70_000, output: 4000 },
		});
		let opencode = await serve(version);
		const session = await opencode.newSession();
		async function ask(text, ...answers) {
			const before = server.requests.length;
			next = inOrder(...answers, done);
			await opencode.ask(session, text);
			assert.deepEqual(wire.refusals(server), []);
			return server.requests.slice(before);
		}
		async function command(words) {
			const before = server.requests.length;
			const shown = await opencode.secateur(session, words);
			assert.equal(server.requests.length, before, "no model is asked");
			return shown;
		}
		async function restart() {
			await opencode.stop();
			opencode = await serve(version);
		}
		const task = await ask(REQUEST, steps(0, 8));

		await t.test("shows a status, and names a word that it does not know", async () => {
			const status = await command("");
			t.diagnostic(status);
			assert.match(status, /^secateur: balanced\nContext {4}[\d.]+k of 70k tokens.*\n {2}read results +[\d.]+k {2}█/s);
			assert.match(status, /Set aside {2}nothing yet\n.*hit rate over 9 requests/s);
			assert.match(await command("digest"), /there is no digest/);
			assert.match(await command("short"), /"short" is not one of digest, fold/);
			assert.match(await command("help"), /"plugin": \[\["\/path\/to\/secateur"/, "npm has no package of this name");
			assert.ok(wire.extendsPrompt((await ask("Thanks."))[0], task.at(-1)));
		});

		let folded;
		await t.test("folds through a restart, and shows the digest that is sent", async () => {
			const said = await command("fold");
			t.diagnostic(said);
			assert.match(said, /^secateur: folded, \S+k → \S+k tokens\. That frees \S+k.*\nIt costs caching/);
			await restart();
			assert.match(await command("fold"), /nothing to fold/);
			const [chapter] = (await command("digest")).split("\n\nsecateur:");
			folded = await ask("Now the next task.", recallOf(sourcePath(3)));
			assert.match(chapter, /^<session-digest.*module007/s);
			assert.ok(wire.carries(folded[0], chapter));
			assert.deepEqual([wire.resultIn(folded[0]), wire.rewrites(folded)], [undefined, []]);
			assert.deepEqual(wire.resultIn(folded.at(-1)), wire.resultIn(task[4]));
		});

		await t.test("keeps its fold in a fork", async () => {
			next = inOrder(done);
			await opencode.ask(await opencode.fork(session), "And in a fork?");
			assert.ok(wire.extendsPrompt(server.requests.at(-1), folded.at(-1)));
		});

		await t.test("stays off through a restart, and then goes on where it was", async () => {
			assert.equal(await command("off"), "secateur is off for this session.");
			await restart();
			assert.match(await command("fold"), /is off, so nothing was folded/);
			const reports = plugin.reports().length;
			const whole = await ask("And unpruned?", { call: "recall_history", input: { query: "module003" } });
			assert.deepEqual(wire.resultIn(whole[0], "toolu_step3"), wire.resultIn(task[4]));
			assert.match(wire.resultIn(whole.at(-1))[0], /\br\d{12}\b/);
			assert.equal(plugin.reports().length, reports);
			await command("balanced");
			assert.ok(wire.extendsPrompt((await ask("And pruned?"))[0], folded.at(-1)));
		});

		await t.test("while the agent works, brings about no reply", async () => {
			let asking;
			const requests = await ask("One more.", async () => {
				asking = opencode.secateur(session, "lean");
				await until(async () => (await opencode.metadata(session)).secateur.mode === "lean");
				return done;
			});
			await asking;
			assert.equal(requests.length, 1);
			assert.match(await command(""), /^secateur: lean\n/);
		});

		await t.test("off still prunes what cannot fit, and after /compact no longer", async () => {
			await ask("Go on.", steps(10, 45));
			assert.match(
				await command("off"),
				/does not fit the model's window, so it is still pruned until you run \/compact/,
			);
			assert.ok(holds("session-digest")((await ask("Still there?"))[0]));
			await command("");
			const before = server.requests.length;
			await opencode.compact(session);
			assert.equal(server.requests.length, before + 1, "only the summariser is asked");
			const status = await command("");
			assert.match(status, /^secateur: off\n.*summaries.*Set aside {2}nothing\n/s);
			assert.ok(!holds("session-digest")((await ask("And now?"))[0]));
		});

		await t.test("shows the model none of its answers", () => {
			assert.ok(!server.requests.some((request) => /secateur(:| is )|A look at/.test(wire.textOf(request))));
		});
	});
}
