// What the digest says of each call, and what is assumed of each tool.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { digest, prune } from "secateur";
import { aged, assertLacks, assertShows, bothDigests, call, digestOf, numbered } from "./support/fold.mjs";
import { assertRefused } from "./support/session.mjs";
import { prose, user } from "./support/turns.mjs";
import { FORMATS } from "./support/write.mjs";

const NOISE = "compiling one more module\n".repeat(40);
const PAGE = "Our rooms look out on the harbour and the old town.\n".repeat(40);
const PATCH = "*** Begin Patch\n*** Update File: src/a.ts\n-x\n+y\n*** Add File: src/b.ts\n+z\n*** End Patch";

/** The call's name, arguments and result, and its line. */
const OUTCOMES = {
	"a short result": [
		"refund",
		{ order: "B7", amount: 12.5 },
		"Declined:\ncard expired",
		"refund order=B7 amount=12.5 -> Declined: card expired",
	],
	"the first error": [
		"bash",
		{ command: "make" },
		`${NOISE}error: no rule for dock.o\nneeded by depot\n${NOISE}error: gave up\n\nCommand exited with code 2`,
		"bash make FAILED -> error: no rule for dock.o needed by depot",
	],
	"a test summary": [
		"bash",
		{ command: "pytest" },
		`${NOISE}\x1b[32m41 passed in 2s\x1b[0m\nbye`,
		"bash pytest -> 41 passed in 2s",
	],
	"a commit": [
		"bash",
		{ command: "git commit -am Dock" },
		`[main 4be91c7] Dock\n${NOISE}create mode 100644 dock.c`,
		"bash git commit -am Dock -> [main 4be91c7] Dock … create mode 100644 dock.c",
	],
	"a running process": [
		"exec_command",
		{ cmd: "npm start", yield_time_ms: 1000 },
		"Chunk ID: a1\nWall time: 1 seconds\nProcess running with session ID 8841\nOutput:\nlistening",
		"exec_command npm start -> still running as session ID 8841 listening",
	],
	"the telling fields of JSON": [
		"charge",
		{ order: "B7" },
		JSON.stringify({ currency: "eur", padding: Array(200).fill(null), id: "ch_77", status: "held" }),
		"charge B7 -> id: ch_77, status: held, currency: eur, padding: 200 entries",
	],
	"an error in JSON": ["charge", { order: "B7" }, '{"error":"no funds"}', 'charge B7 FAILED -> {"error":"no funds"}'],
	"nothing of a file that only mentions an error": [
		"bash",
		{ command: "grep -r error ." },
		`error: x\n${NOISE}`,
		"bash grep -r error .",
	],
};

const REFUSED_WRITES = [
	"Permission denied",
	"The write was not successfully applied.",
	"Saved for review, but nothing was written.",
	"Queued until an operator approves it",
	"OK? The policy blocked this path.",
	"Schreibzugriff verweigert",
	"Écriture refusée par l'utilisateur",
	"用户拒绝了写入",
	'{"success":false}',
];

for (const format of FORMATS) {
	describe(format, () => {
		for (const [what, [name, args, result, line]] of Object.entries(OUTCOMES)) {
			test(`a call's line gives ${what}`, () => {
				for (const text of bothDigests(format, [user("Go."), ...call(name, args, result)])) {
					assertShows(text, `\n- ${line} ID\n`);
				}
			});
		}

		test("a call's line gives a whole URL, and a reference and a price from deep in a page", () => {
			const url = `https://hotel.example/${"rooms-and-suites/".repeat(9)}confirm?guest=2`;
			const page = `${PAGE}Your booking reference is QZ48KD.\n${PAGE}Total due: €412.80\n${PAGE}`;
			for (const text of bothDigests(format, [user("Go."), ...call("browse", { url }, page)])) {
				assertShows(text, `- browse ${url} -> Our rooms`, "reference is QZ48KD. … Total due: €412.80 … ID\n");
			}
		});

		test("a browser's line gives the alert that an action brought up", () => {
			const pages = [PAGE, `${PAGE}- alert: Karte abgelehnt\n${PAGE}`].flatMap((page) =>
				call("click", { ref: "e4" }, page),
			);
			for (const text of bothDigests(format, [user("Go."), ...pages])) {
				assertShows(text, "old town. … ID\n- click e4 -> Our rooms", "alert: Karte abgelehnt … ID\n");
			}
		});

		test("like calls share a line, and repeats are counted", () => {
			const reads = ["a.ts", "b.ts"].flatMap((path) => call("read", { path }, prose(path, 200)));
			const polls = ["busy", "busy", "busy", "ready"].flatMap((state) => call("poll", { job: "J1" }, state));
			for (const text of bothDigests(format, [user("Go."), ...reads, ...polls])) {
				assertShows(text, "\n- read a.ts ID; b.ts ID\n- poll J1 -> busy (3 times) ID\n- poll J1 -> ready ID\n");
			}
		});

		test("the changed files are listed once each, whichever tool changed them", () => {
			const turns = [
				user("Go."),
				...call("apply_patch", { input: PATCH }, "Success. Updated the following files:\nM src/a.ts"),
				...call(
					"str_replace_based_edit_tool",
					{ command: "create", path: "c.ts", file_text: "c" },
					"File created successfully",
				),
				...call("str_replace_based_edit_tool", { command: "view", path: "seen.ts" }, "ok"),
				...call("mcp__files__write_file", { path: "d.ts", content: "d" }, "Successfully wrote to d.ts"),
				...call("edit", { path: "failed.ts" }, "Could not find the text", { isError: true }),
				...call("edit", { path: "src/a.ts" }, "ok"),
			];
			for (const text of bothDigests(format, turns)) {
				assertShows(text, "- apply_patch src/a.ts src/b.ts ID\n", "\nfiles changed: src/b.ts, c.ts, d.ts, src/a.ts\n");
			}
		});

		/** Whether a recent read of `a.ts` is evicted, once the given call has followed it. */
		function supersedes(later, options) {
			const read = call(options?.reader ?? "read", { path: "a.ts" }, prose("source", 900));
			const old = [1, 2].flatMap((n) => call("bash", { command: `dump ${n}` }, prose(`dump${n}x`, 4000)));
			const { report } = aged(format, [user("Go."), ...old, ...read, ...later], {
				protect: { recentTokens: 8000 },
				limits: { tokens: 30_000 },
				tools: options?.tools,
			});
			return report.edits.some((edit) => edit.reason === "superseded");
		}

		test("a write that was refused supersedes nothing, in whatever words and with no flag", () => {
			const written = (result) => call("write", { path: "a.ts", content: "new" }, result);
			assert.ok(supersedes(written("Successfully wrote 3 bytes to a.ts")));
			for (const refusal of REFUSED_WRITES) {
				assert.ok(!supersedes(written(refusal)), refusal);
				const text = digestOf(format, [user("Go."), ...written(refusal)]);
				assertShows(text, `-> ${refusal} ID\n`);
				assertLacks(text, "files changed");
			}
		});

		test("`tools` teaches the table a tool, and overrules it", () => {
			const store = call("store", { path: "a.ts", content: "new" }, "ok");
			assert.ok(!supersedes(store, { reader: "show" }));
			assert.ok(supersedes(store, { reader: "show", tools: { show: "read", store: "write" } }));
			assert.ok(!supersedes(call("write", { path: "a.ts" }, "ok"), { tools: { write: "other" } }));

			const [policy, findings] = [numbered("Policy", 30), numbered("Finding", 30)];
			const turns = [
				user("Go."),
				...call("handbook", { topic: "refunds" }, policy),
				...call("scout", { area: "docks" }, findings),
				...call("confirm", { text: "Proceed?" }, "Only by rail."),
			];
			for (const text of bothDigests(format, turns)) assertLacks(text, policy, findings, "<reply");
			const tools = { handbook: "rules", scout: "report", confirm: "question" };
			for (const text of bothDigests(format, turns, { tools })) {
				assertShows(
					text,
					`${policy}</rules>`,
					`${findings}</report>`,
					"Asked: Proceed?\nAnswer: Only by rail.</reply>",
				);
			}
		});

		test("a tool with 'todo' inside its name does not replace the to-do list", () => {
			const list = call("mcp__tasks__todo_write", { todos: ["Sweep the dock"] }, "Saved.");
			const turns = [user("Go."), ...list, ...call("mastodon_post", { text: "Hello" }, "ok")];
			const { messages, chapters } = aged(format, turns);
			assertShows(JSON.stringify(messages), "Sweep the dock");
			assertShows(chapters, "- mastodon_post Hello -> ok ID\n");
			assertShows(digestOf(format, turns), '<todo from="the newest to-do list">{"todos":["Sweep the dock"]}</todo>');
		});
	});
}

test("a refused write of a plan shows the refusal, and leaves the plan before it", () => {
	const written = (label, result) => call("write", { path: "PLAN.md", content: numbered(label, 5) }, result);
	const text = digestOf("openai-chat", [user("Go."), ...written("Old", "ok"), ...written("New", "Zugriff verweigert")]);
	assertShows(text, numbered("Old", 5), "Zugriff verweigert");
});

test("a 64-bit number in a long JSON result keeps every digit", () => {
	const result = `{"id":1234567890123456789,"note":"${"word ".repeat(80)}"}`;
	assertShows(digestOf("pi", [user("Go."), ...call("post", { text: "Hi" }, result)]), "1234567890123456789");
});

test("an empty error in a JSON result is no failure", () => {
	for (const error of [null, false, "", [], {}, 0]) {
		assertLacks(digestOf("pi", [user("Go."), ...call("refund", {}, JSON.stringify({ error, ok: true }))]), "FAILED");
	}
});

test("a bad `tools` option names the tool and the kinds", () => {
	for (const run of [prune, digest]) {
		assertRefused(() => run([], { tools: { show: "reed" } }), "invalid-option", /tools\.show.*read.*"reed"/);
		assertRefused(() => run([], { tools: { show: "search" } }), "invalid-option", /tools\.show/);
		assertRefused(() => run([], { tools: ["show"] }), "invalid-option", /tools.*an object that gives each tool's kind/);
	}
});
